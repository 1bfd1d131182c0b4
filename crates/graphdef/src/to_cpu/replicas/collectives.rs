//! Turns the ops that exchange data between replicas into ordinary ones on all the copies.

use super::needs::Exchange;
use super::tables::Table;
use crate::graph::builder::{Builder, cast, identity};
use crate::graph::{Graph, Node, NodeId, Output};
use atoll_ir_core::prelude::*;

/// Replaces the `copies` of one op, which are in the order of the replicas.
pub(super) fn lower(graph: &mut Graph, copies: &[NodeId], exchange: &Exchange) -> Result {
    let node = graph[copies[0]].clone();
    if node.op.ends_with("V2") {
        return Err(node
            .error("exchanges data between replicas in a way that has no CPU form")
            .help("use `cross_replica_sum`, `all_to_all` or `collective_permute`"));
    }
    if node.inputs.len() < 2 {
        return Err(node.error("needs a tensor, and a table of replicas"));
    }
    let inputs = Vec::from_iter(copies.iter().map(|&copy| graph[copy].inputs[0]));
    let op = Collective { node: &node, ty: node.ty("T")?, axis: exchange.axis, copies, inputs };
    let outputs = match &exchange.table {
        Table::Everyone => op.within(graph, &Vec::from_iter(0..copies.len()))?,
        Table::Groups { rows, row_of } => op.within_groups(graph, rows, row_of)?,
        Table::Senders(senders) => op.permute(graph, senders)?,
        Table::Computed if matches!(&*node.op, "CrossReplicaSum" | "XlaAllReduce") => {
            op.within_computed_groups(graph)?
        }
        Table::Computed => return Err(node.error("needs a constant table of replicas")),
        Table::Invalid => return Err(node.error("needs a table that lists each replica once")),
    };
    for (&copy, output) in copies.iter().zip(outputs) {
        // What the table waited for still runs first.
        let tables = graph[copy].inputs[1..].iter().map(|input| input.node);
        let awaited = tables.filter(|&table| !graph[table].controls.is_empty());
        let result = identity(output, op.ty).after(awaited);
        Builder::new(graph, copy).replace(copy, result);
    }
    Ok(())
}

struct Collective<'a> {
    node: &'a Node,
    ty: Type,
    axis: Option<i64>,
    copies: &'a [NodeId],
    /// What each copy sends.
    inputs: Vec<Output>,
}

impl Collective<'_> {
    fn existing(&self, replica: usize) -> Result<usize> {
        if replica >= self.copies.len() {
            return Err(self
                .node
                .error(format_args!("lists replica {replica}, which does not exist")));
        }
        Ok(replica)
    }

    /// A replica that nothing is sent to gets zeros.
    fn permute(&self, graph: &mut Graph, senders: &HashMap<usize, usize>) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for replica in 0..self.copies.len() {
            outputs.push(match senders.get(&replica) {
                Some(&sender) => self.inputs[self.existing(sender)?],
                None => {
                    let zeros = Node::new("ZerosLike", [self.inputs[replica]]).with("T", self.ty);
                    Builder::new(graph, self.copies[replica]).add(zeros)
                }
            });
        }
        Ok(outputs)
    }

    fn within_groups(
        &self,
        graph: &mut Graph,
        rows: &[Vec<usize>],
        row_of: &HashMap<usize, usize>,
    ) -> Result<Vec<Output>> {
        let mut outputs = vec![None; self.copies.len()];
        for replica in 0..self.copies.len() {
            if outputs[replica].is_some() {
                continue;
            }
            let Some(&row) = row_of.get(&replica) else {
                return Err(self.node.error(format_args!("puts replica {replica} in no group")));
            };
            let group: Vec<_> =
                rows[row].iter().map(|&id| self.existing(id)).collect::<Result<_>>()?;
            for (&replica, output) in group.iter().zip(self.within(graph, &group)?) {
                outputs[replica] = Some(output);
            }
        }
        Ok(outputs.into_iter().flatten().collect())
    }

    /// What each copy receives, in the `group` of these replicas.
    fn within(&self, graph: &mut Graph, group: &[usize]) -> Result<Vec<Output>> {
        let inputs = Vec::from_iter(group.iter().map(|&replica| self.inputs[replica]));
        let b = &mut Builder::new(graph, self.copies[group[0]]);
        if self.node.op == "AllToAll" {
            return self.all_to_all(b, &inputs);
        }
        let whole = match self.reduction()? {
            "Sum" => {
                let sum = Node::new("AddN", inputs.iter().copied()).with("T", self.ty);
                b.add(sum.with("N", inputs.len() as i64))
            }
            reduction => {
                let all = b.stack(&inputs, self.ty, 0);
                b.reduce(reduction, all, self.ty, 0)
            }
        };
        if self.node.op != "XlaReduceScatter" {
            return Ok(vec![whole; group.len()]);
        }
        let axis = self.axis.ok_or_else(|| self.node.error("needs a constant axis"))?;
        Ok(b.split(whole, self.ty, axis, group.len()))
    }

    /// One join and one split do the work of an edge between each two replicas.
    fn all_to_all(&self, b: &mut Builder<'_>, inputs: &[Output]) -> Result<Vec<Output>> {
        let axis = |key| self.node.expect(key, "an axis", |axis| u8::try_from(axis.as_int()?).ok());
        let (split, concat) =
            (i64::from(axis("split_dimension")?), i64::from(axis("concat_dimension")?));
        if split != concat {
            let all = b.concat(inputs, self.ty, concat);
            return Ok(b.split(all, self.ty, split, inputs.len()));
        }
        let (all, shape) = (b.stack(inputs, self.ty, split), b.shape(inputs[0], self.ty));
        let parts = b.split(all, self.ty, split + 1, inputs.len());
        Ok(parts.into_iter().map(|part| b.reshape(part, self.ty, shape)).collect())
    }

    /// Each replica looks up its row of the table, and reduces the tensors that the row lists.
    fn within_computed_groups(&self, graph: &mut Graph) -> Result<Vec<Output>> {
        let (reduction, table) = (self.reduction()?, self.node.inputs[1]);
        let b = &mut Builder::new(graph, self.copies[0]);
        let (all, zero) = (b.stack(&self.inputs, self.ty, 0), b.int(0));
        let mut outputs = Vec::new();
        for replica in 0..self.copies.len() {
            let replica = b.int(replica as i64);
            let is_replica = b.add(Node::new("Equal", [table, replica]).with("T", Type::I32));
            let is_replica = b.add(cast(is_replica, Type::I1, Type::I32));
            let has_replica = b.reduce("Max", is_replica, Type::I32, 1);
            let row = Node::new("ArgMax", [has_replica, zero]).with("T", Type::I32);
            let row = b.add(row.with("output_type", Type::I32));
            let group = b.gather(table, Type::I32, row, zero);
            let terms = b.gather(all, self.ty, group, zero);
            outputs.push(b.reduce(reduction, terms, self.ty, 0));
        }
        Ok(outputs)
    }

    /// The op that reduces an axis as this one reduces replicas.
    fn reduction(&self) -> Result<&'static str> {
        Ok(match self.node.text("reduce_op").as_deref().unwrap_or("Add") {
            "Add" => "Sum",
            "Mean" => "Mean",
            "Mul" => "Prod",
            "Min" => "Min",
            "Max" => "Max",
            other => {
                return Err(self
                    .node
                    .error(format_args!("reduces with `{other}`, which is unknown")));
            }
        })
    }
}
