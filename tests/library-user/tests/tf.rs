use atoll_dialect_tf::{Tf, ops::Const, registry};
use atoll_ir_core::prelude::*;
use library_user::{Twice, module_of};

fn plus_one(element: Type) -> Result<Module> {
    module_of(registry(), |b, x| {
        let (one, ty) = (Const::build(b, Dense::scalar(element, 1)), b.ty(x));
        let twice = Twice::build(b, x);
        b.value(Tf::AddV2, &[twice, one], ty, dict! {})
    })
}

#[test]
fn builds_and_verifies_tf_ops() {
    assert!(plus_one(Type::F32).unwrap().to_string().contains(r#""tf.AddV2"(%0, %cst)"#));
    assert!(plus_one(Type::I32).unwrap_err().message().contains("tf.AddV2"));
}
