//! Moves the regions of `tfl.while` and `tfl.if` into functions, as a file needs them.
//!
//! ```text
//! tfl.while(%x) { cond } { body using %y }   =>   tfl.while(%x, %y) { call @tfl.while_cond(%x, %y) }
//!                                                                   { call @tfl.while_body(%x, %y) }
//! ```

use crate::outline::outline;
use crate::prelude::*;
use atoll_dialect_lite::Tfl;
use atoll_dialect_lite::ops::{If, While, Yield};
use atoll_ir_core::ops::func::Call;
use atoll_ir_core::{Item, OpDef};

/// `--tfl-while-loop-outline`.
pub static OUTLINE_WHILE: Pass = Pass::per_module(
    "tfl-while-loop-outline",
    "Moves the regions of each `tfl.while` into functions.",
    |module, _| {
        outline_all(module, While::DEF, outline_while, &mut Names::default());
        Ok(())
    },
);

/// `--tfl-if-outline`.
pub static OUTLINE_IF: Pass = Pass::per_module(
    "tfl-if-outline",
    "Moves the regions of each `tfl.if` into functions.",
    |module, _| {
        outline_all(module, If::DEF, outline_if, &mut Names::default());
        Ok(())
    },
);

type Outline = fn(&mut Body, Op, &mut Module, &mut Names);

/// Outlines inner ops before the ones around them, in nested modules too.
fn outline_all(module: &mut Module, kind: &'static OpDef, outline_op: Outline, names: &mut Names) {
    let items = module.items().filter_map(|item| match item {
        Item::Func(func) => Some(Some(func)),
        Item::Module(..) => Some(None),
        Item::Op(_) => None,
    });
    let mut nested = 0;
    for item in Vec::from_iter(items) {
        match item {
            Some(func) if module[func].contains(kind) => module.with_body(func, |ir, module| {
                for op in Vec::from_iter(ir.nested_post(ir.root()).filter(|&op| ir.is(op, kind))) {
                    outline_op(ir, op, module, names);
                }
            }),
            Some(_) => {}
            None => {
                outline_all(
                    module.nested_modules_mut().swap_remove(nested),
                    kind,
                    outline_op,
                    names,
                );
                nested += 1;
            }
        }
    }
}

fn outline_if(ir: &mut Body, op: Op, module: &mut Module, names: &mut Names) {
    if only_calls(ir, op) {
        return;
    }
    let (name, captured) = (names.of(ir, op), Vec::from_iter(ir.captured_values(ir.regions(op))));
    for (region, suffix) in ir.regions(op).to_vec().into_iter().zip(["_then", "_else"]) {
        if !ir.blocks(region).is_empty() {
            let function = outline(ir, region, &captured, [&name[..], suffix.as_bytes()].concat());
            replace_with_call(ir, region, &captured, function, module);
        }
    }
}

fn outline_while(ir: &mut Body, op: Op, module: &mut Module, names: &mut Names) {
    let [cond, body] = [0, 1].map(|index| ir.regions(op)[index]);
    sink_constants(ir, cond);
    sink_constants(ir, body);
    // The operands that the regions have no arguments for were captured when it was last outlined.
    let mut extra = ir.operands(op)[ir.args(ir.body(op)).len()..].to_vec();
    let known: HashSet<Value> = extra.iter().copied().collect();
    let captured = Vec::from_iter(
        ir.captured_values(&[cond, body]).into_iter().filter(|it| !known.contains(it)),
    );
    if captured.is_empty() && only_calls(ir, op) {
        return;
    }
    extra.extend(&captured);
    let name = names.of(ir, op);
    let function = outline(ir, cond, &extra, [&name[..], b"_cond"].concat());
    replace_with_call(ir, cond, &extra, function, module);
    let mut function = outline(ir, body, &extra, [&name[..], b"_body"].concat());
    return_next_state(&mut function);
    replace_with_call(ir, body, &extra, function, module);
    for value in captured {
        ir.push_operand(op, value);
        ir.push_result(op, ir.ty(value));
    }
}

/// Gives `region` its own copy of each constant that it uses, so that the loop need not carry it.
fn sink_constants(ir: &mut Body, region: Region) {
    let block = ir.blocks(region)[0];
    for value in ir.captured_values(&[region]) {
        if let Some(op) = ir.defining_op(value)
            && (ir.is_constant(value) || ir.is(op, Tfl::PseudoQconst))
        {
            let copy = ir.at_start(block).copy(op, &mut ValueMap::new());
            ir.replace_uses_in(region, value, ir.result(copy, 0));
        }
    }
}

/// Makes the body of a loop return a value of the type of each of its arguments.
fn return_next_state(ir: &mut Body) {
    let (end, args) = (ir.terminator(ir.root()), ir.func_args().to_vec());
    for (index, arg) in args.into_iter().enumerate() {
        let ty = ir.ty(arg);
        match ir.operands(end).get(index).copied() {
            None => ir.push_operand(end, arg),
            Some(value) if ir.ty(value) == ty => {}
            Some(value) => {
                let cast = ir.before(end).value(Tfl::Cast, &[value], ty, Dict::EMPTY);
                ir.set_operand(end, index, cast);
            }
        }
    }
    ir.sync_func_type();
}

fn only_calls(ir: &Body, op: Op) -> bool {
    let is_call =
        |&block: &Block| ir.ops_without_terminator(block).map(|op| ir.isa::<Call>(op)).eq([true]);
    ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).all(is_call)
}

/// Adds `function`, and makes `region` call it with its own arguments and `extra`.
fn replace_with_call(
    ir: &mut Body,
    region: Region,
    extra: &[Value],
    function: Body,
    module: &mut Module,
) {
    let (block, func) = (ir.blocks(region)[0], module.add(function));
    ir.erase_all(&Vec::from_iter(ir.ops(block)));
    let args = [ir.args(block), extra].concat();
    let call = Call::build(
        &mut ir.at_end(block),
        module[func].func_name(),
        &args,
        module[func].func_results(),
    );
    let results = ir.results(call).to_vec();
    Yield::build(&mut ir.at_end(block), &results);
}

/// How often each name has been asked for.
#[derive(Default)]
struct Names(HashMap<Bytes, usize>);

impl Names {
    /// The name in the location of `op`, or else its kind, with a number if it was given before.
    fn of(&mut self, ir: &Body, op: Op) -> Bytes {
        let name = ir.loc(op).node_name().cloned().unwrap_or_else(|| ir.name(op).into());
        let count = self.0.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            name
        } else {
            [&name[..], (*count - 1).to_string().as_bytes()].concat().into()
        }
    }
}
