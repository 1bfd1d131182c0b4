use atoll_dialect_tpu::ops::{ReplicatedInput, ReplicatedOutput};
use atoll_dialect_tpu::registry;
use library_user::{Twice, module_of};

#[test]
fn builds_a_replicated_computation() {
    let module = module_of(registry(), |b, x| {
        let ty = b.ty(x);
        let each = ReplicatedInput::build(b, &[x, x], ty).output(b);
        let twice = Twice::build(b, each);
        let outputs = ReplicatedOutput::build(b, twice, 2);
        b.result(outputs, 1)
    });
    assert!(module.unwrap().to_string().contains(r#"%2:2 = "tf.TPUReplicatedOutput"(%1)"#));
}
