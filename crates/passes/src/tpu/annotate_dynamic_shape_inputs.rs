//! Gives a bounded dynamic type to the cluster inputs that the host marks as dynamic.
//!
//! ```text
//! %x = launch { "tf.TPUAnnotateTensorsWithDynamicShape"(%a) }
//! cluster_func @f(%x)         =>   cluster_func @f(%x) {_dynamic_arg_index = [0]}
//! func @f(tensor<64xi32>)          func @f(tensor<?xi32, #mhlo.type_extensions<bounds = [64]>>)
//! ```

use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, FUNC, Launch};
use atoll_dialect_tpu::ops::AnnotateDynamicShape;
use atoll_ir_core::TypeKind;

/// `--tf-tpu-annotate-dynamic-shape-inputs`.
pub static ANNOTATE_DYNAMIC_SHAPE_INPUTS: Pass = Pass::per_module(
    "tf-tpu-annotate-dynamic-shape-inputs",
    "Bounds the first dimension of the cluster inputs that are annotated as dynamic.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for call in module[func].snapshot::<ClusterFunc>() {
            let ir = &mut module[func];
            if !ir.has_attr(call, keys::REPLICATION_INFO) {
                continue;
            }
            let operands = ir.operands(call);
            let dynamic: Vec<usize> =
                (0..operands.len()).filter(|&index| is_annotated(ir, operands[index])).collect();
            let indices = Attr::array(dynamic.iter().map(|&index| index as i32));
            ir.set_attr(call, keys::DYNAMIC_ARG_INDEX, indices);
            if let Some(callee) = module.callee(&module[func], call, FUNC) {
                bound_args(&mut module[callee], &dynamic)?;
            }
        }
        let ir = &mut module[func];
        for annotation in ir.snapshot::<AnnotateDynamicShape>() {
            let inputs = annotation.tensors(ir).to_vec();
            if inputs.len() != annotation.outputs(ir).len() {
                return Err(ir.error(annotation, "needs one result for each operand"));
            }
            let launch = ir.parent_op(annotation).and_then(|op| ir.cast::<Launch>(op));
            ir.replace_op(annotation, &inputs);
            let is_empty = |launch: &Launch| {
                let end = ir.terminator(*launch);
                ir.prev_op(end).is_none() && ir.operand_types(end) == ir.result_types(*launch)
            };
            if let Some(launch) = launch.filter(is_empty) {
                ir.dissolve(launch);
            }
        }
    }
    Ok(())
}

fn is_annotated(ir: &Body, value: Value) -> bool {
    let launch = ir.defined_by::<Launch>(value);
    let inner = launch.and_then(|it| ir.operands(ir.terminator(it)).get(ir.index_of(value)));
    inner.is_some_and(|&inner| ir.defined_by::<AnnotateDynamicShape>(inner).is_some())
}

fn bound_args(ir: &mut Body, indices: &[usize]) -> Result {
    if indices.is_empty() || ir.is_declaration() {
        return Ok(());
    }
    for &index in indices {
        let arg = ir.func_args()[index];
        let ty = bounded(ir.ty(arg)).ok_or_else(|| {
            ir.error(ir.root(), format_args!("has no first dimension to bound in argument {index}"))
                .help("a tensor with a dynamic shape needs a known rank of at least 1")
        })?;
        ir.set_type(arg, ty);
    }
    ir.sync_func_type();
    Ok(())
}

/// `ty` with a dynamic first dimension, which is at most what it was.
fn bounded(ty: Type) -> Option<Type> {
    let mut shape = ty.shape()?.to_vec();
    let bound = std::mem::replace(shape.first_mut()?, DYNAMIC);
    if bound == DYNAMIC {
        return Some(ty);
    }
    let encoding =
        format!("#mhlo.type_extensions<bounds = [{bound}{}]>", ", ?".repeat(shape.len() - 1));
    let (shape, encoding) = (Some(&shape[..]), Some(&Attr::opaque(encoding, None)));
    Some(Type::new(TypeKind::Tensor { shape, element: ty.element(), encoding }))
}
