//! Turns the composites that TFLite has kernels for into custom ops, whose options are the
//! composite's attributes as a flexbuffer.
//!
//! ```text
//! stablehlo.composite "odml.detector" %x {composite_attributes = {name = "out"}}
//!   =>   "tfl.custom"(%x) {custom_code = "odml.detector", custom_option = ...}
//! ```

use crate::prelude::*;
use atoll_dialect_lite::ops::Custom;
use atoll_dialect_lite::to_flexbuffer;
use atoll_dialect_stablehlo::ops::Composite;

/// `--stablehlo-composite-legalize-tfl-custom`.
pub static COMPOSITES_TO_CUSTOM: Pass = Pass::per_function(
    "stablehlo-composite-legalize-tfl-custom",
    "Turns the composites that TFLite has kernels for into custom ops.",
    run,
);

/// Its kernel keeps the two caches that are its first operands, for all layers at once.
const KV_CACHE: &str = "odml.update_kv_cache";
const KERNELS: [&str; 4] =
    [KV_CACHE, "odml.update_external_kv_cache", "odml.quantize_and_dequantize", "odml.detector"];

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let kernel = |op: Composite| {
        Some((op, *KERNELS.iter().find(|&&name| ir.str_attr(op, "name") == Some(name))?))
    };
    let composites = Vec::from_iter(ir.snapshot().into_iter().filter_map(kernel));
    let (layers, mut layer) =
        (composites.iter().filter(|(_, name)| *name == KV_CACHE).count() as i64, 0i64);
    for (op, name) in composites {
        let (mut options, mut operands) = (options(ir, op), ir.operands(op).to_vec());
        if name == KV_CACHE {
            options = options.with("num_layers", layers).with("layer_index", layer);
            operands.drain(..operands.len().min(2));
            layer += 1;
        }
        let options = to_flexbuffer(&options).map_err(|fault| ir.error(op, fault))?;
        let results = ir.result_types(op);
        let custom = Custom::build(&mut ir.before(op), &name.into(), &options, &operands, &results);
        ir.replace_with_op(op, custom);
    }
    Ok(())
}

/// The attributes that a kernel is given: numbers and strings. As in TensorFlow, `true` is -1.
fn options(ir: &mut Body, op: Composite) -> Dict {
    let attrs =
        ir.attr(op, "composite_attributes").and_then(Attr::as_dict).cloned().unwrap_or_default();
    let mut options = Vec::new();
    for (key, attr) in attrs.iter() {
        match attr {
            Attr::Bool(flag) => options.push((key, Attr::from(-i64::from(*flag)))),
            Attr::Int(..) | Attr::Float(..) | Attr::Str(_) => options.push((key, attr.clone())),
            _ => ir.warn(ir.error(
                op,
                format_args!("loses its attribute `{key}`, which is no number or string"),
            )),
        }
    }
    Dict::from_entries(options)
}
