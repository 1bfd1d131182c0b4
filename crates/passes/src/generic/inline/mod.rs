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

mod legality;
mod splice;
mod uses;

use crate::prelude::*;
use atoll_ir_core::CallGraph;
use atoll_ir_core::limits::MAX_NESTING;
use atoll_ir_core::rewrite::{canonicalize, eliminate_common_subexpressions};
use legality::Summary;
use std::collections::VecDeque;
use std::rc::Rc;
use uses::UseCounts;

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
    let (graph, uses) = (CallGraph::of_calls(module), UseCounts::new(module, pinned));
    let size: usize = module.bodies().map(|(_, ir)| ir.op_count()).sum();
    let pinned_inside = uses.nested_names().union(pinned).cloned().collect();
    for inner in module.nested_modules_mut() {
        inline_module(inner, cx, &pinned_inside)?;
    }
    let mut inliner = Inliner {
        module,
        cx,
        graph,
        uses,
        in_cycles: HashSet::new(),
        summaries: HashMap::new(),
        path_lengths: HashMap::new(),
        dead: HashSet::new(),
        growth: Budget { used: 0, limit: MAX_GROWTH.max(GROWTH_FACTOR * size) },
        moves: Budget { used: 0, limit: 100_000 + 8 * size },
    };
    inliner.run()
}

/// The calls among `ops` to functions of `module` that have a body, with those functions.
fn calls_in<'a>(
    module: &'a Module,
    ir: &'a Body,
    ops: impl Iterator<Item = Op> + 'a,
) -> impl Iterator<Item = (Op, Func)> + 'a {
    ops.filter_map(|op| Some((op, module.plain_callee(ir, op)?)))
        .filter(|&(_, callee)| !module[callee].is_declaration())
}

struct Inliner<'a> {
    module: &'a mut Module,
    cx: &'a Context<'a>,
    /// The calls before any inlining.
    graph: CallGraph,
    uses: UseCounts,
    /// The functions that call themselves through others.
    in_cycles: HashSet<Func>,
    summaries: HashMap<Func, Summary>,
    /// A bound on the number of calls in any location of each function.
    path_lengths: HashMap<Func, usize>,
    dead: HashSet<Func>,
    /// The ops copied from functions that stay.
    growth: Budget,
    /// The ops taken from functions that go.
    moves: Budget,
}

struct Budget {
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
        let mut groups = self.graph.components();
        groups.retain(|group| !self.module[group[0]].is_declaration());
        self.in_cycles.extend(groups.iter().filter(|group| group.len() > 1).flatten());
        for group in groups {
            // Up a long chain of calls, the same ops would move once for each link. When that has
            // cost too much, a function with one use waits until its caller takes it in.
            match group[..] {
                [func] if self.moves.used > self.moves.limit && self.uses.has_one_use(func) => {
                    postponed.push(func);
                }
                _ => self.inline_group(&group)?,
            }
        }
        for func in postponed.into_iter().rev() {
            self.inline_group(&[func])?;
        }
        Ok(())
    }

    /// Works on one function, or on several that call each other.
    fn inline_group(&mut self, group: &[Func]) -> Result {
        for _ in 0..self.cx.int(&MAX_ITERATIONS).max(1) {
            let mut calls = VecDeque::new();
            for &func in group {
                self.simplify(func);
            }
            for &caller in group.iter().filter(|&&func| self.module.is_live(func)) {
                if self.uses.is_unused(caller) {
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
                    self.uses.forget(func);
                }
                self.module.remove(func);
            }
            if !has_changed {
                break;
            }
        }
        Ok(())
    }

    /// Whether `callee` calls itself or `caller`, so that inlining it would gain nothing.
    fn calls_back(&self, caller: Func, callee: Func) -> bool {
        let next = self.graph.callees(callee);
        caller == callee || next.contains(&callee) || next.contains(&caller)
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
            self.uses.recount(self.module, func);
        }
    }

    /// Inlines `call` if it may, and adds the calls that this uncovers to `calls`.
    fn inline(&mut self, call: &Call, calls: &mut VecDeque<Call>) -> Result<bool> {
        let &Call { caller, op, callee, .. } = call;
        if self.dead.contains(&caller)
            || call.history.contains(&callee)
            || self.calls_back(caller, callee)
        {
            return Ok(false);
        }
        let (ir, body, registry) = (&self.module[caller], &self.module[callee], self.cx.registry());
        let summary = self.summaries.entry(callee).or_insert_with(|| Summary::of(body, registry));
        summary.refresh(body, registry);
        let is_last_use = self.uses.has_one_use(callee);
        let share = (body.op_count() - 1) * 100 / (ir.op_count() - 1);
        let is_too_large = usize::try_from(self.cx.int(&THRESHOLD)).is_ok_and(|most| share > most);
        if is_too_large || !legality::can_inline(ir, op, body, summary, is_last_use, registry) {
            return Ok(false);
        }
        let budget = if is_last_use { &mut self.moves } else { &mut self.growth };
        budget.used += summary.weight;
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

        self.uses.note_inlined(self.module, caller, op, callee);
        let [ir, body] = self.module.pair_mut(caller, callee).expect("the two differ");
        let new_calls = splice::splice(ir, op, body, extends_path, registry);
        let mut history = Rc::clone(&call.history);
        if self.in_cycles.contains(&callee) {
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
            self.uses.forget(callee);
        }
        Ok(true)
    }
}
