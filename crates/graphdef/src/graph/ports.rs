//! Converts between the number of an output and the `output:1` that a function calls it.

use super::node::Node;
use atoll_dialect_tf::signature::{Arg, Signature};
use smallvec::SmallVec;

/// The outputs of a node: the name of each, and how many tensors it stands for.
#[derive(Clone)]
pub(super) struct Ports(SmallVec<[(&'static str, usize); 1]>);

impl Node {
    /// How many tensors it gives, if the op registry and its attributes say.
    pub(crate) fn output_count(&self) -> Option<usize> {
        Some(Ports::of(self)?.count())
    }
}

impl Ports {
    /// The outputs of `node`, if the op registry and its attributes say what they are.
    pub(super) fn of(node: &Node) -> Option<Ports> {
        let width = |output: Arg| match (output.number_attr(), output.type_list_attr()) {
            (Some(key), _) => Some(u32::try_from(node.attr(key)?.as_int()?).ok()? as usize),
            (_, Some(key)) => Some(node.attr(key)?.as_array()?.len()),
            _ => Some(1),
        };
        let outputs = Signature::find(&node.op)?.outputs();
        outputs
            .map(|output| Some((output.name(), width(output)?)))
            .collect::<Option<_>>()
            .map(Ports)
    }

    /// How many tensors there are.
    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|(_, width)| width).sum()
    }

    /// The ports of the output called `name`.
    pub(super) fn range(&self, name: &str) -> Option<std::ops::Range<usize>> {
        let mut first = 0;
        for &(output, width) in &self.0 {
            if output == name {
                return Some(first..first + width);
            }
            first += width;
        }
        None
    }

    /// The output that `port` is in, and its index there.
    pub(super) fn name(&self, mut port: usize) -> Option<(&'static str, usize)> {
        for &(output, width) in &self.0 {
            if port < width {
                return Some((output, port));
            }
            port -= width;
        }
        None
    }
}
