//! The shapes that a node's results are known to have without inference across nodes.

use crate::op_type::Types;
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// Turns the element types in `results` into tensor types.
pub(super) fn add_shapes(node: &NodeDef, attrs: &Dict, has_inputs: bool, results: &mut Types) {
    let listed = match &*node.op {
        "While"
        | "StatelessWhile"
        | "IteratorGetNext"
        | "IteratorGetNextSync"
        | "MultiDeviceIteratorGetNextFromShard" => "output_shapes",
        "InfeedDequeueTuple" | "OutfeedDequeueTuple" => "shapes",
        _ => crate::OUTPUT_SHAPES,
    };
    for (index, result) in results.iter_mut().enumerate() {
        let shape = |key| attrs.get(key)?.as_array()?.get(index);
        let element = *result;
        *result = match &*node.op {
            "TensorListReserve" | "EmptyTensorList" => Type::scalar(types::variant(
                Vec::from_iter(type_attr(attrs, "element_dtype").map(Type::unranked)).as_slice(),
            )),
            _ if !has_inputs => source_type(&node.op, attrs, element)
                .unwrap_or_else(|| shaped(shape(listed), element)),
            _ => shaped(shape(listed).or_else(|| shape(crate::OUTPUT_SHAPES)), element),
        };
    }
}

/// The type of a result of a node with no inputs, which follows from its attributes alone.
fn source_type(op: &str, attrs: &Dict, element: Type) -> Option<Type> {
    let holding = |held: &[Type]| Type::scalar(types::resource(held));
    Some(match op {
        "Const" | "HostConst" => Type::tensor(attrs.get("value")?.ty()?.shape()?, element),
        "VarHandleOp" | "_XlaAotOnlyVarHandleOp" => {
            holding(&[shaped(attrs.get("shape"), type_attr(attrs, "dtype")?)])
        }
        "MutableHashTableV2"
        | "AnonymousMutableHashTable"
        | "MutableHashTableOfTensorsV2"
        | "AnonymousMutableHashTableOfTensors" => {
            let value = type_attr(attrs, "value_dtype")?;
            let value = attrs
                .get("value_shape")
                .map_or(Type::scalar(value), |shape| shaped(Some(shape), value));
            holding(&[Type::scalar(type_attr(attrs, "key_dtype")?), value])
        }
        "ResourceConditionalAccumulator" => Type::tensor(&[2], element),
        "ConfigureAndInitializeGlobalTPU" | "TPUOrdinalSelector" => {
            Type::tensor(&[DYNAMIC], element)
        }
        "_XlaCompileMlirPlaceholderProgramKey" => Type::tensor(&[3], element),
        "DeviceIndex"
        | "GetTpuTaskId"
        | "GlobalIterId"
        | "MapIncompleteSize"
        | "MapSize"
        | "OrderedMapIncompleteSize"
        | "OrderedMapSize"
        | "ShutdownTPUSystem"
        | "StageSize"
        | "StatelessRandomGetAlg"
        | "Timestamp"
        | "TPUCompilationResult"
        | "TPURoundRobin"
        | "XlaReplicaId" => Type::scalar(element),
        "Variable" | "VariableV2" | "TemporaryVariable" => shaped(attrs.get("shape"), element),
        // The old handles of queues, tables and readers hold a container and a name.
        _ if types::is_ref(element) && types::is_string(types::drop_ref(element)) => {
            Type::tensor(&[2], element)
        }
        _ if attrs.contains("shape") => shaped(attrs.get("shape"), element),
        "InfeedDequeueTuple"
        | "OutfeedDequeueTuple"
        | "Recv"
        | "_Recv"
        | "_HostRecv"
        | "Unstage" => return None,
        _ if types::is_resource(element) || types::is_variant(element) => Type::scalar(element),
        _ => return None,
    })
}

/// The type of the argument that an `_Arg` node with `attrs` stands for.
pub(super) fn argument_type(attrs: &Dict) -> Option<Type> {
    let list = |key| attrs.get(key).and_then(Attr::as_array).unwrap_or_default();
    let mut element = type_attr(attrs, "T")?;
    let held = list(crate::HANDLE_TYPES).iter().zip(list(crate::HANDLE_SHAPES));
    let held =
        Vec::from_iter(held.filter_map(|(ty, shape)| Some(shaped(Some(shape), ty.as_type()?))));
    if types::is_resource(element) && !held.is_empty() {
        element = types::resource(&held);
    }
    Some(shaped(list(crate::OUTPUT_SHAPES).first(), element))
}

fn shaped(shape: Option<&Attr>, element: Type) -> Type {
    Type::shaped(shape.and_then(attrs::as_shape).flatten().as_deref(), element)
}

fn type_attr(attrs: &Dict, key: &str) -> Option<Type> {
    attrs.get(key)?.as_type()
}
