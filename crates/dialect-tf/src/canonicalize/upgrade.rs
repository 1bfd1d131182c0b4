//! Replaces ops with their later versions.

use super::draft::{Draft, Rewritten, attrs_or_defaults, operands, replace, result_type, zero};
use crate::{Tf, keys, types};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::{Attr, Body, Dense, Dict, Key, Op, Type, Value, dict};
use smallvec::SmallVec;

const MATMUL_KEYS: [Key; 4] = ["adj_x", "adj_y", "grad_x", "grad_y"];
const QUANTIZE_KEYS: [Key; 6] =
    ["axis", "narrow_range", "num_bits", "range_given", "round_mode", "signed_input"];

pub(super) fn upgrade(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    use Tf::*;
    let own = |keys: &[Key]| attrs_or_defaults(ir, op, keys);
    let is_static = |&value: &Value| ir.ty(value).static_shape().is_some();
    // These keep their operands.
    let (new, attrs) = match kind {
        Add if !types::is_string(result_type(ir, op)) => (AddV2, Dict::EMPTY),
        BatchMatMul if ir.operands(op).iter().all(is_static) => (BatchMatMulV2, own(&MATMUL_KEYS)),
        BatchMatMulV2 if ir.operands(op).iter().all(|&value| ir.ty(value).rank() == Some(2)) => {
            let new_keys = ["transpose_a", "transpose_b", "grad_a", "grad_b"];
            let flags = MATMUL_KEYS.map(|key| Attr::from(ir.bool_attr(op, key) == Some(true)));
            (MatMul, new_keys.into_iter().zip(flags).collect())
        }
        BiasAddV1 => (BiasAdd, dict! { "data_format" => "NHWC" }),
        MatrixSetDiagV2 => (MatrixSetDiagV3, dict! { "align" => "LEFT_LEFT" }),
        QuantizeAndDequantizeV2 => (QuantizeAndDequantizeV4, own(&QUANTIZE_KEYS)),
        Variable => {
            let mut kept = own(&["shape", keys::CONTAINER, keys::SHARED_NAME]);
            // On the old op an empty shape means any shape. On the new one it means a scalar.
            if kept.get("shape") == Some(&crate::attrs::shape(Some(&[]))) {
                kept = kept.with("shape", crate::attrs::shape(result_type(ir, op).shape()));
            }
            (VariableV2, kept)
        }
        XlaConv => {
            let attrs = own(&["dimension_numbers", "precision_config"]);
            (XlaConvV2, attrs.with("batch_group_count", 1_i64))
        }
        XlaReduce | XlaVariadicReduce => {
            let sizes = Attr::dense_array(Type::I32, &[ir.operands(op).len() as i64 / 2; 2]);
            let attrs = own(&["dimensions_to_reduce", "reducer"]);
            (XlaVariadicReduceV2, attrs.with(OPERAND_SEGMENT_SIZES, sizes))
        }
        _ => return change_signature(ir, op, kind),
    };
    let same: SmallVec<[Value; 4]> = ir.operands(op).into();
    Draft::new(ir, op).finish(new, &same, &attrs)
}

fn change_signature(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let int = |value| Dense::scalar(Type::I32, value);
    match kind {
        Tf::BatchToSpace => {
            let ([input, crops], size) = (operands(ir, op)?, ir.int_attr(op, "block_size")?);
            (ir.ty(input).rank() == Some(4) && ir.ty(crops).rank() == Some(2)).then_some(())?;
            let mut draft = Draft::new(ir, op);
            let block = draft.constant(Dense::vector(Type::I64, &[size; 2]));
            draft.finish(Tf::BatchToSpaceND, &[input, block, crops], &Dict::EMPTY)
        }
        Tf::Concat => {
            let (&axis, parts) = ir.operands(op).split_first()?;
            let axis_last = [parts, &[axis]].concat();
            replace(ir, op, Tf::ConcatV2, &axis_last)
        }
        Tf::FusedBatchNorm => {
            ir.set_kind(op, Tf::FusedBatchNormV3);
            ir.push_result(op, Type::unranked(Type::F32));
            Some(())
        }
        Tf::Gather => {
            let [params, indices] = operands(ir, op)?;
            let mut draft = Draft::new(ir, op);
            let axis = draft.constant(int(0));
            draft.finish(Tf::GatherV2, &[params, indices, axis], &dict! { "batch_dims" => 0_i64 })
        }
        Tf::HashTable => upgrade_table_users(ir, op),
        Tf::MatrixDiag => {
            let [diagonal] = operands(ir, op)?;
            let padding = zero(ir.ty(diagonal).element())?;
            let mut draft = Draft::new(ir, op);
            let [offset, size, padding] = [int(0), int(-1), padding].map(|c| draft.constant(c));
            let operands = [diagonal, offset, size, size, padding];
            draft.finish(Tf::MatrixDiagV3, &operands, &dict! { "align" => "RIGHT_LEFT" })
        }
        Tf::MatrixSetDiag => {
            let [input, diagonal] = operands(ir, op)?;
            let mut draft = Draft::new(ir, op);
            let operands = [input, diagonal, draft.constant(int(0))];
            draft.finish(Tf::MatrixSetDiagV3, &operands, &dict! { "align" => "RIGHT_LEFT" })
        }
        Tf::NonMaxSuppressionV3 => {
            let (same, ty) = (operands::<5>(ir, op)?, result_type(ir, op));
            let (types, attrs) =
                ([ty, Type::scalar(ty.element())], dict! { "pad_to_max_output_size" => false });
            let mut draft = Draft::new(ir, op);
            let new = draft.op(Tf::NonMaxSuppressionV4, &same, &types, &attrs);
            draft.check().map(|()| ir.replace_op(op, &[ir.result(new, 0)]))
        }
        _ => None,
    }
}

/// Each user of a table that has a later version gets a handle of its own to the table.
fn upgrade_table_users(ir: &mut Body, table: Op) -> Rewritten {
    let table_keys =
        [keys::CONTAINER, keys::SHARED_NAME, "use_node_name_sharing", "key_dtype", "value_dtype"];
    let table_attrs = attrs_or_defaults(ir, table, &table_keys);
    let users = ir.uses(ir.result(table, 0)).filter(|at| at.index == 0).map(|at| at.op);
    let mut rewritten = None;
    for user in users.collect::<Vec<Op>>() {
        let (new, keys): (Tf, &[Key]) = match Tf::of(ir, user) {
            Some(Tf::LookupTableFind) => (Tf::LookupTableFindV2, &[]),
            Some(Tf::LookupTableSize) => (Tf::LookupTableSizeV2, &[]),
            Some(Tf::InitializeTableFromTextFile) => (
                Tf::InitializeTableFromTextFileV2,
                &["key_index", "value_index", "vocab_size", "delimiter", "offset"],
            ),
            _ => continue,
        };
        let (mut operands, attrs) = (ir.operands(user).to_vec(), attrs_or_defaults(ir, user, keys));
        let mut draft = Draft::new(ir, user);
        let handle = Type::scalar(types::resource(&[]));
        operands[0] = draft.value(Tf::HashTableV2, &[], handle, &table_attrs);
        rewritten = draft.finish(new, &operands, &attrs).or(rewritten);
    }
    rewritten?;
    if ir.is_unused(table) {
        ir.erase(table);
    }
    Some(())
}
