//! Orders the nodes, and gathers those of each branch and loop into the bodies of functions.
//!
//! It works backwards from the fetch. In each scope it takes every node whose users all have their
//! place, and only then opens a construct and does the same inside. One conditional can so become
//! several ops, as it must when its gradient reads both its branches and, through the loss, its
//! result. Each node lands in the last of them that can have it.

use super::nodes::{Nodes, Role, unstructured};
use super::scopes::Scopes;
use super::tree::{ROOT, Scope};
use crate::prelude::*;
use std::collections::BinaryHeap;
use std::mem::take;
use std::ops::Range;

pub(super) struct Schedule {
    /// The graph itself is first, and each body comes before those inside it.
    pub(super) bodies: Vec<PlannedBody>,
    pub(super) calls: Vec<Call>,
    /// The body of each node, unless it is dropped.
    pub(super) body_of: Vec<Option<usize>>,
}

/// What will be the graph of one function.
pub(super) struct PlannedBody {
    /// What runs it. The outermost has none.
    pub(super) call: Option<usize>,
    /// Last step first.
    pub(super) steps: Vec<Step>,
    pub(super) depth: usize,
    /// The numbers of this body and of those inside it.
    pub(super) subtree: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Node(usize),
    Call(usize),
}

/// What will be one `If`, `Case` or `While`.
pub(super) struct Call {
    pub(super) construct: usize,
    pub(super) parent: usize,
    /// One for each output of a `Switch`. A loop has its body, and then its condition.
    pub(super) bodies: Vec<usize>,
    /// The `Merge` or `Exit` nodes that take its results.
    pub(super) ends: Vec<usize>,
    /// The `LoopCond` of a loop, and its variables.
    pub(super) condition: Option<usize>,
    pub(super) variables: Vec<usize>,
}

/// The place of a loop's condition in [`Call::bodies`].
pub(super) const CONDITION: usize = 1;

/// What is left to do for a construct.
#[derive(Default)]
struct Progress {
    ready_ends: Vec<usize>,
    /// How many `Exit` nodes still have users with no place. A loop cannot be split.
    blocked_exits: usize,
    condition: Option<usize>,
    variables: Vec<usize>,
    is_open: bool,
    /// Its priority in the queue of the scope around it.
    queued: Option<usize>,
    /// The branches that have work.
    active: IndexSet<usize>,
}

/// What can be placed next in a scope.
#[derive(Default)]
struct Queue {
    /// The highest number first, which keeps the order of the graph.
    nodes: BinaryHeap<usize>,
    /// The construct that is furthest from the inputs first, which splits the fewest.
    constructs: BinaryHeap<(usize, usize)>,
}

struct Scheduler<'a> {
    ir: &'a Body,
    nodes: &'a Nodes,
    scopes: &'a Scopes,
    /// For each node, how many of its uses have no place yet.
    waiting: Vec<usize>,
    progress: Vec<Progress>,
    queues: HashMap<Scope, Queue>,
    schedule: Schedule,
}

impl Schedule {
    pub(super) fn of(ir: &Body, nodes: &Nodes, scopes: &Scopes) -> Result<Schedule> {
        let schedule =
            Schedule { bodies: Vec::new(), calls: Vec::new(), body_of: vec![None; nodes.len()] };
        let mut scheduler = Scheduler {
            ir,
            nodes,
            scopes,
            waiting: vec![0; nodes.len()],
            progress: (0..scopes.tree.len()).map(|_| Progress::default()).collect(),
            queues: HashMap::default(),
            schedule,
        };
        let live = scheduler.find_live()?;
        scheduler.start(&live);
        scheduler.run();
        match live.iter().rev().find(|&&node| scheduler.schedule.body_of[node].is_none()) {
            Some(&node) => {
                Err(unstructured(ir, nodes[node].op, "is both before and after the end of a loop"))
            }
            None => Ok(scheduler.schedule),
        }
    }
}

impl Scheduler<'_> {
    /// The nodes outside all constructs and what those need, in order. Notes the parts of each loop.
    fn find_live(&mut self) -> Result<Vec<usize>> {
        let (ir, nodes, scopes) = (self.ir, self.nodes, self.scopes);
        let mut worklist = Vec::new();
        for node in 0..nodes.len() {
            let (role, scope) = (nodes[node].role, scopes.of_node[node]);
            if role == Role::LoopCond
                && self.progress[scope.construct].condition.replace(node).is_some()
            {
                return Err(unstructured(ir, nodes[node].op, "is the second of its loop"));
            }
            if scope == ROOT && !matches!(role, Role::Switch | Role::Enter | Role::EnterConstant) {
                worklist.push(node);
            }
        }
        let mut is_live = vec![false; nodes.len()];
        while let Some(node) = worklist.pop() {
            if std::mem::replace(&mut is_live[node], true) {
                continue;
            }
            worklist.extend(nodes.sources(ir, node));
            match (nodes[node].role, scopes.construct_of[node]) {
                (Role::LoopVariable { next }, _) => {
                    if scopes.of_node[next] != scopes.of_node[node] {
                        return Err(unstructured(ir, nodes[node].op, "joins values of two loops"));
                    }
                    worklist.push(next);
                }
                (Role::Enter | Role::EnterConstant, Some(construct)) => {
                    let missing =
                        || unstructured(ir, nodes[node].op, "enters a loop with no `LoopCond`");
                    worklist.push(self.progress[construct].condition.ok_or_else(missing)?);
                }
                _ => {}
            }
        }
        Ok((0..nodes.len()).filter(|&node| is_live[node]).collect())
    }

    fn start(&mut self, live: &[usize]) {
        for &node in live {
            for source in self.nodes.sources(self.ir, node) {
                self.waiting[source] += 1;
            }
            let inside = self.scopes.of_node[node].construct;
            match (self.nodes[node].role, self.scopes.construct_of[node]) {
                (Role::Exit, Some(construct)) => self.progress[construct].blocked_exits += 1,
                (Role::LoopVariable { .. }, _) => self.progress[inside].variables.push(node),
                // It is held back until the body is done, and with it all that it needs.
                (Role::LoopCond, _) => self.waiting[node] += 1,
                _ => {}
            }
        }
        self.progress[ROOT.construct].is_open = true;
        for &node in live {
            if self.waiting[node] == 0 {
                self.make_ready(node);
            }
        }
    }

    fn run(&mut self) {
        let mut open = vec![(self.add_body(None), ROOT)];
        while let Some(&(body, scope)) = open.last() {
            let queue = self.queues.entry(scope).or_default();
            if let Some(node) = queue.nodes.pop() {
                self.place(node, body);
            } else if let Some((priority, construct)) = queue.constructs.pop() {
                if self.progress[construct].queued == Some(priority) {
                    let call = self.open(construct, body);
                    open.extend(self.next_body(call));
                }
            } else {
                open.pop();
                self.progress[scope.construct].active.swap_remove(&scope.branch);
                self.schedule.bodies[body].subtree.end = self.schedule.bodies.len();
                if let Some(call) = self.schedule.bodies[body].call {
                    open.extend(self.next_body(call));
                }
            }
        }
    }

    fn place(&mut self, node: usize, body: usize) {
        self.schedule.bodies[body].steps.push(Step::Node(node));
        self.schedule.body_of[node] = Some(body);
        let (ir, nodes) = (self.ir, self.nodes);
        for source in nodes.sources(ir, node) {
            self.release(source);
        }
    }

    fn release(&mut self, node: usize) {
        self.waiting[node] -= 1;
        if self.waiting[node] == 0 {
            self.make_ready(node);
        }
    }

    fn make_ready(&mut self, node: usize) {
        let (role, level) = (self.nodes[node].role, self.scopes.level[node]);
        if let (Role::Merge | Role::Exit, Some(construct)) = (role, self.scopes.construct_of[node])
        {
            self.progress[construct].ready_ends.push(node);
            self.progress[construct].blocked_exits -= usize::from(role == Role::Exit);
            self.enqueue(construct, level);
        } else {
            let scope = self.scopes.of_node[node];
            self.queues.entry(scope).or_default().nodes.push(node);
            self.progress[scope.construct].active.insert(scope.branch);
            self.enqueue(scope.construct, level);
        }
    }

    /// Tells the scopes around `construct`, up to one that is open, that it has work.
    fn enqueue(&mut self, mut construct: usize, priority: usize) {
        loop {
            let progress = &mut self.progress[construct];
            if progress.is_open || progress.blocked_exits > 0 || progress.queued >= Some(priority) {
                return;
            }
            progress.queued = Some(priority);
            let parent = self.scopes.tree[construct].parent;
            self.queues.entry(parent).or_default().constructs.push((priority, construct));
            self.progress[parent.construct].active.insert(parent.branch);
            construct = parent.construct;
        }
    }

    /// Adds a call of `construct` to `parent`, before those of its ends that are ready.
    fn open(&mut self, construct: usize, parent: usize) -> usize {
        let progress = &mut self.progress[construct];
        (progress.is_open, progress.queued) = (true, None);
        let (mut ends, variables) = (take(&mut progress.ready_ends), take(&mut progress.variables));
        let (condition, call) = (progress.condition, self.schedule.calls.len());
        ends.sort_unstable();
        for &end in ends.iter().rev() {
            self.place(end, parent);
        }
        self.schedule.bodies[parent].steps.push(Step::Call(call));
        let bodies = Vec::new();
        self.schedule.calls.push(Call { construct, parent, bodies, ends, condition, variables });
        call
    }

    /// Starts the next body of `call`, or closes its construct if there is none.
    fn next_body(&mut self, call: usize) -> Option<(usize, Scope)> {
        let Call { construct, condition, ref bodies, .. } = self.schedule.calls[call];
        let (index, predicate) = (bodies.len(), self.scopes.tree[construct].predicate);
        if index == predicate.map_or(CONDITION + 1, |predicate| predicate.branches) {
            let progress = &mut self.progress[construct];
            progress.is_open = false;
            if predicate.is_none() {
                // Whatever of a loop is left now is reported.
                progress.blocked_exits = usize::MAX;
            } else if !progress.ready_ends.is_empty() || !progress.active.is_empty() {
                self.enqueue(construct, 0);
            }
            return None;
        }
        if let (CONDITION, Some(condition)) = (index, condition) {
            self.release(condition);
        }
        let body = self.add_body(Some(call));
        self.schedule.calls[call].bodies.push(body);
        Some((body, Scope { construct, branch: if predicate.is_some() { index } else { 0 } }))
    }

    fn add_body(&mut self, call: Option<usize>) -> usize {
        let Schedule { bodies, calls, .. } = &mut self.schedule;
        let (number, depth) =
            (bodies.len(), call.map_or(0, |it| bodies[calls[it].parent].depth + 1));
        bodies.push(PlannedBody { call, steps: Vec::new(), depth, subtree: number..number });
        number
    }
}
