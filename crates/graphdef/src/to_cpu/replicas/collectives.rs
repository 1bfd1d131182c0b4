//! Turns the ops that exchange data between replicas into ordinary ones on all the copies.

use super::copier::Copier;
use crate::legacy::proto::Node;
use crate::to_cpu::node::{identity, op};
use atoll_ir_core::prelude::*;

pub(super) fn is_collective(node: &Node<'_>) -> bool {
    matches!(
        &*node.op,
        "CrossReplicaSum"
            | "XlaAllReduce"
            | "XlaReduceScatter"
            | "AllToAll"
            | "CollectivePermute"
            | "CollectiveReduceV2"
            | "CollectiveGatherV2"
            | "CollectiveAllToAllV2"
            | "CollectiveReduceScatterV2"
    )
}

impl<'a> Copier<'_, 'a> {
    /// Adds what takes the place of the `copies` of `node`.
    pub fn exchange(&mut self, node: &Node<'a>, copies: &[Node<'a>]) -> Result {
        if !is_collective(node) || node.op.ends_with("V2") {
            return Err(node.error("exchanges data between replicas in a way that has no CPU form").help("use `cross_replica_sum`, `all_to_all` or `collective_permute`, in plain calls, branches and loops"));
        }
        let ([_, table, ..], ty) = (node.data(), node.ty("T")?) else {
            return Err(node.error("needs a tensor, and a table of replicas"));
        };
        let inputs = Vec::from_iter(copies.iter().map(|copy| copy.data()[0].to_string()));
        self.net.begin(&copies[0]);
        let outputs = match self.table(node, table, copies.len())? {
            Some(pairs) if node.op == "CollectivePermute" => {
                self.permute(node, &inputs, ty, &pairs)?
            }
            Some(groups) => self.within_groups(node, &inputs, ty, groups)?,
            None if node.op == "CrossReplicaSum" => {
                self.sums_by_tensor(&inputs, ty, &copies[0].data()[1])
            }
            None => return Err(node.error("needs a constant table of replicas")),
        };
        for (copy, output) in copies.iter().zip(outputs) {
            self.net.begin(copy);
            self.net.finish(identity(&output, ty));
        }
        Ok(())
    }

    fn constant(&self, edge: &str) -> Option<Dense> {
        let source = |edge: &str| Some(&self.function.nodes[self.edges.source(edge)?]);
        let mut chain = std::iter::successors(source(edge), |node| {
            source(
                node.data()
                    .first()
                    .filter(|_| ["Identity", "Enter", "Switch"].contains(&&*node.op))?,
            )
        })
        .take(self.function.nodes.len());
        chain.find(|node| node.op == "Const")?.attr("value")?.as_dense().cloned()
    }

    /// The rows of replicas in `edge`, if that is constant.
    fn table(&self, node: &Node<'_>, edge: &str, count: usize) -> Result<Option<Vec<Vec<usize>>>> {
        let Some(table) = self.constant(edge) else { return Ok(None) };
        let replicas = Some(&table).filter(|table| table.len() <= 2 * count).and_then(|table| {
            table
                .to_ints()?
                .into_iter()
                .map(|replica| usize::try_from(replica).ok().filter(|&replica| replica < count))
                .collect::<Option<Vec<_>>>()
        });
        let replicas = replicas.ok_or_else(|| {
            node.error(format_args!("lists other replicas than the {count} that there are"))
        })?;
        let width = table.shape().last().map_or(1, |&width| width.max(1) as usize);
        Ok(Some(replicas.chunks(width).map(<[_]>::to_vec).collect()))
    }

    fn permute(
        &mut self,
        node: &Node<'_>,
        inputs: &[String],
        ty: Type,
        pairs: &[Vec<usize>],
    ) -> Result<Vec<String>> {
        let mut outputs = vec![None; inputs.len()];
        for pair in pairs {
            let &[from, to] = &pair[..] else { return Err(node.error("needs pairs of replicas")) };
            outputs[to] = Some(inputs[from].clone());
        }
        let or_zeros = |(output, input): (Option<String>, _)| {
            output.unwrap_or_else(|| self.net.add(op("ZerosLike", [input]).with("T", ty)))
        };
        Ok(outputs.into_iter().zip(inputs).map(or_zeros).collect())
    }

    fn within_groups(
        &mut self,
        node: &Node<'_>,
        inputs: &[String],
        ty: Type,
        mut groups: Vec<Vec<usize>>,
    ) -> Result<Vec<String>> {
        if groups.is_empty() {
            groups.push((0..inputs.len()).collect());
        }
        let mut outputs = vec![None; inputs.len()];
        for group in groups {
            let inputs = Vec::from_iter(group.iter().map(|&replica| inputs[replica].clone()));
            for (replica, output) in group.into_iter().zip(self.within_group(node, &inputs, ty)?) {
                outputs[replica] = Some(output);
            }
        }
        let outputs = outputs.into_iter().enumerate();
        outputs
            .map(|(replica, output)| {
                output.ok_or_else(|| node.error(format_args!("puts replica {replica} in no group")))
            })
            .collect()
    }

    fn within_group(
        &mut self,
        node: &Node<'_>,
        inputs: &[String],
        ty: Type,
    ) -> Result<Vec<String>> {
        let count = inputs.len();
        Ok(match &*node.op {
            "AllToAll" => {
                let (split, concat) = (node.int("split_dimension")?, node.int("concat_dimension")?);
                let parts = Vec::from_iter(
                    inputs.iter().map(|input| self.net.split(input, ty, split, count)),
                );
                let received =
                    |index: usize| Vec::from_iter(parts.iter().map(|parts| parts[index].clone()));
                (0..count).map(|index| self.net.concat(&received(index), ty, concat)).collect()
            }
            "XlaReduceScatter" => {
                let axis =
                    self.constant(node.operands::<3>()?[2]).and_then(|axis| axis.splat_int());
                let axis = axis.ok_or_else(|| node.error("needs a constant axis"))?;
                let whole = self.reduce(node, inputs, ty)?;
                self.net.split(&whole, ty, axis, count)
            }
            _ => vec![self.reduce(node, inputs, ty)?; count],
        })
    }

    fn reduce(&mut self, node: &Node<'_>, inputs: &[String], ty: Type) -> Result<String> {
        let kind = node.text("reduce_op");
        let kind = match kind.as_deref().unwrap_or("Add") {
            "Add" => {
                return Ok(self
                    .net
                    .add(op("AddN", inputs).with("T", ty).with("N", inputs.len() as i64)));
            }
            "Mean" => "Mean",
            "Mul" => "Prod",
            "Min" => "Min",
            "Max" => "Max",
            other => {
                return Err(node.error(format_args!("reduces with `{other}`, which is unknown")));
            }
        };
        let all = self.stack(inputs, ty);
        Ok(self.reduce_axis(kind, &all, ty, 0))
    }

    /// The sum for each replica, where the groups are known only when the graph runs.
    fn sums_by_tensor(&mut self, inputs: &[String], ty: Type, groups: &str) -> Vec<String> {
        let (all, zero) = (self.stack(inputs, ty), self.net.int(0));
        let sum = |replica| {
            let replica = self.net.int(replica as i64);
            let is_it = self.net.add(op("Equal", [groups, &replica]).with("T", Type::I32));
            let is_it =
                self.net.add(op("Cast", [is_it]).with("SrcT", Type::I1).with("DstT", Type::I32));
            let has_it = self.reduce_axis("Max", &is_it, Type::I32, 1);
            let row = self.net.add(
                op("ArgMax", [&has_it, &zero]).with("T", Type::I32).with("output_type", Type::I32),
            );
            let group = self.net.gather(groups, Type::I32, &row, &zero);
            let terms = self.net.gather(&all, ty, &group, &zero);
            self.reduce_axis("Sum", &terms, ty, 0)
        };
        (0..inputs.len()).map(sum).collect()
    }

    fn stack(&mut self, inputs: &[String], ty: Type) -> String {
        self.net.add(op("Pack", inputs).with("T", ty).with("N", inputs.len() as i64))
    }

    fn reduce_axis(&mut self, kind: &'static str, input: &str, ty: Type, axis: i64) -> String {
        let axis = self.net.int(axis);
        self.net.add(op(kind, [input, &axis]).with("T", ty).with("Tidx", Type::I32))
    }
}
