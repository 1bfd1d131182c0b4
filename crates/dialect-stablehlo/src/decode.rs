//! Reads the attributes and the types that MLIR bytecode does not store as text. Each starts with a
//! number, which was read from the files that tf-ref and JAX write.

use crate::attrs::{self, Enum, Field, Record};
use crate::code::{Code, Family};
use crate::signature::is_optional;
use crate::types;
use atoll_ir_core::bytecode::{Decoders, Entry, Property};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::{Attr, Dict, Key, OpDef, Result, Type};

pub(crate) const STABLEHLO: Decoders =
    (|entry| attr(entry, Family::StableHlo), |entry| token(entry, types::TOKEN));
pub(crate) const MHLO: Decoders =
    (|entry| attr(entry, Family::Mhlo), |entry| token(entry, types::MHLO_TOKEN));
pub(crate) const CHLO: Decoders = (chlo_attr, |entry| Err(entry.error("`chlo` has no types")));

pub(crate) fn property_layout(def: &OpDef, key: Key) -> Property {
    match key {
        OPERAND_SEGMENT_SIZES | RESULT_SEGMENT_SIZES => Property::Sizes(2),
        _ => Property::required_if(Code::of(def).is_some_and(|code| !is_optional(code, key))),
    }
}

fn attr(entry: &mut Entry<'_, '_>, family: Family) -> Result<Attr> {
    let is_mhlo = family == Family::Mhlo;
    match entry.varint()? {
        1 => record(entry, &attrs::CHANNEL_HANDLE, family),
        2 => case(entry, &attrs::COMPARISON_DIRECTION, family),
        3 => case(entry, &attrs::COMPARISON_TYPE, family),
        4 => record(entry, &attrs::CONV, family),
        5 => record(entry, &attrs::DOT, family),
        6 => case(entry, &attrs::FFT_TYPE, family),
        7 => record(entry, &attrs::GATHER, family),
        8 => case(entry, &attrs::PRECISION, family),
        9 => case(entry, &attrs::RNG_ALGORITHM, family),
        10 => case(entry, &attrs::RNG_DISTRIBUTION, family),
        11 => record(entry, &attrs::SCATTER, family),
        12 => case(entry, &attrs::TRANSPOSE, family),
        13 if is_mhlo => {
            let text = attrs::bounds(&entry.shape()?).to_string();
            let sizes = text.trim_start_matches("#stablehlo.bounds<").trim_end_matches('>');
            entry.parse_attr(&format!("#mhlo.type_extensions<bounds = [{sizes}]>"))
        }
        13 => Ok(attrs::bounds(&entry.shape()?)),
        16 if is_mhlo => record(entry, &attrs::OUTPUT_OPERAND_ALIAS, family),
        code if is_mhlo => Err(entry.unknown("mhlo", code)),
        14 => record(entry, &attrs::OUTPUT_OPERAND_ALIAS, family),
        15 => record(entry, &attrs::DOT_ALGORITHM, family),
        16 => case(entry, &attrs::RESULT_ACCURACY_MODE, family),
        17 => record(entry, &attrs::RESULT_ACCURACY, family),
        code => Err(entry.unknown("stablehlo", code)),
    }
}

fn chlo_attr(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    match entry.varint()? {
        0 => case(entry, &attrs::COMPARISON_DIRECTION, Family::Chlo),
        1 => case(entry, &attrs::COMPARISON_TYPE, Family::Chlo),
        code => Err(entry.unknown("chlo", code)),
    }
}

fn token(entry: &mut Entry<'_, '_>, name: &str) -> Result<Type> {
    match entry.varint()? {
        0 => Ok(Type::dialect(name, &[])),
        code => Err(entry.unknown(name.trim_end_matches(".token"), code)),
    }
}

/// The number that stands for the first case of `kind`.
pub(crate) fn first_case(kind: &Enum) -> u64 {
    std::ptr::eq(kind, &attrs::RNG_DISTRIBUTION).into()
}

pub(crate) fn case(entry: &mut Entry<'_, '_>, kind: &'static Enum, family: Family) -> Result<Attr> {
    let number = entry.varint()?;
    match kind.cases.get(number.wrapping_sub(first_case(kind)) as usize) {
        Some(case) => Ok(kind.attr_of(family, case)),
        None => Err(entry.error(format!("`{}` has no case {number}", kind.name))),
    }
}

/// The fields follow one another in the order of the text.
pub(crate) fn record(
    entry: &mut Entry<'_, '_>,
    kind: &'static Record,
    family: Family,
) -> Result<Attr> {
    let mut fields = Vec::new();
    for &(key, field) in kind.layout {
        let value = match field {
            Field::Int => entry.signed()?.into(),
            Field::Ints => Attr::dense_array(Type::I64, &entry.list(Entry::signed)?),
            Field::Bool => (entry.byte()? != 0).into(),
            Field::Float => Attr::float(entry.float()?, Type::F64),
            Field::Type => entry.ty()?.into(),
            Field::Mode => match entry.attr()? {
                mode if attrs::RESULT_ACCURACY_MODE.case(&mode).is_some() => mode,
                _ => return Err(entry.error("expected the mode of an accuracy")),
            },
        };
        fields.push((key, value));
    }
    Ok(kind.attr_of(family, &Dict::from_entries(fields)))
}
