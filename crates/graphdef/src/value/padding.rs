//! A limit on how far the constants of one graph may grow by repeating their last values.

use super::problem::{Converted, Problem};
use super::read::MAX_FUNCTION_DEPTH;
use super::tensor::{self, MAX_PADDING};
use atoll_ir_core::collections::HashSet;
use atoll_proto::attr_value::Value;
use atoll_proto::{AttrValue, Attrs, GraphDef};

/// Padding up to this many bytes takes less time than to work out that of the whole graph.
const MAX_UNCHECKED: usize = 1 << 24;

/// Refuses a graph that is past the limit before much of its padding is done.
pub(crate) struct PaddingBudget<'g> {
    graph: &'g GraphDef,
    /// What may be padded before the whole graph is checked. `None` once it has been.
    unchecked: Option<usize>,
}

impl<'g> PaddingBudget<'g> {
    pub(crate) fn new(graph: &'g GraphDef) -> Self {
        PaddingBudget { graph, unchecked: Some(MAX_UNCHECKED) }
    }

    /// Accounts for a value of the graph that is about to be converted.
    pub(crate) fn charge(&mut self, value: &AttrValue) -> Converted {
        let Some(left) = self.unchecked else { return Ok(()) };
        self.unchecked = left.checked_sub(of_value(value, 0));
        if self.unchecked.is_some() {
            return Ok(());
        }
        match of_graph(self.graph) {
            ..=MAX_PADDING => Ok(()),
            total => Err(Problem(format!(
                "repeating their last values would add {total} bytes to the graph's constants, \
                 past the limit of {MAX_PADDING} bytes for all of them"
            ))),
        }
    }
}

/// The most bytes in a value that is converted once however often it occurs.
pub(crate) const MAX_MEMOIZED: usize = 256;

fn of_graph(graph: &GraphDef) -> usize {
    let mut all = Vec::from_iter(graph.node.iter().map(|node| &node.attr));
    for function in &graph.library.function {
        all.push(&function.attr);
        all.extend(function.arg_attr.values().map(|arg| &arg.attr));
        all.extend(function.node_def.iter().map(|node| &node.attr));
    }
    let (mut total, mut seen) = (0_usize, HashSet::new());
    for encoded in all.into_iter().flat_map(Attrs::values) {
        if encoded.size() > MAX_MEMOIZED || seen.insert(encoded) {
            total = total.saturating_add(of_value(&encoded.decode().unwrap_or_default(), 0));
        }
    }
    total
}

fn of_value(value: &AttrValue, depth: usize) -> usize {
    let (tensors, functions) = match &value.value {
        Some(Value::Tensor(tensor)) => return tensor::padding(tensor),
        Some(Value::List(list)) => (&list.tensor[..], &list.func[..]),
        Some(Value::Func(function)) => (&[][..], std::slice::from_ref(&**function)),
        _ => return 0,
    };
    let mut total = tensors.iter().map(tensor::padding).fold(0, usize::saturating_add);
    if depth < MAX_FUNCTION_DEPTH {
        for value in functions.iter().flat_map(|function| function.attr.values()) {
            total = total.saturating_add(of_value(&value.decode().unwrap_or_default(), depth + 1));
        }
    }
    total
}
