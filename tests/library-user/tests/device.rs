use atoll_dialect_device::{Launch, registry};
use library_user::{Twice, module_of};

#[test]
fn builds_a_launch() {
    let module = module_of(registry(), |b, x| {
        let launch = Launch::build(b, "/device:CPU:0", |b| [Twice::build(b, x)]);
        b.result(launch, 0)
    });
    let module = module.unwrap();
    let ir = &module[module.lookup("main").unwrap()];
    let launch: Launch = ir.enclosing(ir.snapshot::<Twice>()[0]).unwrap();
    assert_eq!(launch.device(ir), "/device:CPU:0");
}
