//! Replaces calls with the bodies of their callees, and erases private functions left unused.
//!
//! ```text
//! func.func private @f(%a) { %b = "tf.Abs"(%a); return %b }
//! func.func @main(%x) {                                       func.func @main(%x) {
//!   %y = "tf.PartitionedCall"(%x) <{f = @f}>             =>     %y = "tf.Abs"(%x)
//!   return %y                                                   return %y
//! }                                                           }
//! ```
//!
//! Callees are simplified, and have their own calls inlined, before their callers.

mod call_graph;
mod legality;
mod splice;

use crate::prelude::*;
use atoll_ir_core::limits::MAX_NESTING;
use atoll_ir_core::rewrite::{canonicalize, eliminate_common_subexpressions};
use call_graph::{CallGraph, calls_in};
use legality::Summary;
use std::collections::VecDeque;
use std::rc::Rc;

/// `--inline`.
pub static INLINE: Pass = Pass::per_module(
    "inline",
    "Replaces calls with the bodies of their callees. Refuses to add more than two million ops, \
     or four times the size of the module if that is more.",
    run,
)
.with_options(&[PIPELINE, THRESHOLD, MAX_ITERATIONS]);

const PIPELINE: PassOption = PassOption::text(
    "default-pipeline",
    "canonicalize",
    "What simplifies each function between rounds: a list of `canonicalize` and `cse`, or nothing.",
);
const THRESHOLD: PassOption = PassOption::int(
    "inlining-threshold",
    "4294967295",
    "Leaves a call whose callee has more than this percentage of the caller's ops.",
);
const MAX_ITERATIONS: PassOption = PassOption::int(
    "max-iterations",
    "4",
    "How many rounds of simplifying and inlining each function gets.",
);

/// How many ops inlining may add to a small module. A large one may grow by `GROWTH_FACTOR`.
const MAX_GROWTH: usize = 2_000_000;
const GROWTH_FACTOR: usize = 4;
/// How many calls a location records. Those nearest to the op are kept.
const MAX_CALL_PATH: usize = 64;

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    if let Some(name) = cx.list(&PIPELINE).find(|&name| !matches!(name, "canonicalize" | "cse")) {
        let error = module.error(format!("the inliner cannot simplify functions with `{name}`"));
        return Err(error.help("`default-pipeline` takes `canonicalize`, `cse`, both or neither"));
    }
    inline_module(module, cx, &HashSet::new())
}

/// `pinned` names the functions that enclosing modules refer to.
fn inline_module(module: &mut Module, cx: &Context<'_>, pinned: &HashSet<Bytes>) -> Result {
    let (graph, size) = (CallGraph::new(module, pinned), size_of(module));
    let pinned_inside = graph.nested_names().union(pinned).cloned().collect();
    for inner in module.nested_modules_mut() {
        inline_module(inner, cx, &pinned_inside)?;
    }
    let mut inliner = Inliner {
        module,
        cx,
        graph,
        summaries: HashMap::new(),
        path_lengths: HashMap::new(),
        dead: HashSet::new(),
        growth: Allowance { used: 0, limit: MAX_GROWTH.max(GROWTH_FACTOR * size) },
        moves: Allowance { used: 0, limit: 100_000 + 8 * size },
    };
    inliner.run()
}

fn size_of(module: &Module) -> usize {
    module.bodies().map(|(_, ir)| ir.op_count()).sum()
}

struct Inliner<'a> {
    module: &'a mut Module,
    cx: &'a Context<'a>,
    graph: CallGraph,
    summaries: HashMap<Func, Summary>,
    /// A bound on the number of calls in any location of each function.
    path_lengths: HashMap<Func, usize>,
    dead: HashSet<Func>,
    /// The ops copied from functions that stay.
    growth: Allowance,
    /// The ops taken from functions that go.
    moves: Allowance,
}

struct Allowance {
    used: usize,
    limit: usize,
}

/// A call that waits for its turn.
struct Call {
    caller: Func,
    op: Op,
    callee: Func,
    /// The functions of a cycle whose inlining brought the call here.
    history: Rc<HashSet<Func>>,
    path_length: usize,
}

impl Inliner<'_> {
    fn run(&mut self) -> Result {
        let mut postponed = Vec::new();
        for group in self.graph.groups_callees_first() {
            // Up a long chain of calls, the same ops would move once for each link. When that has
            // cost too much, a function with one use waits until its caller takes it in.
            match group[..] {
                [func] if self.moves.used > self.moves.limit && self.graph.has_one_use(func) => {
                    postponed.push(func);
                }
                _ => self.inline_group(&group)?,
            }
        }
        postponed.into_iter().rev().try_for_each(|func| self.inline_group(&[func]))
    }

    /// Works on one function, or on several that call each other.
    fn inline_group(&mut self, group: &[Func]) -> Result {
        for _ in 0..self.cx.int(&MAX_ITERATIONS).max(1) {
            let mut calls = VecDeque::new();
            for &func in group {
                self.simplify(func);
            }
            for &caller in group.iter().filter(|&&func| self.module.is_live(func)) {
                if self.graph.is_unused(caller) {
                    self.dead.insert(caller);
                    continue;
                }
                let path_length = self.path_lengths.get(&caller).copied().unwrap_or(0);
                let (ir, history) = (&self.module[caller], Rc::default());
                calls.extend(calls_in(self.module, ir, ir.symbol_users().into_iter()).map(
                    |(op, callee)| Call {
                        caller,
                        op,
                        callee,
                        history: Rc::clone(&history),
                        path_length,
                    },
                ));
            }
            // As in MLIR, a function that is only named by an unused one without calls stays.
            let (frees_references, mut has_changed) = (!calls.is_empty(), false);
            while let Some(call) = calls.pop_front() {
                has_changed |= self.inline(&call, &mut calls)?;
            }
            for func in std::mem::take(&mut self.dead) {
                if frees_references {
                    self.graph.forget(func);
                }
                self.module.remove(func);
            }
            if !has_changed {
                break;
            }
        }
        Ok(())
    }

    fn simplify(&mut self, func: Func) {
        if !self.module.is_live(func) {
            return;
        }
        let ir = &mut self.module[func];
        let start = ir.revision();
        for name in self.cx.list(&PIPELINE) {
            match name {
                "cse" => eliminate_common_subexpressions(ir),
                _ => canonicalize(ir, self.cx.registry()),
            };
        }
        if ir.revision() != start {
            self.graph.recount(self.module, func);
        }
    }

    /// Inlines `call` if it may, and adds the calls that this uncovers to `calls`.
    fn inline(&mut self, call: &Call, calls: &mut VecDeque<Call>) -> Result<bool> {
        let &Call { caller, op, callee, .. } = call;
        if self.dead.contains(&caller)
            || call.history.contains(&callee)
            || self.graph.calls_back(caller, callee)
        {
            return Ok(false);
        }
        let (ir, body) = (&self.module[caller], &self.module[callee]);
        let summary = self.summaries.entry(callee).or_insert_with(|| Summary::of(body));
        summary.refresh(body);
        let is_last_use = self.graph.has_one_use(callee);
        let share = (body.op_count() - 1) * 100 / (ir.op_count() - 1);
        let is_too_large = usize::try_from(self.cx.int(&THRESHOLD)).is_ok_and(|most| share > most);
        if is_too_large || !legality::can_inline(ir, op, body, summary, is_last_use) {
            return Ok(false);
        }
        let allowance = if is_last_use { &mut self.moves } else { &mut self.growth };
        allowance.used += summary.weight;
        if self.growth.used > self.growth.limit {
            let (name, limit) = (body.func_name(), self.growth.limit);
            let error = ir.error(op, format!("inlining @{name} would add over {limit} ops in all"));
            return Err(error.help("mark functions that are called often with `tf._noinline`"));
        }
        if ir.ancestors(op).count() + summary.depth > MAX_NESTING {
            let name = body.func_name();
            let message = format!("inlining @{name} would nest regions over {MAX_NESTING} deep");
            return Err(ir.error(op, message));
        }

        let inner_length = self.path_lengths.get(&callee).copied().unwrap_or(0);
        let full_length = inner_length + 1 + call.path_length;
        let extends_path = full_length <= MAX_CALL_PATH;
        let path_length = if extends_path { full_length } else { inner_length };
        let longest = self.path_lengths.entry(caller).or_default();
        *longest = path_length.max(*longest);

        self.graph.note_inlined(self.module, caller, op, callee);
        let [ir, body] = self.module.pair_mut(caller, callee).expect("the two differ");
        let new_calls = splice::splice(ir, op, body, extends_path);
        let mut history = Rc::clone(&call.history);
        if self.graph.is_in_cycle(callee) {
            // Copying the history is work too, and a large cycle makes it long.
            self.growth.used += history.len();
            Rc::make_mut(&mut history).insert(callee);
        }
        let uncovered = calls_in(self.module, &self.module[caller], new_calls.into_iter());
        calls.extend(uncovered.map(|(op, callee)| Call {
            caller,
            op,
            callee,
            history: Rc::clone(&history),
            path_length,
        }));
        if is_last_use {
            self.dead.insert(callee);
            self.graph.forget(callee);
        }
        Ok(true)
    }
}
