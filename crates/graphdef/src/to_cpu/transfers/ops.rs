//! The ops at the ends of infeed and outfeed.

use crate::graph::Node;
use atoll_dialect_tf::attrs;
use atoll_ir_core::prelude::*;

/// Whether `node` is the TPU's end of infeed or outfeed.
pub(in crate::to_cpu) fn is_on_device(node: &Node) -> bool {
    matches!(
        &*node.op,
        "InfeedDequeue" | "InfeedDequeueTuple" | "OutfeedEnqueue" | "OutfeedEnqueueTuple"
    )
}

fn is_on_host(node: &Node) -> bool {
    matches!(
        &*node.op,
        "InfeedEnqueue"
            | "InfeedEnqueueTuple"
            | "InfeedEnqueuePrelinearizedBuffer"
            | "Prelinearize"
            | "PrelinearizeTuple"
            | "OutfeedDequeue"
            | "OutfeedDequeueV2"
            | "OutfeedDequeueTuple"
            | "OutfeedDequeueTupleV2"
    )
}

pub(super) fn is_transfer(node: &Node) -> bool {
    is_on_device(node) || is_on_host(node)
}

/// The types of the tensors that `node` takes or gives, with their shapes if it says them.
pub(super) fn tensor_types(node: &Node) -> Result<Vec<Type>> {
    let (elements, shapes) = if node.op.contains("Tuple") {
        let shapes = node.attr("shapes").and_then(|shapes| Some(shapes.as_array()?.to_vec()));
        (node.types("dtypes")?, shapes.unwrap_or_default())
    } else {
        (vec![node.ty("dtype")?], Vec::from_iter(node.attr("shape")))
    };
    let shape = |index: usize| attrs::as_shape(shapes.get(index)?)?;
    let ty = |(index, element)| Type::shaped(shape(index).as_deref(), element);
    Ok(elements.into_iter().enumerate().map(ty).collect())
}
