//! `tf_executor.graph` and the `fetch` that ends it.

use crate::prelude::*;

op! {
    /// A set of nodes, each of which runs once its inputs are ready. Nodes that the fetch does not
    /// depend on need not run.
    pub struct Graph = "tf_executor.graph";
}

impl Graph {
    /// Adds a graph. `nodes` adds its nodes and returns what to fetch: data, then control edges.
    pub fn build<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        nodes: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let graph = b.op(Self::DEF, &[], &[], Dict::EMPTY);
        let block = b.add_body(graph, &[]);
        let fetched = nodes(&mut b.at_end(block));
        let fetch = Fetch::build(&mut b.at_end(block), fetched.as_ref());
        for ty in b.types(data_inputs(b, fetch)) {
            b.push_result(graph, ty);
        }
        Graph(graph)
    }

    /// The graph that is all of a function's body but for its `return`.
    pub fn of_function(ir: &Body) -> Option<Self> {
        let mut ops = ir.ops_without_terminator(ir.single_block()?);
        match (ops.next(), ops.next()) {
            (Some(only), None) => ir.cast(only),
            _ => None,
        }
    }

    /// The op that ends the graph.
    pub fn fetch(self, ir: &Body) -> Fetch {
        Fetch(ir.terminator(self))
    }

    /// The nodes but for the fetch, in order.
    pub fn nodes(self, ir: &Body) -> atoll_ir_core::Ops<'_> {
        ir.ops_without_terminator(ir.body(self))
    }

    /// [`Graph::nodes`] as a list that stays valid during edits.
    pub fn snapshot_nodes(self, ir: &Body) -> Vec<Op> {
        self.nodes(ir).collect()
    }
}

impl Hooks for Graph {
    const OPERANDS: Count = Count::NONE;
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::SINGLE_BLOCK);

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::transparent())
    }

    fn verify(self, ir: &Body) -> Result {
        let is_foreign =
            |&node: &Op| ir.def(node).dialect() != "tf_executor" || ir.isa::<Graph>(node);
        if let Some(node) = ir.ops(ir.body(self)).find(is_foreign) {
            return Err(ir
                .error(node, "cannot be a node of a graph")
                .help("put it inside a `tf_executor.island`"));
        }
        let end = ir.terminator(self);
        let fetch: Fetch = ir
            .cast(end)
            .ok_or_else(|| ir.error(end, "cannot end a graph; `tf_executor.fetch` does"))?;
        verify_node(ir, fetch, data_inputs(ir, fetch).len())?;
        ir.expect_types(
            fetch,
            "data operand",
            data_inputs(ir, fetch),
            &ir.result_types(self),
            "the graph's result list",
        )
    }

    /// A graph with no nodes, or with one island, orders nothing that a block would not.
    fn canonicalize(self, ir: &mut Body) -> bool {
        let mut nodes = self.nodes(ir);
        match (nodes.next(), nodes.next()) {
            (None, _) => {}
            // No other node has a region.
            (Some(island), None) if !ir.regions(island).is_empty() => {
                ir.move_body_before(island, self);
                ir.forward_results(island, ir.terminator(island));
            }
            _ => return false,
        }
        ir.forward_results(self, self.fetch(ir));
        ir.erase(self);
        true
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let region = p.region(&[])?;
        p.ensure_terminator(region, Fetch::DEF, &op.loc);
        let ir = p.ir();
        let fetch = if let [block] = ir.blocks(region) {
            ir.cast::<Fetch>(ir.block_terminator(*block))
        } else {
            None
        };
        let error = || {
            Diagnostic::error(
                op.loc.clone(),
                "a graph has one block, which ends in `tf_executor.fetch`",
            )
        };
        op.results = ir.types(data_inputs(ir, fetch.ok_or_else(error)?));
        op.regions.push(region);
        p.optional_dict().map(|attrs| op.attrs = attrs)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.region(ir.regions(self)[0]);
        p.attr_dict(self, &[]);
    }
}

op! {
    /// Ends a graph with its results, and then the control edges that must fire before it is done.
    pub struct Fetch = "tf_executor.fetch";
}

impl Fetch {
    /// Adds a fetch of `values`: data, then control edges.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Fetch(b.op(Self::DEF, values, &[], Dict::EMPTY))
    }
}

impl Hooks for Fetch {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::TERMINATOR);

    fn verify(self, ir: &Body) -> Result {
        ir.expect_parent::<Graph>(self).map(drop)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parse_terminator(p, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_terminator(ir, self.op(), p);
    }
}

/// Checks that `node` is in a graph, that only control edges follow its first `data` operands, and
/// that its last result, if it has any, is a control edge.
#[inline]
pub(crate) fn verify_node(ir: &Body, node: impl Into<Op>, data: usize) -> Result {
    let node = node.into();
    ir.expect_parent::<Graph>(node)?;
    if let Some((index, &operand)) =
        ir.operands(node).iter().enumerate().skip(data).find(|(_, v)| !is_control(ir, **v))
    {
        let ty = ir.ty(operand);
        return Err(
            ir.error(node, format_args!("takes a control edge as operand {index}, not a `{ty}`"))
        );
    }
    if !ir.results(node).is_empty() && control_output(ir, node).is_none() {
        return Err(ir.error(node, "needs a control edge as its last result"));
    }
    Ok(())
}
