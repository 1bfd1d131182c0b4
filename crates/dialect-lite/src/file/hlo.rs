//! The attributes of a StableHLO op, as the fields of its table of options.
//!
//! A field has the name of its attribute, or of a part of the op's dimension numbers. A file spells
//! out the defaults that the op leaves out.

use super::flex::{from_flexbuffer, to_flexbuffer};
use super::record::{Outcome, Record, lookup};
use crate::attrs::{as_const_bytes, const_bytes};
use crate::keys;
use crate::schema::{self, Field, Kind, Scalar, Table};
use atoll_dialect_stablehlo::{Code, attrs};
use atoll_ir_core::{Attr, Body, Dense, Dict, Key, Op, Type};

const PREFIX: &str = "STABLEHLO_";
const PADDING: Key = "padding";
const PRECISION: Key = "precision_config";
const PRECISIONS: [&str; 3] = ["DEFAULT", "HIGH", "HIGHEST"];
pub(super) const COMPOSITE_ATTRIBUTES: Key = "composite_attributes";
/// A custom call's attributes that are not its own.
const CUSTOM_ATTRIBUTES: &str = "custom_attributes";
pub(super) const DECOMPOSITION: Key = "decomposition";
pub(super) const CALLED_COMPUTATIONS: Key = "called_computations";

/// The op that the builtin called `name` is.
pub(super) fn code_of(name: &str) -> Option<Code> {
    let name = format!("stablehlo.{}", name.strip_prefix(PREFIX)?.to_lowercase());
    Code::ALL.iter().copied().find(|code| code.def().name() == name)
}

/// The number of the builtin that `code` is.
pub(super) fn builtin_of(code: Code) -> Option<usize> {
    schema::builtin_code(&format!(
        "{PREFIX}{}",
        code.def().name().strip_prefix("stablehlo.")?.to_uppercase()
    ))
}

pub(super) fn options_of(code: Code) -> Option<&'static Table> {
    let name = code.def().name().replace(['.', '_'], "") + "options";
    schema::BUILTIN_OPTIONS2
        .into_iter()
        .find(|table| table.name.eq_ignore_ascii_case(&name) && !table.fields.is_empty())
}

/// Whether `field` gives the subgraphs of regions, or of functions that the op calls.
fn names_subgraphs(field: &Field) -> bool {
    field.name.contains("subgraph_ind") || field.name == CALLED_COMPUTATIONS
}

/// The subgraphs that `options` name, in order.
pub(super) fn subgraphs(options: &Record) -> Vec<i64> {
    let fields = options.table.fields.iter().filter(|field| names_subgraphs(field));
    let of = |field: &Field| match field.kind {
        Kind::Number(_) => vec![options.int(field.name)],
        _ => options.ints(field.name),
    };
    fields.flat_map(of).collect()
}

fn dimension_numbers(code: Code) -> Option<(Key, &'static attrs::Record)> {
    match code {
        Code::Convolution => Some(("dimension_numbers", &attrs::CONV)),
        Code::Gather => Some(("dimension_numbers", &attrs::GATHER)),
        Code::Scatter => Some(("scatter_dimension_numbers", &attrs::SCATTER)),
        Code::DotGeneral => Some(("dot_dimension_numbers", &attrs::DOT)),
        _ => None,
    }
}

/// For a field that is an enum: its attribute, and its cases in the order of their numbers.
fn enumeration(field: &str) -> Option<(Key, &'static attrs::Enum, &'static [&'static str])> {
    Some(match field {
        "comparison_direction" => (
            "comparison_direction",
            &attrs::COMPARISON_DIRECTION,
            &["EQ", "NE", "GE", "GT", "LE", "LT"],
        ),
        "compare_type" => (
            "compare_type",
            &attrs::COMPARISON_TYPE,
            &["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"],
        ),
        "algorithm" => {
            ("rng_algorithm", &attrs::RNG_ALGORITHM, &["DEFAULT", "PHILOX", "THREE_FRY"])
        }
        _ => return None,
    })
}

/// What a number, or each number of a list, is where the op leaves its attribute out.
fn default(code: Code, field: &Field) -> Option<i64> {
    match (field.name, field.kind) {
        (
            "window_strides" | "lhs_dilation" | "rhs_dilation" | "base_dilations"
            | "window_dilations",
            _,
        ) => Some(1),
        ("api_version", _) => Some(1),
        ("dimension", _) if code == Code::Sort => Some(-1),
        (PADDING | PRECISION | "compare_type" | "version", _) => Some(0),
        (_, Kind::Number(Scalar::Bool) | Kind::Vector(Scalar::Bool)) => Some(0),
        _ => None,
    }
}

/// The attributes of the op, but for the functions that it calls. With `keeps_all`, a flexbuffer with
/// lists is kept as it is too: there are several ways to store a list, and a kernel may know one.
pub(super) fn read(code: Code, options: &Record, keeps_all: bool) -> Outcome<Dict> {
    let (mut attrs, mut parts) = (Vec::new(), Vec::new());
    for field @ &Field { name, .. } in options.table.fields {
        let numbers = if matches!(field.kind, Kind::Number(_)) {
            vec![options.int(name)]
        } else {
            options.ints(name)
        };
        let is_default =
            default(code, field).is_some_and(|default| numbers.iter().all(|&it| it == default));
        if is_default || names_subgraphs(field) {
            continue;
        }
        if let Some((key, kind, cases)) = enumeration(name) {
            attrs.extend(kind.attr(lookup(cases, numbers[0], name)?).map(|case| (key, case)));
            continue;
        }
        if keeps_all && [COMPOSITE_ATTRIBUTES, CUSTOM_ATTRIBUTES].contains(&name) {
            let is_list = |(_, attr): (Key, &Attr)| {
                matches!(attr, Attr::Array(_) | Attr::Dict(_) | Attr::Dense(_))
            };
            if from_flexbuffer(&options.bytes(name))?.iter().any(is_list) {
                attrs.push((keys::FLEXBUFFER, const_bytes(&options.bytes(name))));
            }
        }
        let attr = match (name, field.kind) {
            ("composite_attributes_format", _) => continue,
            ("backend_config", _) if numbers.is_empty() => continue,
            (CUSTOM_ATTRIBUTES, _) => {
                attrs.extend_from_slice(from_flexbuffer(&options.bytes(name))?.entries());
                continue;
            }
            (COMPOSITE_ATTRIBUTES, _) => match from_flexbuffer(&options.bytes(name))? {
                own if own.is_empty() => continue,
                own => own.into(),
            },
            (PADDING, _) if numbers.len() % 2 == 1 => {
                return Err("its padding is not in pairs".into());
            }
            (PADDING, _) => {
                Dense::from_ints(Type::tensor(&[numbers.len() as i64 / 2, 2], Type::I64), numbers)
                    .into()
            }
            (PRECISION, _) => {
                let case = |&number: &i64| attrs::PRECISION.attr(PRECISIONS.get(number as usize)?);
                Attr::array(
                    numbers
                        .iter()
                        .map(case)
                        .collect::<Option<Vec<_>>>()
                        .ok_or("its precision is unknown")?,
                )
            }
            (_, Kind::Number(Scalar::Bool)) => Attr::Bool(true),
            (_, Kind::Number(Scalar::I32)) => Attr::int(numbers[0], Type::I32),
            (_, Kind::Number(_)) => numbers[0].into(),
            (_, Kind::Vector(Scalar::Bool)) => {
                Attr::dense_array(Type::I1, &Vec::from_iter(numbers.iter().map(|&it| it.min(1))))
            }
            (_, Kind::Vector(_)) => Attr::dense_array(Type::I64, &numbers),
            _ => options.text(name).into(),
        };
        if code.def().properties().contains(&name) { &mut attrs } else { &mut parts }
            .push((name, attr));
    }
    if let Some((key, record)) = dimension_numbers(code) {
        attrs.push((key, record.attr(&Dict::from_entries(parts))));
    }
    Ok(Dict::from_entries(attrs))
}

/// The options of `op`, whose regions or callees are `subgraphs`.
pub(super) fn write(ir: &Body, op: Op, code: Code, subgraphs: &[i64]) -> Outcome<Option<Record>> {
    let is_own = |key| code.def().properties().contains(&key);
    let mut attrs = ir
        .attrs(op)
        .filtered(|key, _| is_own(key) && ![DECOMPOSITION, CALLED_COMPUTATIONS].contains(&key));
    if let Some((key, record)) = dimension_numbers(code) {
        let parts =
            attrs.get(key).and_then(|numbers| record.fields(numbers)).cloned().unwrap_or_default();
        attrs = attrs.without(key).merged(&parts);
    }
    let window = attrs.get("window_dimensions").or(attrs.get("input_spatial_dimensions"));
    let rank = window.and_then(Attr::to_ints).map_or(0, |sizes| sizes.len());
    let (mut options, mut subgraphs) =
        (options_of(code).map(Record::new), subgraphs.iter().copied());
    if let Some(options) = &mut options {
        for field @ &Field { name, kind, .. } in options.table.fields {
            let key = enumeration(name).map_or(name, |(key, ..)| key);
            match (attrs.get(key), kind, default(code, field)) {
                (_, Kind::Number(_), _) if names_subgraphs(field) => {
                    options.set(name, subgraphs.next().unwrap_or(0))
                }
                _ if names_subgraphs(field) => {
                    options.set_ints(name, &Vec::from_iter(subgraphs.by_ref()))
                }
                _ if name == CUSTOM_ATTRIBUTES => {
                    let others = ir.attrs(op).filtered(|key, _| {
                        !is_own(key) && !key.starts_with("tfl.") && !key.starts_with("tac.")
                    });
                    options.set(name, &flexbuffer(ir, op, &others)?[..]);
                }
                (None, ..) if name == COMPOSITE_ATTRIBUTES => {
                    options.set(name, &to_flexbuffer(&Dict::EMPTY)?[..])
                }
                (Some(Attr::Dict(own)), ..) if name == COMPOSITE_ATTRIBUTES => {
                    options.set(name, &flexbuffer(ir, op, own)?[..])
                }
                (Some(attr), ..) => write_field(options, field, attr).ok_or_else(|| {
                    format!("has `{key} = {attr}`, which a .tflite file cannot hold")
                })?,
                (None, Kind::Number(_), Some(default)) => options.set(name, default),
                (None, _, Some(default)) => {
                    let len = if name == PRECISION {
                        2
                    } else {
                        rank * if name == PADDING { 2 } else { 1 }
                    };
                    options.set_ints(name, &vec![default; len]);
                }
                (None, Kind::Text, _) => options.set(name, &[0u8; 0][..]),
                (None, ..) => {}
            }
            attrs = attrs.without(key);
        }
    }
    match attrs.iter().find(|(_, attr)| !attr.to_ints().is_some_and(|list| list.is_empty())) {
        Some((key, _)) => {
            Err(format!("has the attribute `{key}`, which a .tflite file cannot hold"))
        }
        None => Ok(options),
    }
}

/// The flexbuffer that `op` was read with if that still says `attrs`, and else a new one.
fn flexbuffer(ir: &Body, op: Op, attrs: &Dict) -> Outcome<Vec<u8>> {
    match ir.attr(op, keys::FLEXBUFFER).and_then(as_const_bytes) {
        Some(kept) if from_flexbuffer(kept).as_ref() == Ok(attrs) => Ok(kept.to_vec()),
        _ => to_flexbuffer(attrs),
    }
}

fn write_field(options: &mut Record, field: &Field, attr: &Attr) -> Option<()> {
    let name = field.name;
    let number = |kind: &'static attrs::Enum, cases: &[&str], attr: &Attr| {
        cases.iter().position(|&case| Some(case) == kind.case(attr)).map(|index| index as i64)
    };
    match (enumeration(name), field.kind) {
        (Some((_, kind, cases)), _) => options.set(name, number(kind, cases, attr)?),
        _ if name == PRECISION => {
            let numbers =
                attr.as_array()?.iter().map(|case| number(&attrs::PRECISION, &PRECISIONS, case));
            options.set_ints(name, &numbers.collect::<Option<Vec<_>>>()?);
        }
        (_, Kind::Number(_)) => options.set(name, attr.as_bool().map(i64::from).or(attr.as_int())?),
        (_, Kind::Vector(_)) => options.set_ints(name, &attr.to_ints()?),
        _ => options.set(name, &attr.as_bytes()?[..]),
    }
    Some(())
}
