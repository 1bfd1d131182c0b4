//! Finds the branch or the loop in which each node runs: where all of its inputs are live.

use super::nodes::{Nodes, Role, unstructured};
use super::tree::{DEAD, Predicate, ROOT, Scope, Tree};
use crate::prelude::*;
use atoll_dialect_executor::{Enter, Island, SwitchN};

pub(super) struct Scopes {
    pub(super) tree: Tree,
    /// Where each node runs. A `Switch`, a `Merge`, an `Enter` and an `Exit` are outside their construct.
    pub(super) of_node: Vec<Scope>,
    /// The construct that a node opens or closes. A `Switch` or a `Merge` that leaves no choice has none.
    pub(super) construct_of: Vec<Option<usize>>,
    /// The branch of each input of a `Merge` that has a construct.
    pub(super) merged_branches: HashMap<usize, Vec<usize>>,
    /// The live output of a `Switch`, or the live input of a `Merge`, that has none.
    pub(super) taken: HashMap<usize, usize>,
    /// The `Switch` nodes whose predicate is the opposite of their construct's.
    pub(super) inverted: HashSet<usize>,
    /// How many conditionals and loops end on the longest path to each node.
    pub(super) level: Vec<usize>,
}

impl Scopes {
    /// Also takes from `nodes` the edges that are always dead, into the nodes that run without them.
    pub(super) fn of(ir: &Body, nodes: &mut Nodes) -> Result<Scopes> {
        let scopes = Scopes {
            tree: Tree::new(),
            of_node: vec![ROOT; nodes.len()],
            construct_of: vec![None; nodes.len()],
            merged_branches: HashMap::default(),
            taken: HashMap::default(),
            inverted: HashSet::default(),
            level: vec![0; nodes.len()],
        };
        let originals = originals(ir, nodes);
        let choices = real_choices(ir, nodes, &originals);
        let mut finder = Finder { ir, nodes, originals, choices, scopes };
        finder.visit_all()?;

        let mut scopes = finder.scopes;
        scopes.tree.settle();
        for node in 0..nodes.len() {
            scopes.of_node[node] = scopes.tree.find(scopes.of_node[node]);
            if let Some(construct) = &mut scopes.construct_of[node] {
                *construct = scopes.tree.find(Scope { construct: *construct, branch: 0 }).construct;
            }
            let edges = &mut nodes[node];
            edges.controls.retain(|source| scopes.of_node[*source] != DEAD);
            if let (Role::Merge, Some(&input)) = (edges.role, scopes.taken.get(&node)) {
                edges.inputs = [edges.inputs[input]].into_iter().collect();
            }
        }
        Ok(scopes)
    }
}

struct Finder<'a> {
    ir: &'a Body,
    nodes: &'a Nodes,
    originals: HashMap<Value, Value>,
    choices: HashSet<Value>,
    scopes: Scopes,
}

impl Finder<'_> {
    /// Visits each node after its sources, and the inside of a loop after every `Enter` of it.
    fn visit_all(&mut self) -> Result {
        let (ir, nodes) = (self.ir, self.nodes);
        let (mut users, mut waiting) = (vec![Vec::new(); nodes.len()], vec![0; nodes.len()]);
        for (node, count) in waiting.iter_mut().enumerate() {
            for source in nodes.sources(ir, node) {
                users[source].push(node);
                *count += 1;
            }
        }
        let (frame_of, enters) = frames(ir, nodes);
        let mut missing = Vec::from_iter(enters.iter().map(Vec::len));
        let mut ready = Vec::from_iter((0..nodes.len()).rev().filter(|&node| waiting[node] == 0));
        while let Some(node) = ready.pop() {
            self.visit(node)?;
            let mut done = std::slice::from_ref(&node);
            if matches!(nodes[node].role, Role::Enter | Role::EnterConstant) {
                let frame = frame_of[node];
                missing[frame] -= 1;
                if missing[frame] > 0 {
                    continue;
                }
                done = &enters[frame];
                self.open_loop(done)?;
            }
            for &user in done.iter().flat_map(|&node| &users[node]) {
                waiting[user] -= 1;
                if waiting[user] == 0 {
                    ready.push(user);
                }
            }
        }
        match enters.iter().flatten().find(|&&enter| waiting[enter] > 0) {
            Some(&enter) => Err(self.error(enter, "waits for the loop that it enters")),
            None => Ok(()),
        }
    }

    fn visit(&mut self, node: usize) -> Result {
        let (ir, nodes) = (self.ir, self.nodes);
        let role = nodes[node].role;
        let level = nodes.sources(ir, node).map(|source| self.scopes.level[source]).max();
        self.scopes.level[node] =
            level.unwrap_or(0) + usize::from(matches!(role, Role::Merge | Role::Exit));
        self.scopes.of_node[node] = match role {
            Role::Merge => self.close_conditional(node)?,
            Role::Exit => {
                let inside = self.value_scope(nodes[node].inputs[0]);
                self.scopes.construct_of[node] = Some(inside.construct);
                self.scopes.tree.parent(inside)
            }
            Role::Trigger => {
                let inside = nodes[node].controls.iter().map(|&source| self.control_scope(source));
                let frames =
                    inside.filter(|&it| it != DEAD).map(|it| self.scopes.tree[it.construct].frame);
                Scope { construct: frames.max().unwrap_or(ROOT.construct), branch: 0 }
            }
            Role::Fetch => self.check_fetch(node)?,
            _ => self.join_sources(node)?,
        };
        let scope = self.scopes.of_node[node];
        let is_loop =
            scope != ROOT && scope != DEAD && self.scopes.tree[scope.construct].predicate.is_none();
        match role {
            Role::Switch => self.open_conditional(node),
            Role::LoopCond | Role::LoopSwitch | Role::NextIteration if !is_loop => {
                return Err(self.error(node, "must be in a loop, and in none of its conditionals"));
            }
            _ => {}
        }
        Ok(())
    }

    fn join_sources(&mut self, node: usize) -> Result<Scope> {
        let (nodes, mut joined) = (self.nodes, ROOT);
        for &input in &nodes[node].inputs {
            joined = self.join(node, joined, self.value_scope(input))?;
        }
        for &source in &nodes[node].controls {
            joined = self.join(node, joined, self.control_scope(source))?;
        }
        Ok(joined)
    }

    fn join(&mut self, node: usize, a: Scope, b: Scope) -> Result<Scope> {
        self.scopes.tree.join(a, b).ok_or_else(|| {
            self.error(node, "has inputs from branches or loops that never run together")
        })
    }

    fn open_conditional(&mut self, node: usize) {
        let (switch, scope) = (&self.nodes[node], self.scopes.of_node[node]);
        let value = original(&self.originals, switch.inputs[1]);
        if scope == DEAD {
            return;
        }
        let (value, is_inverted) = self.predicate_behind(value).unwrap_or((value, false));
        if is_inverted {
            self.scopes.inverted.insert(node);
        }
        // A gradient asks again for the predicates of the conditionals that it is in.
        let known = if self.choices.contains(&value) {
            self.scopes.tree.known_branch(scope, value)
        } else {
            constant_bool(self.ir, value).map(usize::from)
        };
        if let Some(branch) = known {
            self.scopes.taken.insert(node, branch ^ usize::from(is_inverted));
            return;
        }
        let predicate = Predicate { value, branches: self.ir.results(switch.op).len() - 1 };
        self.scopes.construct_of[node] = Some(self.scopes.tree.add(scope, Some(predicate), node));
    }

    /// A second gradient asks which input of a `Merge` was live. Returns the predicate that settled
    /// it, and whether `test` is its opposite.
    fn predicate_behind(&self, test: Value) -> Option<(Value, bool)> {
        let (ir, scopes) = (self.ir, &self.scopes);
        let equal = &self.nodes[self.nodes.producer(ir, test)?];
        let (&[index, number], true) =
            (&equal.inputs[..], ir.is(Island::op_of(ir, equal.op), Tf::Equal))
        else {
            return None;
        };
        let [index, number] = [index, number].map(|it| original(&self.originals, it));
        let merge = self.nodes.producer(ir, index)?;
        let predicate = scopes.tree[scopes.construct_of[merge]?].predicate?;
        let input = usize::try_from(constant_int(ir, number)?).ok()?;
        let branch = *scopes.merged_branches.get(&merge)?.get(input)?;
        let is_asked = ir.index_of(index) == 1 && ir.ty(predicate.value).element() == Type::I1;
        is_asked.then_some((predicate.value, branch == 0))
    }

    /// The scope around the conditional whose branches `node` joins.
    fn close_conditional(&mut self, node: usize) -> Result<Scope> {
        let inputs = self.nodes[node].inputs.iter().map(|&input| self.value_scope(input));
        let inputs = Vec::from_iter(inputs);
        let Some(first) = inputs.iter().position(|&scope| scope != DEAD) else { return Ok(DEAD) };
        let tree = &mut self.scopes.tree;
        let is_like_first = |&scope: &Scope| {
            scope == DEAD
                || tree.depth(scope) == tree.depth(inputs[first])
                    && tree.unify(scope, inputs[first])
        };
        if inputs.iter().all(is_like_first) {
            self.scopes.taken.insert(node, first);
            return Ok(inputs[first]);
        }
        let conditional = self.conditional_of(&inputs).or_else(|| self.half_conditional(&inputs));
        let Some((construct, branches)) = conditional else {
            return Err(self.error(node, "must join one value from each branch of one conditional"));
        };
        self.scopes.construct_of[node] = Some(construct);
        self.scopes.merged_branches.insert(node, branches);
        Ok(self.scopes.tree[construct].parent)
    }

    /// The conditional that has one of `scopes` in each branch, and the branch of each.
    fn conditional_of(&mut self, scopes: &[Scope]) -> Option<(usize, Vec<usize>)> {
        let tree = &mut self.scopes.tree;
        let divider = tree.divider(scopes[0], scopes[1])?;
        let predicate = divider.predicate?;
        let (mut parent, mut branches) = (ROOT, IndexSet::default());
        for &scope in scopes {
            let (branch, rest) = tree.without(scope, predicate)?;
            parent = tree.join(parent, rest)?;
            branches.insert(branch);
        }
        if branches.len() != predicate.branches || branches.len() != scopes.len() {
            return None;
        }
        let construct = tree.add(parent, Some(predicate), divider.node);
        for (&scope, &branch) in scopes.iter().zip(&branches) {
            let inside = Scope { construct, branch };
            if tree.depth(scope) == tree.depth(inside) {
                tree.unify(scope, inside);
            }
        }
        Some((construct, branches.into_iter().collect()))
    }

    /// The same for a value from a branch and one from around it, which stands for the other branch.
    /// The gradient of a loop copies constants out of their branches.
    fn half_conditional(&mut self, scopes: &[Scope]) -> Option<(usize, Vec<usize>)> {
        let (tree, &[a, b]) = (&mut self.scopes.tree, scopes) else { return None };
        let (inner, outer) = if tree.depth(a) > tree.depth(b) { (a, b) } else { (b, a) };
        if tree[inner.construct].predicate?.branches != 2 || tree.join(inner, outer)? != inner {
            return None;
        }
        let branch = |scope| if scope == inner { inner.branch } else { 1 - inner.branch };
        Some((inner.construct, vec![branch(a), branch(b)]))
    }

    fn open_loop(&mut self, enters: &[usize]) -> Result {
        let mut parent = ROOT;
        for &enter in enters {
            parent = self.join(enter, parent, self.scopes.of_node[enter])?;
        }
        let construct = self.scopes.tree.add(parent, None, enters[0]);
        for &enter in enters {
            self.scopes.construct_of[enter] = Some(construct);
        }
        Ok(())
    }

    fn check_fetch(&self, node: usize) -> Result<Scope> {
        for &input in &self.nodes[node].inputs {
            if self.value_scope(input) != ROOT
                && let Some(source) = self.nodes.producer(self.ir, input)
            {
                return Err(self.error(
                    source,
                    "is an output, but does not always have a value: it is in a branch or a loop",
                ));
            }
        }
        Ok(ROOT)
    }

    /// Where `value` is live.
    fn value_scope(&self, value: Value) -> Scope {
        let Some(source) = self.nodes.producer(self.ir, value) else { return ROOT };
        match (self.nodes[source].role, self.scopes.construct_of[source]) {
            (Role::Switch, Some(construct)) => {
                let is_inverted = self.scopes.inverted.contains(&source);
                Scope { construct, branch: self.ir.index_of(value) ^ usize::from(is_inverted) }
            }
            (Role::Switch, None)
                if self.scopes.taken.get(&source) != Some(&self.ir.index_of(value)) =>
            {
                DEAD
            }
            _ => self.control_scope(source),
        }
    }

    /// Where the control output of `source` is live.
    fn control_scope(&self, source: usize) -> Scope {
        match (self.nodes[source].role, self.scopes.construct_of[source]) {
            (Role::Enter | Role::EnterConstant, Some(construct)) => Scope { construct, branch: 0 },
            _ => self.scopes.of_node[source],
        }
    }

    fn error(&self, node: usize, problem: &str) -> Diagnostic {
        unstructured(self.ir, self.nodes[node].op, problem)
    }
}

/// The frame of each node's outputs, and the `Enter` nodes of each frame. A frame's name is unique
/// only within the frame around it.
fn frames(ir: &Body, nodes: &Nodes) -> (Vec<usize>, Vec<Vec<usize>>) {
    let (mut frame_of, mut parents, mut enters) = (Vec::new(), vec![0], vec![Vec::new()]);
    let mut named = HashMap::new();
    for node in 0..nodes.len() {
        let outer = nodes.sources(ir, node).map(|source| frame_of[source]).max().unwrap_or(0);
        frame_of.push(match nodes[node].role {
            Role::Enter | Role::EnterConstant => {
                let name = ir.bytes_attr(nodes[node].op, Enter::FRAME_NAME);
                let frame = *named.entry((outer, name)).or_insert(parents.len());
                if frame == parents.len() {
                    parents.push(outer);
                    enters.push(Vec::new());
                }
                enters[frame].push(node);
                frame
            }
            Role::Exit => parents[outer],
            _ => outer,
        });
    }
    (frame_of, enters)
}

/// For each boolean or integer that a node only passes on, the value that it started as.
fn originals(ir: &Body, nodes: &Nodes) -> HashMap<Value, Value> {
    let mut all = HashMap::default();
    for node in (0..nodes.len()).map(|node| &nodes[node]) {
        let forwards = match node.role {
            Role::Switch | Role::LoopSwitch | Role::EnterConstant => true,
            Role::Island => ir.is(Island::op_of(ir, node.op), Tf::Identity),
            _ => false,
        };
        if forwards
            && let Some(&input) = node.inputs.first()
            && [Type::I1, Type::I32].contains(&ir.ty(input).element())
        {
            for &result in ir.results(node.op) {
                all.insert(result, original(&all, input));
            }
        }
    }
    all
}

fn original(originals: &HashMap<Value, Value>, value: Value) -> Value {
    originals.get(&value).copied().unwrap_or(value)
}

/// The predicates that choose something. An optimizer that finds one constant removes the other
/// branch and the `Merge`, but leaves the `Switch`.
fn real_choices(ir: &Body, nodes: &Nodes, originals: &HashMap<Value, Value>) -> HashSet<Value> {
    let mut all = HashSet::default();
    for switch in (0..nodes.len()).map(|node| &nodes[node]).filter(|it| it.role == Role::Switch) {
        let predicate = original(originals, switch.inputs[1]);
        let is_settled = !ir.isa::<SwitchN>(switch.op)
            && constant_bool(ir, predicate)
                .is_some_and(|value| !ir.has_uses(ir.result(switch.op, usize::from(!value))));
        if !is_settled {
            all.insert(predicate);
        }
    }
    all
}

fn constant_bool(ir: &Body, value: Value) -> Option<bool> {
    constant_int(ir, value).map(|value| value != 0)
}

fn constant_int(ir: &Body, value: Value) -> Option<i64> {
    let island = ir.defined_by::<Island>(value)?;
    match ir.constant(*ir.operands(island.yield_op(ir)).get(ir.index_of(value))?)?.to_ints()?[..] {
        [only] => Some(only),
        _ => None,
    }
}
