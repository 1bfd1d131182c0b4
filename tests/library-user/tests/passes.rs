use atoll_ir_core::prelude::*;
use atoll_passes::{Catalog, Context, Pass, Runner, registry};
use library_user::{Twice, module_of};

static LOWER: Pass = Pass::per_function("lower-twice", "Turns `mine.twice` into a sum.", lower);

fn lower(ir: &mut Body, cx: &Context<'_>) -> Result {
    let add = cx.registry().op("tf.AddV2").unwrap();
    for twice in ir.snapshot::<Twice>() {
        let x = ir.operand(twice, 0);
        let ty = ir.ty(x);
        let sum = ir.before(twice).value(add, &[x, x], ty, dict! {});
        ir.replace_op(twice, &[sum]);
    }
    Ok(())
}

#[test]
fn a_pass_of_ones_own_runs_beside_the_others() {
    let module = module_of(registry(), |b, x| {
        Twice::build(b, x);
        Twice::build(b, x)
    });
    let (mut module, pipeline) =
        (module.unwrap(), Catalog::new().with(&LOWER).parse("func.func(lower-twice, cse)"));
    Runner::new().verify_each(true).run(&pipeline.unwrap(), &mut module).unwrap();
    let text = module.to_string();
    assert_eq!((text.matches("tf.AddV2").count(), text.matches("mine.").count()), (1, 0));
}
