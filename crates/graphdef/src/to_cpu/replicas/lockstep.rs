//! Lets replicas take their own paths around the ops with which they exchange data.
//!
//! A branch needs nothing: a replica's tensors are dead on the side that it does not take. A loop
//! with an exchange is shared by all replicas, and runs until the last is done. One that is done
//! is masked, and its variables only go round:
//!
//! ```text
//! LoopCond(any replica goes on)     next = Merge(body(x) if it goes on, else x)
//! ```
//!
//! Each exchange checks that all of a group have come to it, or none. Otherwise its result would be
//! dead, and a session would skip in silence all that follows.

use super::clusters::Clusters;
use super::masks::Masks;
use super::needs::{Needs, is_collective};
use super::paths::{Paths, ScopeId, Test, entry_of_loop};
use super::tables::Table;
use crate::graph::builder::{Builder, constant, identity, merge};
use crate::graph::frames::{Frames, enter_like, is_exit};
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Graph, Node, NodeId, Output, Users, closure};
use atoll_ir_core::prelude::*;
use std::mem::take;

/// The nodes that make up a loop.
#[derive(Default)]
struct Loop {
    /// The `Merge` and the `Enter` of each variable.
    variables: Vec<(NodeId, NodeId)>,
    exits: Vec<NodeId>,
}

/// Returns the nodes whose one input is to become that of every replica.
pub(super) fn prepare(
    program: &Program,
    needs: &Needs,
    function: FunctionId,
    graph: &mut Graph,
    clusters: &mut Clusters,
) -> Result<Vec<NodeId>> {
    let members = Vec::from_iter(clusters.all.iter().flat_map(|it| &it.nodes).copied());
    let exchanges = Vec::from_iter(members.iter().copied().filter(|&id| is_collective(&graph[id])));
    if exchanges.is_empty() || !members.iter().any(|&id| graph[id].op == "Switch") {
        return Ok(Vec::new());
    }
    let (frames, users) = (Frames::of(graph)?, graph.users());
    let (mut loops, mut conditions) = (HashMap::<NodeId, Loop>::new(), HashMap::new());
    for &id in &members {
        let Some(frame) = frames.innermost(id) else { continue };
        if graph[id].op == "LoopCond" {
            conditions.insert(frame, id);
        } else if is_exit(&graph[id]) {
            loops.entry(frame).or_default().exits.push(id);
        } else if let Some(enter) = entry_of_loop(graph, id) {
            loops.entry(frame).or_default().variables.push((id, enter));
        }
    }
    let innermost = exchanges.iter().filter_map(|&id| frames.innermost(id));
    let shared = closure(innermost, |frame| frames.around(Some(frame)).nth(1));

    let paths = Paths::of(program, graph, clusters, &frames, &conditions)?;
    let mut masks = Masks { graph, clusters, paths, flags: HashMap::new(), gathers: Vec::new() };
    for frame in frames.outer_first().filter(|frame| shared.contains(frame)) {
        let (Some(&condition), Some(scope)) = (conditions.get(&frame), masks.paths.of_loop(frame))
        else {
            continue;
        };
        share_loop(
            &mut masks,
            &users,
            &loops.remove(&frame).unwrap_or_default(),
            condition,
            scope,
        )?;
    }
    for id in exchanges {
        if let Some(exchange) = needs.exchange(function, id) {
            guard_exchange(&mut masks, id, &exchange.table)?;
        }
    }
    Ok(masks.gathers)
}

/// Gives all replicas one `LoopCond`. The old one, `condition`, stays as that of each.
fn share_loop(
    masks: &mut Masks<'_>,
    users: &Users,
    parts: &Loop,
    condition: NodeId,
    scope: ScopeId,
) -> Result {
    let switches = Vec::from_iter(
        users.of(condition).iter().filter(|edge| edge.slot == Some(1)).map(|edge| edge.user),
    );
    let merges: HashSet<NodeId> = parts.variables.iter().map(|&(merge, _)| merge).collect();
    let is_trip = |&id: &NodeId| {
        masks.graph[id].op == "Switch" && merges.contains(&masks.graph[id].inputs[0].node)
    };
    let (Some(&(_, enter)), true) = (parts.variables.first(), switches.iter().all(is_trip)) else {
        return Err(
            masks.graph[condition].error("has a loop that `tf.while_loop` cannot have built")
        );
    };
    let own = identity(masks.graph[condition].first_input()?, Type::I1);
    Builder::new(masks.graph, condition).replace(condition, own);

    let entered = masks.reached(enter, masks.paths[scope].outer);
    let is_active = masks.paths[scope].varies.then(|| start_flag(masks, enter, entered));
    masks.flags.extend(is_active.map(|flag| (scope, flag)));
    let body = masks.paths.enter(
        Some(scope),
        Test::Branch { predicate: condition.into(), port: 1 },
        condition,
    );
    let goes_on = masks.reached(condition, Some(body)).unwrap_or(condition.into());
    let all = masks.gather(condition, "Pack", goes_on, Type::I1);
    let b = &mut Builder::new(masks.graph, all.node);
    let any = b.logical("Any", all, 0);
    let any = b.add(Node::new("LoopCond", [any]));
    for &id in &switches {
        masks.graph[id].inputs[1] = any;
    }
    let Some(is_active) = is_active else { return Ok(()) };

    let [_, next] = masks.switch(condition, goes_on, any, Type::I1);
    let next = masks.add(condition, "next", Node::new("NextIteration", [next]).with("T", Type::I1));
    masks.graph[is_active.node].inputs[1] = next;
    mask_variables(masks, users, parts, [is_active, goes_on, any])?;
    match entered {
        Some(entered) => enter_apart(masks, parts, entered),
        None => Ok(()),
    }
}

/// A new variable of the loop of `enter`, which starts as `entered` or true. Its next value is
/// still to be set.
fn start_flag(masks: &mut Masks<'_>, enter: NodeId, entered: Option<Output>) -> Output {
    let first =
        entered.unwrap_or_else(|| masks.add(enter, "true", constant(Dense::scalar(Type::I1, 1))));
    let first = enter_like(&masks.graph[enter], first, Type::I1);
    let first = masks.add(enter, "is_entered", first);
    masks.add(enter, "is_active", merge(&[first, first], Type::I1))
}

/// Runs the condition only in a replica that `is_active`, and the body only in one that `goes_on`.
fn mask_variables(
    masks: &mut Masks<'_>,
    users: &Users,
    parts: &Loop,
    [is_active, goes_on, any]: [Output; 3],
) -> Result {
    let mut bypasses = Vec::new();
    for &(variable, _) in &parts.variables {
        let ty = masks.graph[variable].ty("T")?;
        let [_, tested] = masks.switch(variable, variable.into(), is_active, ty);
        let tested = masks.add(variable, "tested", identity(tested, ty));
        let [_, trip] = masks.switch(variable, variable.into(), any, ty);
        let [bypass, own] = masks.switch(variable, trip, goes_on, ty);
        bypasses.push((variable, bypass, ty));
        for user in IndexSet::from_iter(users.of(variable).iter().map(|edge| edge.user)) {
            if masks.graph[user].inputs.get(1) != Some(&any) {
                redirect(&mut masks.graph[user], variable.into(), tested);
                continue;
            }
            for edge in users.of(user) {
                redirect(&mut masks.graph[edge.user], user.output(1), own);
            }
        }
    }
    for (variable, bypass, ty) in bypasses {
        let mut edges = masks.graph.edges_into(variable);
        let back = edges.find(|&edge| masks.graph.is_back_edge(edge));
        drop(edges);
        let Some(next) = back.map(|edge| edge.source) else { continue };
        let value = take_input(masks, next, ty)?;
        let [_, value] = masks.switch(next, value, goes_on, ty);
        masks.graph[next].inputs[0] = masks.add(next, "or_unchanged", merge(&[value, bypass], ty));
    }
    Ok(())
}

/// Takes the replicas that have not `entered` through the loop too, with the values of one that has.
fn enter_apart(masks: &mut Masks<'_>, parts: &Loop, entered: Output) -> Result {
    for enter in IndexSet::from_iter(parts.variables.iter().map(|&(_, enter)| enter)) {
        let ty = masks.graph[enter].ty("T")?;
        let value = take_input(masks, enter, ty)?;
        masks.graph[enter].inputs[0] = masks.fill(enter, value, entered, ty);
    }
    for &exit in &parts.exits {
        let (node, ty) = (masks.graph[exit].clone(), masks.graph[exit].ty("T")?);
        let value = masks.add(exit, "of_all", node);
        let [_, value] = masks.switch(exit, value, entered, ty);
        masks.graph.replace(exit, identity(value, ty));
    }
    Ok(())
}

/// The input of `node`, after the nodes that it waited for and now does not.
fn take_input(masks: &mut Masks<'_>, node: NodeId, ty: Type) -> Result<Output> {
    let (input, controls) =
        (masks.graph[node].first_input()?, take(&mut masks.graph[node].controls));
    Ok(if controls.is_empty() {
        input
    } else {
        masks.add(node, "own", identity(input, ty).after(controls))
    })
}

fn redirect(user: &mut Node, old: Output, new: Output) {
    for input in user.inputs.iter_mut().filter(|input| **input == old) {
        *input = new;
    }
    if old.port == 0 {
        for source in user.controls.iter_mut().filter(|source| **source == old.node) {
            *source = new.node;
        }
    }
}

fn guard_exchange(masks: &mut Masks<'_>, id: NodeId, table: &Table) -> Result {
    let node = masks.graph[id].clone();
    let (Some(cluster), [input, computed, ..]) = (masks.clusters.of(id), &node.inputs[..]) else {
        return Ok(());
    };
    let Some(flag) = masks.reached(id, masks.paths.of_node(id)) else { return Ok(()) };
    let flags = masks.gather(id, "Pack", flag, Type::I1);
    let groups = match table.peers(masks.clusters.all[cluster].replicas) {
        Some(groups) => Builder::new(masks.graph, flags.node).constant(groups),
        None => {
            // Any replica may be a peer, so each needs a tensor to send.
            masks.graph[id].inputs[0] = masks.fill(id, *input, flag, node.ty("T")?);
            masks.graph[id].inputs[1] = masks.fill(id, *computed, flag, Type::I32);
            masks.graph[id].inputs[1]
        }
    };
    let b = &mut Builder::new(masks.graph, flags.node);
    let zero = b.int(0);
    let met = b.gather(flags, Type::I1, groups, zero);
    let is_whole = [b.logical("All", met, -1), b.logical("Any", met, -1)];
    let is_whole = b.add(Node::new("Equal", is_whole).with("T", Type::I1));
    let message = format!("replicas that exchange data at `{}` take different paths", node.name);
    let check = b.assert_all(is_whole, &message);
    let [_, is_here] = masks.switch(id, flag, flag, Type::I1);
    let is_here = masks.add(id, "pivot", identity(is_here, Type::I1));
    masks.graph[id].controls.extend([check, is_here.node]);
    Ok(())
}
