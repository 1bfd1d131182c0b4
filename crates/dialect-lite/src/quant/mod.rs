//! Quantized types, the casts between them, and ranges that were measured for quantizing.

mod ops;
mod syntax;
mod uniform;

pub use ops::{ForkDequantize, ForkQuantize, Stats};
pub(crate) use syntax::{as_calibrated, calibrated, with_storage};
pub use uniform::{Granularity, Quantization, storage_type};
pub(crate) use uniform::{ZERO_SCALE, full_range, is_per_axis};

use atoll_ir_core::bytecode::Property;
use atoll_ir_core::{AlwaysInline, Dialect, TypeDef, View};

pub(crate) static DIALECT: Dialect = Dialect::new(
    "quant",
    &[ops::DequantizeCast::DEF, ops::QuantizeCast::DEF, ops::StorageCast::DEF],
)
.with_types(&TYPES)
.with_inlining(&AlwaysInline);

pub(crate) static STATISTICS: Dialect =
    Dialect::new("quantfork", &[ForkDequantize::DEF, ForkQuantize::DEF, Stats::DEF])
        .with_inlining(&AlwaysInline)
        .with_property_layout(|_, key| Property::required_if(key == ops::LAYER_STATS));

static TYPES: [TypeDef; 3] = [syntax::ANY, syntax::CALIBRATED, syntax::UNIFORM];
