//! Sparse conditional propagation of facts about values, through branches, regions and calls.
//!
//! A value starts with no fact, gains one, and loses it for good when a different one reaches it.
//! Only the blocks that control can reach are looked at.

use atoll_ir_core::ops::cf::{Branch, CondBranch};
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Flow, RegionBranch};
use smallvec::SmallVec;
use std::collections::VecDeque;

/// For each result of an op, its fact if it has one.
pub(crate) type Results<F> = SmallVec<[Option<F>; 1]>;

/// What is to be propagated.
pub(crate) trait Problem {
    type Fact: Clone + PartialEq;

    /// The facts of the results of `op`, given those of its operands.
    fn transfer(&self, ir: &Body, op: Op, facts: &Facts<Self::Fact>)
    -> Option<Results<Self::Fact>>;

    /// Whether facts pass into and out of the regions or the callee of `op`.
    fn sees_through(&self, ir: &Body, op: Op) -> bool;

    /// The fact of an argument of a function that is called from places unknown.
    fn argument(&self, _ir: &Body, _index: usize) -> Option<Self::Fact> {
        None
    }

    /// Which way a branch goes whose condition has this fact.
    fn truth(&self, _fact: &Self::Fact) -> Option<bool> {
        None
    }
}

/// What is known of the values of one function.
pub(crate) struct Facts<F> {
    /// `None` for a value that varies. One that nothing has reached is absent.
    values: HandleMap<Value, Option<F>>,
    reached: HashSet<Block>,
}

impl<F> Facts<F> {
    /// What holds of `value` on every path.
    pub(crate) fn get(&self, value: Value) -> Option<&F> {
        self.values.get(value)?.as_ref()
    }

    /// Whether control can get to `op`.
    pub(crate) fn reaches(&self, ir: &Body, op: impl Into<Op>) -> bool {
        ir.parent_block(op).is_some_and(|block| self.reached.contains(&block))
    }
}

/// The facts of each function, in the order of the module.
pub(crate) fn solve<P: Problem>(module: &Module, problem: &P) -> IndexMap<Func, Facts<P::Fact>> {
    let empty = |(func, _)| (func, Facts { values: HandleMap::new(), reached: HashSet::new() });
    let mut solver = Solver {
        module,
        problem,
        facts: module.bodies().map(empty).collect(),
        calls: HashMap::new(),
        worklist: VecDeque::new(),
        listed: HashSet::new(),
    };
    for func in solver.entry_points() {
        let ir = &module[func];
        let Some(entry) = ir.entry_block() else { continue };
        for (index, &arg) in ir.args(entry).iter().enumerate() {
            solver.join(func, arg, problem.argument(ir, index));
        }
        solver.reach(func, entry);
    }
    while let Some((func, op)) = solver.worklist.pop_front() {
        solver.listed.remove(&(func, op));
        solver.visit(func, op);
    }
    solver.facts
}

struct Solver<'a, P: Problem> {
    module: &'a Module,
    problem: &'a P,
    facts: IndexMap<Func, Facts<P::Fact>>,
    /// For each function, the calls of it that have been reached.
    calls: HashMap<Func, IndexSet<(Func, Op)>>,
    worklist: VecDeque<(Func, Op)>,
    listed: HashSet<(Func, Op)>,
}

impl<P: Problem> Solver<'_, P> {
    /// The functions that are public, or named by anything but a call that facts pass through.
    fn entry_points(&self) -> IndexSet<Func> {
        let mut open = self.module.referenced_funcs(self.module.top());
        for (func, ir) in self.module.bodies() {
            if ir.visibility() != Visibility::Private {
                open.insert(func);
            }
            for op in ir.symbol_users().into_iter().chain([ir.root()]) {
                if self.callee(ir, op).is_none() {
                    open.extend(self.module.named_funcs(ir, op));
                }
            }
        }
        open
    }

    fn callee(&self, ir: &Body, op: Op) -> Option<Func> {
        let callee = self.module.plain_callee(ir, op)?;
        let function = &self.module[callee];
        let fits = !function.is_declaration()
            && function.func_args().len() == ir.call_site(op)?.args.len()
            && function.func_results().len() == ir.results(op).len();
        (fits && self.problem.sees_through(ir, op)).then_some(callee)
    }

    fn regions<'b>(&self, ir: &'b Body, op: Op) -> Option<RegionBranch<'b>> {
        let branch = ir.region_branch(op).filter(|_| self.problem.sees_through(ir, op))?;
        matches!(branch.flow, Flow::OneOf | Flow::While { .. }).then_some(branch)
    }

    fn visit(&mut self, func: Func, op: Op) {
        let module = self.module;
        let ir = &module[func];
        if let Some(callee) = self.callee(ir, op) {
            let (function, args) =
                (&module[callee], ir.call_site(op).map_or(&[][..], |site| site.args));
            self.pass((func, args), (callee, function.func_args()));
            self.reach(callee, function.body(function.root()));
            if self.calls.entry(callee).or_default().insert((func, op)) {
                for end in function.func_returns() {
                    if self.facts[&callee].reaches(function, end) {
                        self.pass((callee, function.operands(end)), (func, ir.results(op)));
                    }
                }
            }
        } else if let Some(branch) = self.regions(ir, op) {
            for index in 0..ir.regions(op).len() {
                let block = ir.region_block(op, index);
                self.pass((func, branch.args), (func, ir.args(block)));
                self.reach(func, block);
            }
            self.pass((func, branch.args), (func, ir.results(op)));
        } else if ir.has_trait(op, Traits::TERMINATOR) || !ir.successors(op).is_empty() {
            self.leave(func, op);
        } else {
            self.compute(func, op);
        }
    }

    fn compute(&mut self, func: Func, op: Op) {
        let ir = &self.module[func];
        for &block in ir.regions(op).iter().filter_map(|&region| ir.blocks(region).first()) {
            self.enter_unknown(func, block);
        }
        let facts = &self.facts[&func];
        if !ir.operands(op).iter().all(|&operand| facts.values.contains(operand)) {
            return;
        }
        let mut results = self.problem.transfer(ir, op, facts).unwrap_or_default().into_iter();
        for &result in ir.results(op) {
            self.join(func, result, results.next().flatten());
        }
    }

    /// Follows a terminator.
    fn leave(&mut self, func: Func, end: Op) {
        let ir = &self.module[func];
        let (values, targets) = (ir.operands(end), ir.successors(end));
        if ir.isa::<Return>(end) {
            for (caller, call) in self.calls.get(&func).cloned().unwrap_or_default() {
                self.pass((func, values), (caller, self.module[caller].results(call)));
            }
        } else if ir.isa::<Branch>(end) {
            self.pass((func, values), (func, ir.args(targets[0])));
            self.reach(func, targets[0]);
        } else if let Some(branch) = ir.cast::<CondBranch>(end) {
            let Some(condition) = self.facts[&func].values.get(values[0]) else { return };
            let truth = condition.as_ref().and_then(|fact| self.problem.truth(fact));
            for (index, args) in branch.args(ir).into_iter().enumerate() {
                if truth != Some(index == 1) {
                    self.pass((func, args), (func, ir.args(targets[index])));
                    self.reach(func, targets[index]);
                }
            }
        } else if !targets.is_empty() {
            self.compute(func, end);
            for &target in targets {
                self.enter_unknown(func, target);
            }
        } else if let Some(owner) = ir.parent_op(end)
            && let Some(branch) = self.regions(ir, owner)
        {
            // A loop's condition yields its verdict, and may yield the loop's values after that.
            let is_condition = branch.flow != Flow::OneOf && ir.terminator(owner) == end;
            let values = if is_condition { values.get(1..).unwrap_or_default() } else { values };
            self.pass((func, values), (func, ir.results(owner)));
            for index in 0..ir.regions(owner).len() {
                self.pass((func, values), (func, ir.args(ir.region_block(owner, index))));
            }
        }
    }

    fn enter_unknown(&mut self, func: Func, block: Block) {
        for &arg in self.module[func].args(block) {
            self.join(func, arg, None);
        }
        self.reach(func, block);
    }

    fn reach(&mut self, func: Func, block: Block) {
        if self.facts[&func].reached.insert(block) {
            for op in self.module[func].ops(block) {
                self.push(func, op);
            }
        }
    }

    fn pass(&mut self, (source, from): (Func, &[Value]), (target, to): (Func, &[Value])) {
        for (&from, &to) in from.iter().zip(to) {
            if let Some(fact) = self.facts[&source].values.get(from).cloned() {
                self.join(target, to, fact);
            }
        }
    }

    fn join(&mut self, func: Func, value: Value, fact: Option<P::Fact>) {
        let values = &mut self.facts[&func].values;
        match values.get(value) {
            None => values.insert(value, fact),
            Some(old) if old.is_some() && *old != fact => values.insert(value, None),
            Some(_) => return,
        };
        let ir = &self.module[func];
        for user in ir.users(value) {
            if self.facts[&func].reaches(ir, user) {
                self.push(func, user);
            }
        }
    }

    fn push(&mut self, func: Func, op: Op) {
        if self.listed.insert((func, op)) {
            self.worklist.push_back((func, op));
        }
    }
}
