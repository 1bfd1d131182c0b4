//! Gives symbolic sizes their values.
//!
//! JAX reads each symbol from the shape of an argument, computes other sizes from it as tensors,
//! and hands those to ops such as `dynamic_reshape`. So one walk in order finds every shape, if it
//! also evaluates small integers. A function that is called in several ways is copied for each.

use super::custom_calls;
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::limits::MAX_NESTING;
use atoll_ir_core::ops::func::{CALLEE, Call};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Constants, Fold, Folded, TypeKind};

/// The type of a value, and its content if that is a few integers.
pub(super) type Known = (Type, Option<Attr>);

/// The most integers that are passed to or from a function.
const MAX_PASSED: usize = 64;
/// How many ops may be copied. Past that, a function is refined only for its declared types.
const MAX_COPIED: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Refiner<'v> {
    /// For each way of calling a function, its copy and what that returns.
    calls: HashMap<(Func, Vec<Known>), (Func, Vec<Known>)>,
    active: HashSet<Func>,
    depth: usize,
    copied: usize,
    /// With a visitor, branches that are not taken are skipped.
    visit: Option<Visitor<'v>>,
}

type Visitor<'v> = &'v mut dyn FnMut(&Body, Op);

impl<'v> Refiner<'v> {
    pub(super) fn visiting(visit: &'v mut dyn FnMut(&Body, Op)) -> Self {
        Refiner { visit: Some(visit), ..Refiner::default() }
    }

    pub(super) fn main(mut self, module: &mut Module, main: Func, args: Vec<Known>) {
        self.function(module, main, &args);
        remove_unreached(module, main);
    }

    /// Refines `func` in place, and returns what is known about its results.
    fn function(&mut self, module: &mut Module, func: Func, args: &[Known]) -> Vec<Known> {
        self.active.insert(func);
        let results = module.with_body(func, |ir, module| {
            let mut known = Constants::default();
            let Some(block) = ir.single_block() else {
                return ir.func_results().iter().map(|&ty| (ty, None)).collect();
            };
            learn(ir, &mut known, ir.func_args().to_vec(), args);
            let results = self.block(ir, module, &mut known, block);
            ir.sync_func_type();
            results
        });
        self.active.remove(&func);
        results
    }

    /// Returns what is known about the operands of the block's terminator.
    fn block(
        &mut self,
        ir: &mut Body,
        module: &mut Module,
        known: &mut Constants,
        block: Block,
    ) -> Vec<Known> {
        self.depth += 1;
        let mut next = ir.first_op(block);
        while let Some(op) = next {
            if let Some(visit) = &mut self.visit {
                visit(ir, op);
            }
            let found =
                if self.depth < MAX_NESTING { self.op(ir, module, known, op) } else { Vec::new() };
            learn(ir, known, ir.results(op).to_vec(), &found);
            next = ir.next_op(op);
        }
        self.depth -= 1;
        ir.last_op(block).map_or_else(Vec::new, |end| operands(ir, known, end))
    }

    fn op(
        &mut self,
        ir: &mut Body,
        module: &mut Module,
        known: &mut Constants,
        op: Op,
    ) -> Vec<Known> {
        let code = Code::of(ir.def(op));
        if ir.isa::<Call>(op) {
            return self.call(ir, module, known, op, CALLEE);
        }
        match code {
            Some(Code::Composite) => return self.call(ir, module, known, op, "decomposition"),
            Some(Code::If | Code::Case) => return self.branches(ir, module, known, op),
            _ => {}
        }
        // A loop keeps its shapes, though not its values.
        let carried = Vec::from_iter(ir.operand_types(op).into_iter().map(|ty| (ty, None)));
        for region in ir.regions(op).to_vec() {
            for block in ir.blocks(region).to_vec() {
                if code == Some(Code::While) {
                    learn(ir, known, ir.args(block).to_vec(), &carried);
                }
                self.block(ir, module, known, block);
            }
        }
        if code == Some(Code::While) { carried } else { results(ir, module, known, op) }
    }

    fn branches(
        &mut self,
        ir: &mut Body,
        module: &mut Module,
        known: &mut Constants,
        op: Op,
    ) -> Vec<Known> {
        let count = ir.regions(op).len();
        let choice = known.get(ir, ir.operand(op, 0)).and_then(|it| it.as_dense()?.int(0));
        let is_if = Code::of(ir.def(op)) == Some(Code::If);
        let taken = choice
            .map(|it| if is_if { usize::from(it == 0) } else { (it as usize).min(count - 1) });
        let mut all: Vec<Vec<Known>> = Vec::new();
        for index in 0..count {
            let is_possible = taken.is_none_or(|taken| taken == index);
            if is_possible || self.visit.is_none() {
                let returned = self.block(ir, module, known, ir.region_block(op, index));
                all.extend(is_possible.then_some(returned));
            }
        }
        let mut common = all.pop().unwrap_or_default();
        for other in all {
            for ((own, theirs), &result) in common.iter_mut().zip(other).zip(ir.results(op)) {
                if *own != theirs {
                    *own = (if own.0 == theirs.0 { own.0 } else { ir.ty(result) }, None);
                }
            }
        }
        common
    }

    fn call(
        &mut self,
        ir: &mut Body,
        module: &mut Module,
        known: &Constants,
        op: Op,
        key: &'static str,
    ) -> Vec<Known> {
        let Some(callee) = module.callee(ir, op, key).filter(|it| !self.active.contains(it)) else {
            return Vec::new();
        };
        let declared = Vec::from_iter(module[callee].func_inputs().iter().map(|&ty| (ty, None)));
        let args =
            if self.copied < MAX_COPIED { operands(ir, known, op) } else { declared.clone() };
        let way = (callee, args);
        if !self.calls.contains_key(&way) {
            let mut func = callee;
            if way.1 != declared {
                self.copied += module[callee].op_count();
                func = module.add(module[callee].clone());
            }
            self.active.insert(callee);
            let results = self.function(module, func, &way.1);
            self.active.remove(&callee);
            self.calls.insert(way.clone(), (func, results));
        }
        let (func, results) = &self.calls[&way];
        ir.set_attr(op, key, Attr::symbol(module[*func].func_name()));
        results.clone()
    }
}

/// What an op that calls nothing says about its results.
fn results(ir: &Body, module: &Module, known: &Constants, op: Op) -> Vec<Known> {
    if let Fold::To(values) = ir.evaluate(op, known) {
        let of = |(folded, &result): (Folded, &Value)| match folded {
            Folded::Attr(constant) => (constant.ty().unwrap_or(ir.ty(result)), Some(constant)),
            Folded::Value(same) => (ir.ty(same), known.get(ir, same).cloned()),
        };
        return values.into_iter().zip(ir.results(op)).map(of).collect();
    }
    if ir.results(op).iter().all(|&result| ir.ty(result).static_shape().is_some()) {
        return Vec::new();
    }
    let types = match Hlo::of(ir, op) {
        Some(call) if call.code == Code::CustomCall => custom_calls::result_types(call, known),
        _ => module.registry().infer_types(ir, op, known).map(|types| types.into_vec()),
    };
    types.into_iter().flatten().map(|ty| (ty, None)).collect()
}

fn operands(ir: &Body, known: &Constants, op: Op) -> Vec<Known> {
    let is_passed = |attr: &&Attr| {
        attr.as_dense().is_some_and(|it| it.len() <= MAX_PASSED && it.ty().element().is_int())
    };
    let of = |&value: &Value| (ir.ty(value), known.get(ir, value).filter(is_passed).cloned());
    ir.operands(op).iter().map(of).collect()
}

fn learn(ir: &mut Body, known: &mut Constants, values: Vec<Value>, found: &[Known]) {
    for (value, (ty, constant)) in values.into_iter().zip(found) {
        if let Some(ty) = meet(ir.ty(value), *ty) {
            ir.set_type(value, ty);
        }
        if let Some(constant) = constant {
            known.insert(value, constant.clone());
        }
    }
}

/// `declared` with the sizes that only `found` has. There is none if they contradict each other.
pub(super) fn meet(declared: Type, found: Type) -> Option<Type> {
    let TypeKind::Tensor { shape, element, encoding } = *declared.kind() else {
        return Some(declared);
    };
    let Some(sizes) = found.shape() else { return Some(declared) };
    let mut met = shape.unwrap_or(sizes).to_vec();
    if met.len() != sizes.len() {
        return None;
    }
    for (own, &size) in met.iter_mut().zip(sizes) {
        if *own == DYNAMIC {
            *own = size;
        } else if size != DYNAMIC && size != *own {
            return None;
        }
    }
    // Bounds are only for sizes that are not known.
    Some(if encoding.is_some() && met.contains(&DYNAMIC) {
        declared
    } else {
        Type::tensor(&met, element)
    })
}

/// Removes the functions whose copies have taken their place.
fn remove_unreached(module: &mut Module, main: Func) {
    let (mut reached, mut worklist): (HashSet<Func>, _) = (HashSet::from_iter([main]), vec![main]);
    while let Some(func) = worklist.pop() {
        let ir = &module[func];
        for op in ir.symbol_users() {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                worklist.extend(module.lookup(symbol.root()).filter(|&it| reached.insert(it)));
            });
        }
    }
    for func in module.funcs() {
        if !reached.contains(&func) && module[func].visibility() == Visibility::Private {
            module.remove(func);
        }
    }
}
