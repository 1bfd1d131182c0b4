//! Replaces ops with their later versions.

use super::replace::{Rewritten, insert_before, replace, result_type, zero};
use crate::ops::{
    Add, AddV2, BatchMatMulV2, BatchToSpace, BatchToSpaceND, BiasAdd, BiasAddV1, Concat, ConcatV2,
    Const, FusedBatchNormV3, Gather, GatherV2, HashTable, HashTableV2, MatMul, MatrixDiag,
    MatrixDiagV3, MatrixSetDiag, MatrixSetDiagV2, MatrixSetDiagV3, NonMaxSuppressionV3,
    NonMaxSuppressionV4, XlaConvV2,
};
use crate::{Tf, signature, types};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::{Attr, Body, Builder, Dense, Dict, Op, Type, Value, View};

pub(super) fn upgrade(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let is_static = |&value: &Value| ir.ty(value).static_shape().is_some();
    match kind {
        Tf::Add => add(ir, View::assume(op)),
        Tf::BatchMatMul if ir.operands(op).iter().all(is_static) => {
            change_kind(ir, op, Tf::BatchMatMulV2, properties(ir, op))
        }
        Tf::BatchMatMulV2 => batch_of_one(ir, View::assume(op)),
        Tf::BatchToSpace => batch_to_space(ir, View::assume(op)),
        Tf::BiasAddV1 => bias_add(ir, View::assume(op)),
        Tf::Concat => concat(ir, View::assume(op)),
        Tf::FusedBatchNorm => {
            ir.set_kind(op, FusedBatchNormV3::DEF);
            ir.push_result(op, Type::unranked(Type::F32));
            Some(())
        }
        Tf::Gather => gather(ir, View::assume(op)),
        Tf::HashTable => table_users(ir, View::assume(op)),
        Tf::MatrixDiag => matrix_diag(ir, View::assume(op)),
        Tf::MatrixSetDiag => set_diag(ir, View::assume(op)),
        Tf::MatrixSetDiagV2 => set_diag_v2(ir, View::assume(op)),
        Tf::NonMaxSuppressionV3 => non_max_suppression(ir, View::assume(op)),
        Tf::QuantizeAndDequantizeV2 => {
            change_kind(ir, op, Tf::QuantizeAndDequantizeV4, properties(ir, op))
        }
        Tf::Variable => change_kind(ir, op, Tf::VariableV2, properties(ir, op)),
        Tf::XlaConv => {
            let attrs = properties(ir, op).with(XlaConvV2::BATCH_GROUP_COUNT, 1_i64);
            change_kind(ir, op, Tf::XlaConvV2, attrs)
        }
        Tf::XlaReduce | Tf::XlaVariadicReduce => {
            let sizes = Attr::dense_array(Type::I32, &[ir.operands(op).len() as i64 / 2; 2]);
            let attrs = properties(ir, op).with(OPERAND_SEGMENT_SIZES, sizes);
            change_kind(ir, op, Tf::XlaVariadicReduceV2, attrs)
        }
        _ => None,
    }
}

/// Replaces `op` with a version of it that has the same operands and results.
fn change_kind(ir: &mut Body, op: Op, kind: Tf, attrs: Dict) -> Rewritten {
    let (operands, types) = (ir.operands(op).to_vec(), ir.result_types(op));
    replace(ir, op, |b| b.op(kind, &operands, &types, attrs))
}

/// The attributes that the kind of `op` declares, with defaults for those that it lacks.
fn properties(ir: &Body, op: Op) -> Dict {
    let keys = ir.def(op).properties().iter();
    keys.filter_map(|&key| Some((key, signature::attr_or_default(ir, op, key)?))).collect()
}

fn int(b: &mut Builder<'_>, value: i64) -> Value {
    Const::build(b, Dense::scalar(Type::I32, value))
}

/// Only the first version joins strings.
fn add(ir: &mut Body, op: Add) -> Rewritten {
    if types::is_string(result_type(ir, op)) {
        return None;
    }
    let (x, y) = (op.x(ir), op.y(ir));
    replace(ir, op, |b| AddV2::build(b, x, y))
}

/// A product of two plain matrices needs no batch.
fn batch_of_one(ir: &mut Body, op: BatchMatMulV2) -> Rewritten {
    let (x, y, ty) = (op.x(ir), op.y(ir), result_type(ir, op));
    if ir.ty(x).rank() != Some(2) || ir.ty(y).rank() != Some(2) {
        return None;
    }
    let (adj_x, adj_y, grad_x, grad_y) = (op.adj_x(ir), op.adj_y(ir), op.grad_x(ir), op.grad_y(ir));
    replace(ir, op, |b| {
        MatMul::build(b, x, y, ty)
            .set_transpose_a(b, adj_x)
            .set_transpose_b(b, adj_y)
            .set_grad_a(b, grad_x)
            .set_grad_b(b, grad_y)
    })
}

fn batch_to_space(ir: &mut Body, op: BatchToSpace) -> Rewritten {
    let (input, crops, ty) = (op.input(ir), op.crops(ir), result_type(ir, op));
    if ir.ty(input).rank() != Some(4) || ir.ty(crops).rank() != Some(2) {
        return None;
    }
    let block_shape = Dense::vector(Type::I64, &[op.block_size(ir); 2]);
    replace(ir, op, |b| {
        let block_shape = Const::build(b, block_shape);
        BatchToSpaceND::build(b, input, block_shape, crops, ty)
    })
}

fn bias_add(ir: &mut Body, op: BiasAddV1) -> Rewritten {
    let (value, bias, ty) = (op.value(ir), op.bias(ir), result_type(ir, op));
    replace(ir, op, |b| BiasAdd::build(b, value, bias, ty).set_data_format(b, "NHWC"))
}

fn concat(ir: &mut Body, op: Concat) -> Rewritten {
    let (values, axis, ty) = (op.values(ir).to_vec(), op.concat_dim(ir), result_type(ir, op));
    replace(ir, op, |b| ConcatV2::build(b, &values, axis, ty))
}

fn gather(ir: &mut Body, op: Gather) -> Rewritten {
    let (params, indices, ty) = (op.params(ir), op.indices(ir), result_type(ir, op));
    replace(ir, op, |b| {
        let axis = int(b, 0);
        GatherV2::build(b, params, indices, axis, ty).set_batch_dims(b, 0)
    })
}

fn matrix_diag(ir: &mut Body, op: MatrixDiag) -> Rewritten {
    let (diagonal, ty) = (op.diagonal(ir), result_type(ir, op));
    let padding = zero(ir.ty(diagonal).element())?;
    replace(ir, op, |b| {
        let (offset, size, padding) = (int(b, 0), int(b, -1), Const::build(b, padding));
        MatrixDiagV3::build(b, diagonal, offset, size, size, padding, ty).set_align(b, "RIGHT_LEFT")
    })
}

fn set_diag(ir: &mut Body, op: MatrixSetDiag) -> Rewritten {
    let (input, diagonal, ty) = (op.input(ir), op.diagonal(ir), result_type(ir, op));
    replace(ir, op, |b| {
        let offset = int(b, 0);
        MatrixSetDiagV3::build(b, input, diagonal, offset, ty).set_align(b, "RIGHT_LEFT")
    })
}

fn set_diag_v2(ir: &mut Body, op: MatrixSetDiagV2) -> Rewritten {
    let (input, diagonal, k, ty) = (op.input(ir), op.diagonal(ir), op.k(ir), result_type(ir, op));
    replace(ir, op, |b| MatrixSetDiagV3::build(b, input, diagonal, k, ty).set_align(b, "LEFT_LEFT"))
}

fn non_max_suppression(ir: &mut Body, op: NonMaxSuppressionV3) -> Rewritten {
    let (boxes, scores, most) = (op.boxes(ir), op.scores(ir), op.max_output_size(ir));
    let (iou, score, ty) = (op.iou_threshold(ir), op.score_threshold(ir), result_type(ir, op));
    let new = insert_before(ir, op, |b| {
        let count = Type::scalar(ty.element());
        NonMaxSuppressionV4::build(b, boxes, scores, most, iou, score, ty, count)
            .set_pad_to_max_output_size(b, false)
    })?;
    ir.replace_op(op, &[new.selected_indices(ir)]);
    Some(())
}

/// Each user of a table that has a later version gets a handle of its own to the table.
fn table_users(ir: &mut Body, table: HashTable) -> Rewritten {
    let table_attrs = properties(ir, table.op());
    let users = ir.uses(table.table_handle(ir)).filter(|at| at.index == 0).map(|at| at.op);
    let mut rewritten = None;
    for user in users.collect::<Vec<Op>>() {
        // Each of these takes the table first, and differs from its successor only in that.
        let successor = match Tf::of(ir, user) {
            Some(Tf::LookupTableFind) => Tf::LookupTableFindV2,
            Some(Tf::LookupTableSize) => Tf::LookupTableSizeV2,
            Some(Tf::InitializeTableFromTextFile) => Tf::InitializeTableFromTextFileV2,
            _ => continue,
        };
        let (mut operands, types) = (ir.operands(user).to_vec(), ir.result_types(user));
        let attrs = properties(ir, user);
        let replaced = replace(ir, user, |b| {
            operands[0] = HashTableV2::build_with(b, table_attrs.clone());
            b.op(successor, &operands, &types, attrs)
        });
        rewritten = replaced.or(rewritten);
    }
    rewritten?;
    if ir.is_unused(table) {
        ir.erase(table);
    }
    Some(())
}
