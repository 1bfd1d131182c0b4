//! The attributes of a `tfl` op, as the fields of its table of options. They go by the same names.

use super::elements::{number_of_type, type_of_number};
use super::record::{Outcome, Record, bits_of_float, float_of_bits, lookup};
use crate::attrs::{KERNEL_TYPE, MIRROR_MODE};
use crate::inference_type::InferenceType;
use crate::keys::{ACTIVATION, OPTIONS};
use crate::quant::storage_type;
use crate::schema::{self, Field, Kind, Scalar};
use crate::table::{AttrKind, Tfl};
use atoll_ir_core::{Attr, Body, Dict, Op, Type};

/// The fields that repeat the type of the op's last result.
const DERIVED: [&str; 3] = ["output_type", "out_type", "idx_out_type"];
pub(super) const KERNEL: &str = "kernel_type";
pub(super) const BASIC_KERNEL: i64 = 1;

/// The attributes for `options`. With `keeps_all`, those that the op has no name for are kept too.
pub(super) fn read(kind: Tfl, options: &Record, keeps_all: bool) -> Outcome<Dict> {
    let (mut attrs, mut others) = (Vec::new(), Vec::new());
    for field @ &Field { name, .. } in options.table.fields {
        match kind.row().attr(name) {
            Some(rule) => attrs.push((name, read_field(options, name, rule)?)),
            None if kind == Tfl::BasicLstm => {
                attrs.push((name, Attr::Bool(options.int(name) != 0)))
            }
            None if keeps_all && !DERIVED.contains(&name) && options.int(name) != field.default => {
                others.push((name, options.int(name).into()));
            }
            None => {}
        }
    }
    if !others.is_empty() {
        attrs.push((OPTIONS, Dict::from_entries(others).into()));
    }
    Ok(Dict::from_entries(attrs))
}

fn read_field(options: &Record, name: &str, rule: AttrKind) -> Outcome<Attr> {
    let number = options.int(name);
    let unknown = || format!("there is no {name} {number}");
    Ok(match rule {
        AttrKind::I32(..) => Attr::int(number, Type::I32),
        AttrKind::Bool => Attr::Bool(number != 0),
        AttrKind::F32 => Attr::float(float_of_bits(number), Type::F32),
        AttrKind::I64s => Attr::array(options.ints(name)),
        AttrKind::F32s => {
            Attr::array(options.floats(name).into_iter().map(|it| Attr::float(it, Type::F32)))
        }
        AttrKind::Str => options.text(name).into(),
        AttrKind::OneOf(cases) => Attr::from(*lookup(cases, number, name)?),
        AttrKind::AnyType => type_of_number(number)?.into(),
        AttrKind::KernelType => KERNEL_TYPE.attr(number as usize).ok_or_else(unknown)?,
        AttrKind::MirrorMode => MIRROR_MODE.attr(number as usize).ok_or_else(unknown)?,
        _ => number.into(),
    })
}

/// The options of `op`, if its kind has any.
pub(super) fn write(ir: &Body, op: Op, kind: Tfl) -> Outcome<Option<Record>> {
    let Some(table) = kind.row().options else { return Ok(None) };
    let mut options = Record::new(table);
    if kind == Tfl::BasicLstm {
        let tanh = schema::ACTIVATION_FUNCTION_TYPE.iter().position(|&case| case == "TANH");
        options = options.with(KERNEL, BASIC_KERNEL).with(ACTIVATION, tanh.unwrap_or_default());
    }
    let others = ir.attr(op, OPTIONS).and_then(Attr::as_dict);
    for field @ &Field { name, .. } in table.fields {
        if let (true, Some(&result)) = (DERIVED.contains(&name), ir.results(op).last()) {
            options.set(name, number_of_type(ir.ty(result).element())?);
        } else if let Some(attr) = ir.attr(op, name).or_else(|| others?.get(name)) {
            write_field(&mut options, field, kind.row().attr(name), attr).ok_or_else(|| {
                format!("has `{name} = {attr}`, which a .tflite file cannot hold")
            })?;
        }
    }
    Ok(Some(options))
}

fn write_field(
    options: &mut Record,
    field: &Field,
    rule: Option<AttrKind>,
    attr: &Attr,
) -> Option<()> {
    let name = field.name;
    match (field.kind, rule) {
        (Kind::Text, _) => options.set(name, &attr.as_bytes()?[..]),
        (Kind::Vector(Scalar::F32), _) => {
            options.set_floats(name, attr.as_array()?.iter().filter_map(Attr::as_float))
        }
        (Kind::Vector(_), _) => options.set_ints(name, &attr.to_ints()?),
        (Kind::Number(Scalar::F32), _) => options.set(name, bits_of_float(attr.as_float()?)),
        (_, Some(AttrKind::OneOf(cases))) => {
            options.set(name, cases.iter().position(|&case| Some(case) == attr.as_str())?)
        }
        (_, Some(AttrKind::AnyType)) => options.set(name, number_of_type(attr.as_type()?).ok()?),
        (_, Some(AttrKind::KernelType)) => options.set(name, KERNEL_TYPE.index(attr)?),
        (_, Some(AttrKind::MirrorMode)) => options.set(name, MIRROR_MODE.index(attr)?),
        _ => options.set(name, attr.as_bool().map(i64::from).or(attr.as_int())?),
    }
    Some(())
}

/// The place and the op of a constant bias of under 64 bits, if `op` computes in 16. Unless a file
/// says otherwise, the kernels want 64 there.
pub(super) fn narrow_bias(ir: &Body, op: Op) -> Option<(usize, Op)> {
    let place = match Tfl::of(ir.def(op))? {
        Tfl::Conv2D | Tfl::DepthwiseConv2D | Tfl::FullyConnected => 2,
        Tfl::TransposeConv => 3,
        _ => return None,
    };
    let bias = *ir.operands(op).get(place)?;
    let constant = ir.defining_op(bias).filter(|&it| ir.is(it, Tfl::PseudoQconst))?;
    let is_narrow = storage_type(ir.ty(bias))? != Type::I64;
    (is_narrow && InferenceType::of(ir, op) == InferenceType::Int16).then_some((place, constant))
}
