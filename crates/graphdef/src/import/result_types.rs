//! The shapes that a node's results are known to have without inference across nodes.

use super::library::Library;
use crate::keys::{HANDLE_SHAPES, HANDLE_TYPES, OUTPUT_SHAPES};
use crate::op_type::Types;
use atoll_dialect_tf::shape::{self, LAST_WITHOUT_SCALAR_PLACEHOLDERS};
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;

/// Turns the element types in `results` into tensor types.
///
/// `_output_shapes` is used only if the library trusts it. It records the shapes for the feeds of the day that the graph was
/// saved, and neither an edit nor another feed brings it up to date.
pub(super) fn add_shapes(
    op: &str,
    attrs: &Dict,
    has_inputs: bool,
    library: &Library<'_>,
    results: &mut Types,
) {
    let declared = match op {
        "While" | "StatelessWhile" if library.has_stale_shapes => None,
        "While"
        | "StatelessWhile"
        | "IteratorGetNext"
        | "IteratorGetNextSync"
        | "MultiDeviceIteratorGetNextFromShard" => attrs.get("output_shapes"),
        "InfeedDequeueTuple" | "OutfeedDequeueTuple" => attrs.get("shapes"),
        _ if !library.trusts_shapes => None,
        "ReadVariableOp" => attrs.get(OUTPUT_SHAPES),
        "If"
        | "StatelessIf"
        | "Case"
        | "StatelessCase"
        | "ReduceDataset"
        | "DatasetToSingleElement"
        | "OptionalGetValue" => attrs.get("output_shapes"),
        "PartitionedCall" | "StatefulPartitionedCall" | "IdentityN" => None,
        // TensorFlow has recorded what the shape function that is lacking here would find.
        _ if Signature::find(op).is_some() && !shape::has_function(&format!("tf.{op}")) => {
            attrs.get(OUTPUT_SHAPES)
        }
        _ => None,
    };
    let declared = declared.and_then(Attr::as_array).unwrap_or_default();
    for (index, result) in results.iter_mut().enumerate() {
        let element = *result;
        *result = if matches!(op, "TensorListReserve" | "EmptyTensorList") {
            let held = type_attr(attrs, "element_dtype").map(Type::unranked);
            Type::scalar(types::variant(held.as_slice()))
        } else if library.trusts_shapes && (op, index) == ("TensorListPopBack", 0) {
            Type::scalar(element)
        } else if (!has_inputs || library.trusts_shapes && op == "MutableDenseHashTableV2")
            && let Some(ty) = source_type(op, attrs, element, library.producer)
        {
            ty
        } else {
            shaped(declared.get(index), element)
        };
    }
}

/// The sizes in the `shape` of a node, unless the rank is unknown.
///
/// Before shapes could have an unknown rank, an empty one stood for that. It still does on a
/// `Variable`.
pub(super) fn declared_shape(op: &str, attrs: &Dict, producer: i32) -> Option<Vec<i64>> {
    let sizes = attrs::as_shape(attrs.get("shape")?)??;
    let is_legacy =
        op == "Variable" || (op == "Placeholder" && producer <= LAST_WITHOUT_SCALAR_PLACEHOLDERS);
    if is_legacy && sizes.is_empty() { None } else { Some(sizes) }
}

/// The type of a result of a node with no inputs, which follows from its attributes alone.
fn source_type(op: &str, attrs: &Dict, element: Type, producer: i32) -> Option<Type> {
    let holding = |held: &[Type]| Type::scalar(types::resource(held));
    Some(match op {
        "Const" | "HostConst" => Type::tensor(attrs.get("value")?.ty()?.shape()?, element),
        "_Arg" | "_DeviceArg" => argument_type(attrs)?,
        "Placeholder" | "Variable" => {
            Type::shaped(declared_shape(op, attrs, producer).as_deref(), element)
        }
        "VarHandleOp" | "_XlaAotOnlyVarHandleOp" => {
            holding(&[shaped(attrs.get("shape"), type_attr(attrs, "dtype")?)])
        }
        "MutableHashTableV2"
        | "MutableDenseHashTableV2"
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
        "VariableV2" | "TemporaryVariable" => shaped(attrs.get("shape"), element),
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
    let first = |key| attrs.get(key)?.as_array()?.first();
    let element = type_attr(attrs, "T")?;
    if !types::is_resource(element) {
        return Some(shaped(first(OUTPUT_SHAPES), element));
    }
    // Some writers give a resource the `_output_shapes` of the variable behind it.
    let held = match (first(HANDLE_TYPES), first(HANDLE_SHAPES)) {
        (Some(Attr::Type(held)), Some(shape)) => Some(shaped(Some(shape), *held)),
        _ => None,
    };
    Some(Type::unranked(types::resource(held.as_slice())))
}

fn shaped(shape: Option<&Attr>, element: Type) -> Type {
    Type::shaped(shape.and_then(attrs::as_shape).flatten().as_deref(), element)
}

fn type_attr(attrs: &Dict, key: &str) -> Option<Type> {
    attrs.get(key)?.as_type()
}
