//! The worklist rewriter: folds ops and applies patterns until nothing changes.

use super::blocks::simplify_blocks;
use super::constants::ConstantPool;
use crate::collections::IndexSet;
use crate::{Body, Fold, Folded, Handle, Module, Op, Registry, Traits, Value};
use smallvec::SmallVec;

/// Patterns that undo each other would otherwise never stop.
const MAX_SWEEPS: usize = 10;
const MAX_REWRITES_PER_OP: usize = 256;

/// Applies every op's `fold` and `canonicalize` hooks throughout the body, and removes dead code.
/// Says whether anything changed. It returns at once if the body is as it last left it.
pub fn canonicalize(ir: &mut Body, registry: &Registry) -> bool {
    let start = ir.revision();
    if ir.canonical_at != Some(start) && Greedy::new(registry).top_down().canonicalize(ir) {
        ir.canonical_at = Some(ir.revision());
    }
    ir.revision() != start
}

/// Lets each dialect look at a whole module, whose bodies are about to be made canonical.
pub fn prepare_module(module: &mut Module) {
    for dialect in module.registry().clone().dialects() {
        (dialect.prepare_module)(module);
    }
}

/// Applies each dialect's simplification of a whole module, whose bodies are canonical already.
pub fn canonicalize_module(module: &mut Module) {
    for dialect in module.registry().clone().dialects() {
        (dialect.canonicalize_module)(module);
    }
}

/// Replaces `op` with what it folds to, or folds it in place. Says whether anything changed.
#[inline]
pub fn fold(ir: &mut Body, op: Op, registry: &Registry) -> bool {
    match (ir.def(op).fold)(ir, op) {
        Fold::No => false,
        Fold::InPlace => true,
        Fold::To(folded) => replace(ir, op, folded, registry),
    }
}

#[inline(never)]
fn replace(ir: &mut Body, op: Op, folded: SmallVec<[Folded; 1]>, registry: &Registry) -> bool {
    let (dialect, mark) = (registry.dialect(ir.def(op).dialect()), ir.prev_op(op));
    let mut values: SmallVec<[Value; 2]> = SmallVec::new();
    for (index, folded) in folded.into_iter().enumerate() {
        let ty = ir.ty(ir.result(op, index));
        let value = match folded {
            Folded::Value(value) => Some(value),
            Folded::Attr(attr) => {
                dialect.and_then(|dialect| (dialect.constant)(&mut ir.before(op), attr, ty))
            }
        };
        let Some(value) = value else {
            while let Some(made) = ir.prev_op(op).filter(|&prev| Some(prev) != mark) {
                ir.erase(made);
            }
            return false;
        };
        values.push(value);
    }
    let own = ir.results(op).iter();
    if own.zip(&values).any(|(result, value)| result == value) {
        return false;
    }
    ir.replace_op(op, &values);
    true
}

/// A run of the rewriter with patterns of the caller's.
///
/// Each op on the worklist is erased if dead, else folded, else given to the pattern. The body
/// records what each edit touches, and those ops go back on the list, so a pattern just edits the
/// [`Body`].
pub struct Greedy<'a> {
    registry: &'a Registry,
    is_top_down: bool,
    scope: Option<Op>,
    max_sweeps: usize,
    max_rewrites: usize,
    simplifies_blocks: bool,
}

impl<'a> Greedy<'a> {
    /// A run over the whole body that starts from the last op.
    pub fn new(registry: &'a Registry) -> Self {
        Greedy {
            registry,
            is_top_down: false,
            scope: None,
            max_sweeps: MAX_SWEEPS,
            max_rewrites: usize::MAX,
            simplifies_blocks: true,
        }
    }

    /// Starts from the first op instead.
    pub fn top_down(mut self) -> Self {
        self.is_top_down = true;
        self
    }

    /// Rewrites only the ops inside `op`.
    pub fn inside(mut self, op: impl Into<Op>) -> Self {
        self.scope = Some(op.into());
        self
    }

    /// Goes over the ops at most `sweeps` times, with at most `rewrites` rewrites in each.
    pub fn at_most(mut self, sweeps: usize, rewrites: usize) -> Self {
        (self.max_sweeps, self.max_rewrites) = (sweeps, rewrites);
        self
    }

    /// Neither erases blocks that cannot be reached, nor joins blocks.
    pub fn keep_blocks(mut self) -> Self {
        self.simplifies_blocks = false;
        self
    }

    /// Runs until nothing changes, and says whether anything did. `pattern` says whether it
    /// changed anything.
    pub fn run(&self, ir: &mut Body, pattern: &mut dyn FnMut(&mut Body, Op) -> bool) -> bool {
        let start = ir.revision();
        self.settle(ir, pattern);
        ir.revision() != start
    }

    /// Runs with each op's own `canonicalize` hook. Says whether it came to rest within the limits.
    pub fn canonicalize(&self, ir: &mut Body) -> bool {
        self.settle(ir, &mut |ir, op| (ir.def(op).canonicalize)(ir, op))
    }

    fn settle(&self, ir: &mut Body, pattern: &mut dyn FnMut(&mut Body, Op) -> bool) -> bool {
        let mut worklist = Worklist::default();
        worklist.listed.reserve(if self.scope.is_none() { ir.op_count() } else { 0 });
        (0..self.max_sweeps).any(|_| {
            let branching = self.seed(ir, &mut worklist);
            let outer = ir.journal.replace(Vec::new());
            let mut changed = self.drain(ir, &mut worklist, pattern);
            ir.journal = outer;
            for op in branching {
                changed |= ir.is_live(op) && simplify_blocks(ir, op);
            }
            !changed
        })
    }

    /// Lists every op, and pools the constants on the way. Returns the ops with blocks to simplify.
    fn seed(&self, ir: &mut Body, worklist: &mut Worklist) -> Vec<Op> {
        let root = self.scope.unwrap_or(ir.root());
        let mut ops: Vec<Op> =
            Vec::with_capacity(if self.scope.is_none() { ir.op_count() } else { 0 });
        if self.is_top_down {
            ops.extend(ir.nested(root))
        } else {
            ops.extend(ir.nested_post(root))
        }
        let (mut branching, mut pool) = (Vec::new(), ConstantPool::default());
        for &op in ops.iter().chain([&root]) {
            // A constant that has been pooled takes any ops inside it along.
            if !ir.is_live(op) {
                continue;
            }
            let data = ir.data(op);
            let has_branches = data.parts.regions().iter().any(|&it| ir.blocks(it).len() > 1);
            if has_branches && self.simplifies_blocks {
                branching.push(op);
            }
            if data.def.traits().contains(Traits::CONSTANT) && op != root {
                pool.add(ir, op);
            }
        }
        if self.is_top_down {
            ops.reverse();
        }
        for op in ops {
            worklist.push(op);
        }
        branching
    }

    fn drain(
        &self,
        ir: &mut Body,
        worklist: &mut Worklist,
        pattern: &mut dyn FnMut(&mut Body, Op) -> bool,
    ) -> bool {
        let allowance = self.max_rewrites.min(MAX_REWRITES_PER_OP * ir.op_count());
        let (mut rewrites, mut touched) = (0, Vec::new());
        while let Some(op) = worklist.pop() {
            if !ir.is_live(op)
                || rewrites >= allowance
                || self.scope.is_some_and(|scope| !ir.is_inside(op, scope))
            {
                continue;
            }
            let parent = ir.parent_op(op);
            if ir.is_dead(op) {
                ir.erase(op);
            } else if !((!ir.has_trait(op, Traits::CONSTANT) && fold(ir, op, self.registry))
                || pattern(ir, op))
            {
                continue;
            }
            rewrites += 1;
            std::mem::swap(&mut touched, ir.journal.get_or_insert_default());
            for op in touched.drain(..).filter(|&op| ir.is_live(op) && op != ir.root()) {
                worklist.push(op);
                worklist.postpone_from(ir, ir.parent_op(op));
            }
            worklist.postpone_from(ir, parent.filter(|&parent| ir.is_live(parent)));
        }
        rewrites > 0
    }
}

/// A stack that holds each op at most once.
#[derive(Default)]
struct Worklist {
    stack: Vec<Op>,
    /// By slot, the op that is on the stack.
    listed: Vec<Option<Op>>,
    /// The ops around an edit, which may be all that they were waiting for. They come up when the
    /// stack is empty: looking at a loop with many operands after each edit would be quadratic.
    postponed: IndexSet<Op>,
    last_postponed: Option<Op>,
}

impl Worklist {
    #[inline]
    fn push(&mut self, op: Op) {
        if self.listed.len() <= op.slot() {
            self.listed.resize(op.slot() + 64, None);
        }
        if self.listed[op.slot()].replace(op) != Some(op) {
            self.stack.push(op);
        }
    }

    /// Postpones `outer` and the ops around it.
    #[inline]
    fn postpone_from(&mut self, ir: &Body, mut outer: Option<Op>) {
        if outer == self.last_postponed {
            return;
        }
        self.last_postponed = outer;
        while let Some(op) = outer.filter(|&op| op != ir.root() && self.postponed.insert(op)) {
            outer = ir.parent_op(op);
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<Op> {
        if self.stack.is_empty() {
            self.last_postponed = None;
            for op in std::mem::take(&mut self.postponed).into_iter().rev() {
                self.push(op);
            }
        }
        let op = self.stack.pop()?;
        self.listed[op.slot()].take_if(|listed| *listed == op);
        Some(op)
    }
}
