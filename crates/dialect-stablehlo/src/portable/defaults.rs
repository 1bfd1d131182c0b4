//! What VHLO writes for an attribute that StableHLO leaves out. These were read from JAX's artifacts.

use crate::attrs::{self, Record};
use crate::signature::{self, Kind};
use atoll_ir_core::{Attr, Dense, Dict, Key, Type};

/// The value of VHLO's attribute `key` that says nothing. `others` are the rest of the op's.
pub(super) fn of(key: Key, others: &Dict) -> Attr {
    let list =
        ["input_spatial_dimensions", "window_dimensions"].iter().find_map(|it| others.get(it));
    let rank = list.and_then(Attr::ty).and_then(Type::element_count).unwrap_or(0);
    let filled = |shape: &[i64], element: Type, value: i64| {
        Dense::from_ints(Type::tensor(shape, element), [value]).into()
    };
    match key {
        "base_dilations" | "lhs_dilation" | "rhs_dilation" | "window_dilations"
        | "window_dimensions" | "window_strides" => filled(&[rank], Type::I64, 1),
        "padding" => filled(&[rank, 2], Type::I64, 0),
        "window_reversal" => filled(&[rank], Type::I1, 0),
        "api_version" => 1_i32.into(),
        "channel_id" | "channel_type" | "version" => 0_i64.into(),
        "dimension" => (-1_i64).into(),
        "backend_config" if others.get("api_version").and_then(Attr::as_int) == Some(TYPED_FFI) => {
            Dict::EMPTY.into()
        }
        "backend_config" | "infeed_config" | "outfeed_config" | "sym_visibility" => "".into(),
        "composite_attributes" => Dict::EMPTY.into(),
        "arg_attrs"
        | "called_computations"
        | "layout"
        | "operand_layouts"
        | "output_operand_aliases"
        | "res_attrs"
        | "result_layouts" => Attr::Array([].into()),
        "has_side_effect"
        | "indices_are_sorted"
        | "is_host_transfer"
        | "is_stable"
        | "lower"
        | "unique_indices"
        | "use_global_device_ids" => false.into(),
        "compare_type" => attrs::COMPARISON_TYPE.attr("NOTYPE").unwrap_or(Attr::Unit),
        "precision_config" => {
            Attr::array(["DEFAULT"; 2].iter().filter_map(|it| attrs::PRECISION.attr(it)))
        }
        "result_accuracy" => attrs::RESULT_ACCURACY.attr(&Dict::EMPTY),
        _ if attrs::DOT_ALGORITHM.layout.iter().any(|(field, _)| *field == key) => {
            Type::NONE.into()
        }
        _ => filled(&[0], Type::I64, 0),
    }
}

/// Whether `attr`, as VHLO's `key`, says nothing. Lists of any length may do so.
pub(super) fn says_nothing(key: Key, attr: &Attr) -> bool {
    let splat = attr.as_dense().and_then(Dense::splat_int);
    match key {
        "base_dilations" | "lhs_dilation" | "rhs_dilation" | "window_dilations"
        | "window_strides" => splat == Some(1),
        "padding" | "window_reversal" => splat == Some(0),
        "window_dimensions" => false,
        "precision_config" => attr.as_array().is_some_and(|all| {
            all.iter().all(|item| attrs::PRECISION.case(item) == Some("DEFAULT"))
        }),
        "backend_config" => *attr == "".into() || *attr == Dict::EMPTY.into(),
        "result_accuracy" | "version" => signature::is_default(key, attr),
        _ => attr.as_dense().is_some_and(Dense::is_empty) || *attr == of(key, &Dict::EMPTY),
    }
}

/// The `api_version` of a custom call whose `backend_config` is a dictionary.
pub(super) const TYPED_FFI: i64 = 4;

/// The record in an attribute of this kind, if VHLO gives each of its fields an attribute of its own.
pub(super) fn spread_record(kind: Kind) -> Option<&'static Record> {
    match kind {
        Kind::Record(record) if !std::ptr::eq(record, &attrs::RESULT_ACCURACY) => Some(record),
        _ => None,
    }
}

/// The name of the attribute that VHLO makes of the `field` of a record.
pub(super) fn field_key(field: Key) -> Key {
    match field {
        "handle" => "channel_id",
        "type" => "channel_type",
        _ => field,
    }
}
