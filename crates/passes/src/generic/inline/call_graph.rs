//! Who calls whom, and how often each private function is referred to.

use crate::prelude::*;
use atoll_dialect_tf::ops;

pub(super) struct CallGraph {
    /// The functions with a body, in the module's order, and their callees before any inlining.
    callees: IndexMap<Func, IndexSet<Func>>,
    in_cycles: HashSet<Func>,
    /// How many references each function has that may be erased once it has none.
    uses: HashMap<Func, usize>,
    /// What each function adds to `uses`.
    references: HashMap<Func, HashMap<Func, usize>>,
    nested_names: HashSet<Bytes>,
}

/// The calls among `ops` to functions of `module` that have a body, with those functions.
pub(super) fn calls_in<'a>(
    module: &'a Module,
    ir: &'a Body,
    ops: impl Iterator<Item = Op> + 'a,
) -> impl Iterator<Item = (Op, Func)> + 'a {
    ops.filter_map(|op| {
        let symbol = ops::callee(ir, op).filter(|symbol| symbol.nested().is_empty())?;
        let callee = module.lookup(symbol.root())?;
        (!module[callee].is_declaration()).then_some((op, callee))
    })
}

impl CallGraph {
    pub fn new(module: &Module, pinned: &HashSet<Bytes>) -> CallGraph {
        let defined = || module.bodies().filter(|(_, ir)| !ir.is_declaration());
        let is_discardable =
            |ir: &Body| ir.visibility() != Visibility::Public && !pinned.contains(ir.func_name());
        let callees_of = |ir: &Body| {
            calls_in(module, ir, ir.symbol_users().into_iter()).map(|(_, func)| func).collect()
        };
        let mut graph = CallGraph {
            callees: defined().map(|(func, ir)| (func, callees_of(ir))).collect(),
            in_cycles: HashSet::new(),
            uses: defined().filter(|(_, ir)| is_discardable(ir)).map(|(f, _)| (f, 0)).collect(),
            references: HashMap::new(),
            nested_names: HashSet::new(),
        };
        let top = module.top();
        for op in top.all_ops() {
            top.attrs(op).for_each_symbol(&mut |symbol| {
                graph.nested_names.extend(symbol.nested().iter().cloned());
                module.lookup(symbol.root()).and_then(|func| graph.uses.remove(&func));
            });
        }
        module.bodies().for_each(|(func, _)| graph.recount(module, func));
        graph
    }

    /// The names in nested modules that this one refers to.
    pub fn nested_names(&self) -> &HashSet<Bytes> {
        &self.nested_names
    }

    pub fn is_unused(&self, func: Func) -> bool {
        self.uses.get(&func) == Some(&0)
    }

    pub fn has_one_use(&self, func: Func) -> bool {
        self.uses.get(&func) == Some(&1)
    }

    /// Whether `callee` calls itself or `caller`, so that inlining it would gain nothing.
    pub fn calls_back(&self, caller: Func, callee: Func) -> bool {
        let next = &self.callees[&callee];
        caller == callee || next.contains(&callee) || next.contains(&caller)
    }

    /// Known once the groups have been listed.
    pub fn is_in_cycle(&self, func: Func) -> bool {
        self.in_cycles.contains(&func)
    }

    /// Counts the references in `func` afresh.
    pub fn recount(&mut self, module: &Module, func: Func) {
        self.forget(func);
        let ir = &module[func];
        for op in [ir.root()].into_iter().chain(ir.symbol_users()) {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                self.nested_names.extend(symbol.nested().iter().cloned());
                if let Some(target) = module.lookup(symbol.root()) {
                    self.add(func, target, 1);
                }
            });
        }
    }

    /// Stops counting the references in `func`.
    pub fn forget(&mut self, func: Func) {
        for (target, count) in self.references.remove(&func).unwrap_or_default() {
            self.uses.entry(target).and_modify(|uses| *uses -= count);
        }
    }

    /// Trades the references of `call` for those of its callee.
    pub fn note_inlined(&mut self, module: &Module, caller: Func, call: Op, callee: Func) {
        let own = self.references.entry(caller).or_default();
        module[caller].attrs(call).for_each_symbol(&mut |symbol| {
            let Some(target) = module.lookup(symbol.root()) else { return };
            if let Some(count) = own.get_mut(&target) {
                *count -= 1;
                self.uses.entry(target).and_modify(|uses| *uses -= 1);
                if *count == 0 {
                    own.remove(&target);
                }
            }
        });
        for (target, count) in self.references.get(&callee).cloned().unwrap_or_default() {
            self.add(caller, target, count);
        }
    }

    fn add(&mut self, user: Func, target: Func, count: usize) {
        if let Some(uses) = self.uses.get_mut(&target) {
            *uses += count;
            *self.references.entry(user).or_default().entry(target).or_default() += count;
        }
    }

    /// The strongly connected components, by Tarjan's algorithm.
    pub fn groups_callees_first(&mut self) -> Vec<Vec<Func>> {
        const DONE: usize = usize::MAX;
        struct Visit {
            func: Func,
            next_callee: usize,
            lowest: usize,
        }
        let (mut groups, mut open, mut visits) = (Vec::new(), Vec::new(), Vec::<Visit>::new());
        // The place of each function in `open`.
        let mut places: HashMap<Func, usize> = HashMap::new();
        let mut roots = self.callees.keys();
        loop {
            let next = match visits.last_mut() {
                Some(visit) => {
                    visit.next_callee += 1;
                    self.callees[&visit.func].get_index(visit.next_callee - 1)
                }
                None => roots.next(),
            };
            let lowest = match next.map(|func| (*func, places.get(func))) {
                Some((_, Some(&place))) => place,
                Some((func, None)) => {
                    places.insert(func, open.len());
                    visits.push(Visit { func, next_callee: 0, lowest: open.len() });
                    open.push(func);
                    continue;
                }
                None => {
                    let Some(Visit { func, lowest, .. }) = visits.pop() else { return groups };
                    if lowest == places[&func] {
                        let group: Vec<Func> = open.drain(lowest..).rev().collect();
                        places.extend(group.iter().map(|&func| (func, DONE)));
                        if group.len() > 1 {
                            self.in_cycles.extend(&group);
                        }
                        groups.push(group);
                    }
                    lowest
                }
            };
            if let Some(visit) = visits.last_mut() {
                visit.lowest = visit.lowest.min(lowest);
            }
        }
    }
}
