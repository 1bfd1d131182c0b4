//! Which functions of a module lead to which.

use crate::collections::{HashMap, HashSet, IndexMap, IndexSet};
use crate::{Body, Func, Module, Op, SymbolRef};
use smallvec::SmallVec;

/// The functions of a module, with an edge for each op in one that leads to another.
///
/// It describes the module as it was. It holds no borrow, so a pass may keep it while it edits.
pub struct CallGraph {
    /// In the module's order.
    nodes: IndexMap<Func, Node>,
}

#[derive(Default)]
struct Node {
    callees: IndexSet<Func>,
    callers: Vec<(Func, Op)>,
}

impl CallGraph {
    /// The graph of plain calls: those that run one function once.
    pub fn of_calls(module: &Module) -> CallGraph {
        CallGraph::new(module, Body::symbol_users, |ir, op| {
            module.plain_callee(ir, op).into_iter().collect()
        })
    }

    /// The graph of all [call sites](Body::call_site), branches and loops included.
    pub fn of_call_sites(module: &Module) -> CallGraph {
        CallGraph::new(module, Body::symbol_users, |ir, op| {
            let symbols = ir.call_site(op).map(|site| site.callees).unwrap_or_default();
            symbols.into_iter().filter_map(|symbol| module.lookup(symbol.root())).collect()
        })
    }

    /// The graph of all the ops that name a function in any attribute.
    pub fn of_references(module: &Module) -> CallGraph {
        CallGraph::of_references_by(module, Body::symbol_users)
    }

    /// [`CallGraph::of_references`], for the ops that `select` picks from each function.
    pub fn of_references_by(module: &Module, select: impl Fn(&Body) -> Vec<Op>) -> CallGraph {
        CallGraph::new(module, select, |ir, op| module.named_funcs(ir, op))
    }

    fn new(
        module: &Module,
        select: impl Fn(&Body) -> Vec<Op>,
        targets: impl Fn(&Body, Op) -> SmallVec<[Func; 2]>,
    ) -> CallGraph {
        let mut nodes: IndexMap<Func, Node> =
            module.bodies().map(|(func, _)| (func, Node::default())).collect();
        for (caller, ir) in module.bodies() {
            for op in select(ir) {
                for callee in targets(ir, op) {
                    nodes[&caller].callees.insert(callee);
                    let callers = &mut nodes[&callee].callers;
                    if callers.last() != Some(&(caller, op)) {
                        callers.push((caller, op));
                    }
                }
            }
        }
        CallGraph { nodes }
    }

    /// The functions that `func` leads to directly, in order of first use.
    pub fn callees(&self, func: Func) -> &IndexSet<Func> {
        &self.nodes[&func].callees
    }

    /// The ops that lead to `func`, each with the function that it is in.
    pub fn callers(&self, func: Func) -> &[(Func, Op)] {
        &self.nodes[&func].callers
    }

    /// Every function, each after its callees unless they lead back to it.
    pub fn callees_first(&self) -> Vec<Func> {
        self.post_order(self.nodes.keys().copied())
    }

    /// `roots` and all that they lead to, each once, and after its callees unless they lead back.
    pub fn post_order(&self, roots: impl IntoIterator<Item = Func>) -> Vec<Func> {
        let (mut order, mut seen, mut path) = (Vec::new(), HashSet::new(), Vec::new());
        for root in roots {
            if seen.insert(root) {
                path.push((root, self.callees(root).iter()));
            }
            while let Some((func, callees)) = path.last_mut() {
                if let Some(&callee) = callees.find(|&&callee| seen.insert(callee)) {
                    path.push((callee, self.callees(callee).iter()));
                } else {
                    order.push(*func);
                    path.pop();
                }
            }
        }
        order
    }

    /// The strongly connected components, callees first, by Tarjan's algorithm.
    pub fn components(&self) -> Vec<Vec<Func>> {
        const DONE: usize = usize::MAX;
        let (mut components, mut open) = (Vec::new(), Vec::new());
        // The place of each function in `open`.
        let mut places: HashMap<Func, usize> = HashMap::new();
        // Each function on the path, its remaining callees, and the lowest place that it reaches.
        let mut path: Vec<(Func, indexmap::set::Iter<'_, Func>, usize)> = Vec::new();
        let mut roots = self.nodes.keys();
        loop {
            let next = match path.last_mut() {
                Some((_, callees, _)) => callees.next(),
                None => roots.next(),
            };
            let reached = match next {
                Some(func) if let Some(&place) = places.get(func) => place,
                Some(&func) => {
                    places.insert(func, open.len());
                    path.push((func, self.callees(func).iter(), open.len()));
                    open.push(func);
                    continue;
                }
                None => {
                    let Some((func, _, lowest)) = path.pop() else { return components };
                    if lowest == places[&func] {
                        let component: Vec<Func> = open.drain(lowest..).rev().collect();
                        places.extend(component.iter().map(|&func| (func, DONE)));
                        components.push(component);
                    }
                    lowest
                }
            };
            if let Some((_, _, lowest)) = path.last_mut() {
                *lowest = reached.min(*lowest);
            }
        }
    }

    /// Whether the functions of one of the [components](CallGraph::components) lead to themselves.
    pub fn is_cycle(&self, component: &[Func]) -> bool {
        match component {
            [func] => self.callees(*func).contains(func),
            funcs => !funcs.is_empty(),
        }
    }
}

impl Module {
    /// The function of this module that `op` runs, if it is a plain call.
    pub fn plain_callee(&self, ir: &Body, op: impl Into<Op>) -> Option<Func> {
        self.lookup(ir.call_site(op)?.callee()?.root())
    }

    /// The functions that the attributes of `op` name, with repeats.
    pub fn named_funcs(&self, ir: &Body, op: impl Into<Op>) -> SmallVec<[Func; 2]> {
        let mut funcs = SmallVec::new();
        let mut add = |symbol: &SymbolRef| funcs.extend(self.lookup(symbol.root()));
        ir.attrs(op).for_each_symbol(&mut add);
        funcs
    }

    /// The functions that any attribute in `ir` names, each once, in the order of the text.
    pub fn referenced_funcs(&self, ir: &Body) -> IndexSet<Func> {
        let ops = [ir.root()].into_iter().chain(ir.symbol_users());
        ops.flat_map(|op| self.named_funcs(ir, op)).collect()
    }

    /// `roots` and all the functions that they name, directly or not, nearest first. Unlike a
    /// [`CallGraph`], it looks at no other function.
    pub fn reachable_funcs(&self, roots: impl IntoIterator<Item = Func>) -> IndexSet<Func> {
        let (mut funcs, mut next) = (IndexSet::from_iter(roots), 0);
        while let Some(&func) = funcs.get_index(next) {
            funcs.extend(self.referenced_funcs(&self[func]));
            next += 1;
        }
        funcs
    }
}
