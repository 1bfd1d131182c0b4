//! Sparse conditional constant propagation: finds the values that are constant on every path that
//! can be taken, through branches and calls.
//!
//! ```text
//! func private @twice(%x) { return "tf.AddV2"(%x, %x) }        func private @twice(%x) { return 6 }
//! func @main() { return call @twice(3) }                  =>   func @main() { call @twice(3); return 6 }
//! ```

use crate::analysis::dataflow::{Facts, Problem, Results, solve};
use crate::prelude::*;
use atoll_dialect_tf::ops::{Identity, IfRegion};
use atoll_ir_core::{Constants, Fold, Folded, Registry};

/// `--sccp`.
pub static SCCP: Pass = Pass::per_module(
    "sccp",
    "Replaces each value that is the same constant on every path, through branches and calls.",
    run,
);

/// A constant, and the dialect that has an op for it.
#[derive(Clone)]
struct Known {
    value: Attr,
    dialect: &'static str,
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

struct ConstantValues;

impl Problem for ConstantValues {
    type Fact = Known;

    fn transfer(&self, ir: &Body, op: Op, facts: &Facts<Known>) -> Option<Results<Known>> {
        let known = |value| Some(Known { value, dialect: ir.def(op).dialect() });
        if ir.has_trait(op, Traits::CONSTANT) {
            return Some(Results::from_buf([known(ir.constant(ir.result(op, 0))?.clone())]));
        }
        // An identity orders or places its operand, so TensorFlow keeps it.
        if ir.isa::<Identity>(op) {
            return None;
        }
        let mut constants = Constants::default();
        for &operand in ir.operands(op) {
            if let Some(fact) = facts.get(operand) {
                constants.insert(operand, fact.value.clone());
            }
        }
        let Fold::To(results) = ir.evaluate(op, &constants) else { return None };
        let fact = |result| match result {
            Folded::Attr(value) => known(value),
            Folded::Value(value) => facts.get(value).cloned(),
        };
        Some(results.into_iter().map(fact).collect())
    }

    fn sees_through(&self, ir: &Body, op: Op) -> bool {
        ir.regions(op).is_empty() || ir.isa::<IfRegion>(op)
    }

    fn truth(&self, fact: &Known) -> Option<bool> {
        fact.value.as_bool()
    }
}

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    for (func, facts) in solve(module, &ConstantValues) {
        replace_constants(&mut module[func], &facts, cx.registry());
    }
    for nested in module.nested_modules_mut() {
        run(nested, cx)?;
    }
    Ok(())
}

fn replace_constants(ir: &mut Body, facts: &Facts<Known>, registry: &Registry) {
    let mut pool = HashMap::new();
    let mut replace = |ir: &mut Body, value: Value| {
        let Known { value: constant, dialect } = facts.get(value)?;
        let (ty, home) = (ir.ty(value), home_block(ir, ir.value_block(value)?)?);
        let new = pool.entry((home, *dialect, constant.clone(), ty)).or_insert_with(|| {
            let b = &mut ir.at_start(home).located(Loc::Unknown);
            registry.dialect(dialect)?.build_constant(b, constant.clone(), ty)
        });
        ir.replace_uses(value, (*new)?);
        Some(())
    };
    // A stack of blocks, last first, gives the constants the order that TensorFlow does.
    let blocks_of = |ir: &Body, op| {
        Vec::from_iter(ir.regions(op).iter().flat_map(|&it| ir.blocks(it).iter().rev().copied()))
    };
    let mut blocks = blocks_of(ir, ir.root());
    while let Some(block) = blocks.pop() {
        for op in Vec::from_iter(ir.ops(block)) {
            let mut is_replaced = !ir.results(op).is_empty();
            for index in 0..ir.results(op).len() {
                is_replaced &= replace(ir, ir.result(op, index)).is_some();
            }
            if is_replaced && ir.is_dead(op) {
                ir.erase(op);
            } else {
                blocks.extend(blocks_of(ir, op));
            }
        }
        for index in 0..ir.args(block).len() {
            replace(ir, ir.args(block)[index]);
        }
    }
}

/// Where the constants for the values of `block` go.
fn home_block(ir: &Body, mut block: Block) -> Option<Block> {
    let barriers = Traits::ISOLATED | Traits::KEEPS_CONSTANTS | Traits::UNREGISTERED;
    loop {
        let owner = ir.block_owner(block)?;
        if owner == ir.root() || ir.def(owner).traits().intersects(barriers) {
            return Some(ir.blocks(ir.block_region(block)?)[0]);
        }
        block = ir.parent_block(owner)?;
    }
}
