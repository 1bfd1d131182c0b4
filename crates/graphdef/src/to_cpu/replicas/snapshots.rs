//! Lets each replica write a copy of a variable, as it does on a TPU.
//!
//! There a cluster reads its variables before it starts and writes them back when it ends, and
//! of a variable that the replicas share, only the first one's copy is kept. Copies of the nodes
//! alone would apply each update once for each replica.

use super::clusters::OUTPUT;
use super::copier::Copier;
use crate::legacy::proto::Node;
use crate::to_cpu::node::{assign, identity, no_op, port, read, source};
use crate::to_cpu::variables::Variables;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

impl<'n, 'a> Copier<'n, 'a> {
    pub fn snapshot_variables(&mut self, variables: &Variables) {
        let mut members = vec![Vec::new(); self.clusters.metadata.len()];
        for (index, cluster) in self.clusters.member_of.iter().enumerate() {
            cluster.inspect(|&cluster| members[cluster].push(index));
        }
        let nodes: &'n [Node<'a>] = &self.function.nodes;
        let mut written = Vec::new();
        for (cluster, members) in members.iter().enumerate() {
            let members = || members.iter().map(|&index| &nodes[index]);
            let usages = variables.usages(self.program, members());
            let inputs = members()
                .flat_map(Node::data)
                .filter(|edge| self.cluster_of(edge) != Some(cluster));
            let handles: IndexMap<_, _> = inputs
                .filter_map(|edge| {
                    let key = (source(edge), port(edge));
                    Some((
                        key,
                        (&**edge, usages.get(&key).filter(|usage| usage.is_written)?.element),
                    ))
                })
                .collect();
            if !handles.is_empty() {
                let name = self
                    .net
                    .fresh(&format!("{}/finish", nodes[self.clusters.metadata[cluster]].name));
                self.finishes.insert(cluster, name);
                written.push((cluster, Vec::from_iter(handles.into_values())));
            }
        }
        for (cluster, handles) in written {
            self.snapshot(cluster, &members[cluster], &handles, variables);
        }
    }

    fn snapshot(
        &mut self,
        cluster: usize,
        members: &[usize],
        handles: &[(&'n str, Type)],
        variables: &Variables,
    ) {
        let nodes = &self.function.nodes;
        let metadata = &nodes[self.clusters.metadata[cluster]];
        let count = self.copies[&*nodes[members[0]].name].len();
        let awaited = members.iter().flat_map(|&index| nodes[index].controls());
        let awaited = awaited
            .filter(|edge| self.cluster_of(edge) != Some(cluster))
            .flat_map(|edge| self.all_of(edge));
        let start = no_op(awaited.chain([metadata.name.to_string()]));
        let end = no_op(
            self.last_members(cluster, members, variables)
                .into_iter()
                .flat_map(|name| &self.copies[name]),
        );
        self.net.begin(&Node::new(metadata.name.clone(), ""));
        let (start, end) = (self.net.add_as("start", start), self.net.add_as("end", end));

        let mut stores = Vec::new();
        for &(edge, element) in handles {
            let homes = Vec::from_iter((0..count).map(|position| self.edge_in(edge, position)));
            let mut snapshots = Vec::new();
            for home in &homes {
                let value = self.net.add(read(home, element).after([&start]));
                let copy = self.net.add(self.net.temporary(element).after([&start]));
                let filled = self.net.add(assign(&copy, &value, element));
                snapshots.push(self.net.add(identity(&copy, types::resource(&[])).after([filled])));
            }
            // Handles that differ may still be one variable, so the first replica writes last.
            let mut last = end.clone();
            for position in
                (0..if self.copies.contains_key(source(edge)) { count } else { 1 }).rev()
            {
                let value = self.net.add(read(&snapshots[position], element).after([&last]));
                last = self.net.add(
                    assign(&homes[position], &value, element)
                        .after(snapshots.iter().filter(|_| last == end)),
                );
            }
            stores.push(last);
            self.snapshots.insert((cluster, source(edge), port(edge)), snapshots);
        }
        self.net.nodes.push(Node { name: self.finishes[&cluster].clone().into(), ..no_op(stores) });
    }

    /// The members that the cluster has ended with.
    fn last_members(
        &self,
        cluster: usize,
        members: &[usize],
        variables: &Variables,
    ) -> Vec<&'n str> {
        let nodes: &'n [Node<'a>] = &self.function.nodes;
        let returned: HashSet<&str> =
            self.function.control_returns.iter().map(|(_, name)| &**name).collect();
        // In V1 control flow a node may never run, or run in another frame.
        let all_run = members.iter().all(|&index| nodes[index].op != "Switch");
        let is_last = |index: usize| {
            let is_awaited = |&user: &usize| {
                let waits =
                    || nodes[user].controls().iter().any(|edge| source(edge) == nodes[index].name);
                self.clusters.member_of[user] != Some(cluster)
                    && (nodes[user].op == OUTPUT || waits())
            };
            returned.contains(&*nodes[index].name)
                || self.edges.users[index].iter().any(is_awaited)
                || all_run
                    && variables
                        .direct(self.program, &nodes[index])
                        .iter()
                        .any(|(_, usage)| usage.is_written)
        };
        members.iter().filter(|&&index| is_last(index)).map(|&index| &*nodes[index].name).collect()
    }
}
