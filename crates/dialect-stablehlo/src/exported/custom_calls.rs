//! The shapes of the custom calls that JAX emits for ops that StableHLO lacks.

use crate::hlo::Hlo;
use atoll_ir_core::{Constants, DYNAMIC, Type};

/// The types of the results of `call`, if its target or its attributes tell them.
pub(super) fn result_types(call: Hlo<'_>, known: &Constants) -> Option<Vec<Type>> {
    let (ir, operands) = (call.ir, call.operands());
    let ints = |index: usize| known.get(ir, *operands.get(index)?)?.to_ints();
    let shape = |index: usize| ir.ty(*operands.get(index)?).shape().map(<[i64]>::to_vec);
    let with_last = |size: i64| Some([shape(0)?.split_last()?.1, &[size]].concat());
    let count = call.results().len();
    let shapes: Vec<Vec<i64>> = match ir.str_attr(call.op, "call_target_name")? {
        _ if let Some(places) = call.attr("indices_of_shape_operands") => places
            .to_ints()?
            .into_iter()
            .map(|place| ints(place as usize))
            .collect::<Option<_>>()?,
        "Sharding" | "annotate_device_placement" | "mhlo.erf" | "mhlo.tan" => vec![shape(0)?],
        "mhlo.topk" => {
            vec![with_last(call.attr("mhlo.attributes")?.as_dict()?.get("k")?.as_int()?)?; count]
        }
        "stablehlo.dynamic_top_k" => vec![with_last(*ints(1)?.first()?)?; count],
        "stablehlo.dynamic_rng_bit_generator" => vec![shape(0)?, ints(1)?],
        "stablehlo.dynamic_reduce_window" => {
            let lists = (2 * count..2 * count + 5).map(ints).collect::<Option<Vec<_>>>()?;
            vec![windowed(&shape(0)?, lists.try_into().ok()?)?; count]
        }
        _ => return None,
    };
    let is_valid = shapes.iter().flatten().all(|&size| size >= DYNAMIC);
    let types =
        shapes.iter().zip(call.results()).map(|(shape, &result)| ir.ty(result).with_shape(shape));
    is_valid.then(|| types.collect())
}

/// How many windows fit along each dimension of `shape`.
fn windowed(
    shape: &[i64],
    [sizes, strides, base_gaps, window_gaps, padding]: [Vec<i64>; 5],
) -> Option<Vec<i64>> {
    let dilated = |size: i64, gap: i64| {
        if size <= 0 { 0 } else { i128::from(size - 1) * i128::from(gap) + 1 }
    };
    let count = |(axis, &size): (usize, &i64)| {
        let padding = i128::from(*padding.get(2 * axis)?) + i128::from(*padding.get(2 * axis + 1)?);
        let padded = dilated(size, *base_gaps.get(axis)?) + padding;
        match padded - dilated(*sizes.get(axis)?, *window_gaps.get(axis)?) {
            _ if size == DYNAMIC => Some(DYNAMIC),
            ..0 => Some(0),
            room => i64::try_from(room.checked_div((*strides.get(axis)?).into())? + 1).ok(),
        }
    };
    shape.iter().enumerate().map(count).collect()
}
