//! Gives control flow regions that call its functions, ready for the inliner.
//!
//! ```text
//! %y = "tf.If"(%p, %x)                         %y = "tf.IfRegion"(%p) ({
//!   {then_branch = @a, else_branch = @b}  =>     %0 = func.call @a(%x)  "tf.Yield"(%0)
//!                                              }, {
//!                                                %0 = func.call @b(%x)  "tf.Yield"(%0)
//!                                              })
//! ```

use super::callees::carried_attrs;
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    Cast, DEFAULT_PARALLEL_ITERATIONS, GeneratorDataset, GeneratorDatasetRegion, If, IfRegion,
    ToBool, WithAttrs, Yield, branch_names,
};
use atoll_ir_core::Key;
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::ops::func::Call;

/// `--tf-functional-control-flow-to-regions`.
pub static CONTROL_FLOW_TO_REGIONS: Pass = Pass::per_module(
    "tf-functional-control-flow-to-regions",
    "Turns `If`, `Case` and `While` into their forms with regions.",
    run,
)
.with_options(&[PASS_THROUGH]);

const PASS_THROUGH: PassOption = PassOption::flag(
    "allow-passthrough-args",
    false,
    "Makes a loop's condition yield its arguments too, and also converts `GeneratorDataset`.",
);

/// On an `IfRegion`, the names that its regions had as functions.
pub(super) const BRANCH_NAMES: [Key; 2] = [IfRegion::THEN_FUNC_NAME, IfRegion::ELSE_FUNC_NAME];
/// The functions of a `GeneratorDataset`, in the order of the regions that stand for them.
pub(super) const GENERATOR_FUNCS: [Key; 3] =
    [GeneratorDataset::INIT_FUNC, GeneratorDataset::NEXT_FUNC, GeneratorDataset::FINALIZE_FUNC];

fn run(module: &mut Module, context: &Context<'_>) -> Result {
    let pass_through = context.flag(&PASS_THROUGH);
    let mut kinds = vec![Tf::If, Tf::Case, Tf::While];
    if pass_through {
        kinds.push(Tf::GeneratorDataset);
    }
    for func in module.funcs() {
        for op in module[func].snapshot_of(&kinds) {
            let callees = signatures(module, &module[func], op)?;
            let ir = &mut module[func];
            match Tf::of(ir, op) {
                Some(Tf::If) => convert_if(ir, If::assume(op), &callees),
                Some(Tf::Case) => convert_branches(ir, op, Tf::CaseRegion, &callees),
                Some(Tf::While) => convert_while(ir, op, &callees, pass_through),
                _ => convert_generator(ir, op, &callees),
            }
        }
    }
    Ok(())
}

struct Callee {
    name: Bytes,
    ty: FunctionType,
}

fn signatures(module: &Module, ir: &Body, op: Op) -> Result<Vec<Callee>> {
    let mut names = branch_names(ir, op);
    names.extend(GENERATOR_FUNCS.iter().filter_map(|key| ir.symbol_attr(op, key)));
    let signature = |name: &Bytes| {
        let missing = || ir.error(op, format!("runs `@{name}`, which the module does not define"));
        let callee = &module[module.lookup(name).ok_or_else(missing)?];
        Ok(Callee { name: name.clone(), ty: callee.func_type() })
    };
    names.into_iter().map(signature).collect()
}

fn convert_if(ir: &mut Body, if_op: If, callees: &[Callee]) {
    let op = if_op.op();
    let (condition, attrs) = (if_op.condition(ir), carried_attrs(ir, op));
    let condition = to_bool(&mut ir.before(op), condition, &attrs);
    if_op.set_condition(ir, condition);
    convert_branches(ir, op, Tf::IfRegion, callees);
    for (key, callee) in BRANCH_NAMES.into_iter().zip(callees) {
        if !ir.has_attr(op, key) {
            ir.set_attr(op, key, &callee.name);
        }
    }
}

/// The first operand of `op` chooses a branch, and the others are the branch's arguments.
fn convert_branches(ir: &mut Body, op: Op, kind: Tf, callees: &[Callee]) {
    let args = ir.operands(op)[1..].to_vec();
    for callee in callees {
        let block = ir.add_body(op, &[]);
        let mut b = ir.at_end(block);
        let results = call(&mut b, callee, &args);
        Yield::build(&mut b, &results);
    }
    ir.retain_operands(op, |index, _| index == 0);
    change_form(ir, op, kind, &[keys::IS_STATELESS]);
}

fn convert_while(ir: &mut Body, op: Op, callees: &[Callee], pass_through: bool) {
    for (index, callee) in callees.iter().enumerate() {
        let block = ir.add_body(op, callee.ty.inputs());
        let args = ir.args(block).to_vec();
        let mut b = ir.at_end(block);
        let mut results = call(&mut b, callee, &args);
        if let (0, [condition]) = (index, results.as_mut_slice()) {
            *condition = to_bool(&mut b, *condition, &Dict::EMPTY);
            if pass_through {
                results.extend(&args);
            }
        }
        Yield::build(&mut b, &results);
    }
    change_loop_form(ir, op, Tf::WhileRegion);
}

fn convert_generator(ir: &mut Body, op: Op, callees: &[Callee]) {
    for callee in callees {
        let block = ir.add_body(op, callee.ty.inputs());
        let args = ir.args(block).to_vec();
        let mut b = ir.at_end(block);
        let results = call(&mut b, callee, &args);
        Yield::build(&mut b, &results);
    }
    let attrs = carried_attrs(ir, op).merged(&generator_attrs(ir, op));
    ir.set_kind(op, GeneratorDatasetRegion::DEF);
    ir.set_attrs(op, attrs);
}

/// The attributes that both forms of a generator have.
pub(super) fn generator_attrs(ir: &Body, op: Op) -> Dict {
    let shared = [
        GeneratorDataset::METADATA,
        GeneratorDataset::OUTPUT_SHAPES,
        GeneratorDataset::OUTPUT_TYPES,
        OPERAND_SEGMENT_SIZES,
    ];
    dict! { GeneratorDataset::METADATA => "" }
        .merged(&ir.attrs(op).filtered(|key, _| shared.contains(&key)))
}

/// Makes `op` a `kind`, with the attributes that any op carries along and those in `kept`.
pub(super) fn change_form(ir: &mut Body, op: Op, kind: Tf, kept: &[Key]) {
    let attrs = carried_attrs(ir, op).merged(&ir.attrs(op).filtered(|key, _| kept.contains(&key)));
    ir.set_kind(op, kind);
    ir.set_attrs(op, attrs);
}

/// [`change_form`] for a loop.
pub(super) fn change_loop_form(ir: &mut Body, op: Op, kind: Tf) {
    let iterations =
        ir.int_attr(op, keys::PARALLEL_ITERATIONS).unwrap_or(DEFAULT_PARALLEL_ITERATIONS);
    change_form(ir, op, kind, &[keys::IS_STATELESS, keys::SHAPE_INVARIANT]);
    ir.set_attr(op, keys::PARALLEL_ITERATIONS, Attr::int(iterations, Type::I64));
}

fn call(b: &mut Builder<'_>, callee: &Callee, args: &[Value]) -> Vec<Value> {
    let fit = |(&arg, &ty)| if b.ty(arg) == ty { arg } else { Cast::build(b, arg, ty) };
    let args: Vec<Value> = args.iter().zip(callee.ty.inputs()).map(fit).collect();
    let call = Call::build(b, &callee.name, &args, callee.ty.results());
    b.results(call).to_vec()
}

fn to_bool(b: &mut Builder<'_>, value: Value, attrs: &Dict) -> Value {
    let ty = Type::scalar(Type::I1);
    if b.ty(value) == ty {
        value
    } else {
        ToBool::build(b, value, ty).with_attrs(b, attrs).output(b)
    }
}
