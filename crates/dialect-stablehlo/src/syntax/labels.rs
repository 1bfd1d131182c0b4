//! The attributes that an op writes as `label = value` after its operands.

use crate::attrs::{self, parse_bool, parse_ints, print_ints};
use crate::code::{Code, Family};
use crate::signature::Kind;
use atoll_ir_core::{Attr, AttrWriter, Key, Parser, Result, Type};

/// Each label with its attribute, in order.
pub(super) fn labels(code: Code) -> &'static [(&'static str, Key)] {
    use Code::*;
    match code {
        Broadcast => &[("sizes", "broadcast_sizes")],
        BroadcastInDim | DynamicBroadcastInDim => &[("dims", "broadcast_dimensions")],
        Cholesky => &[("lower", "lower")],
        Concatenate | GetDimensionSize | SetDimensionSize => &[("dim", "dimension")],
        Dot => &[("precision", "precision_config")],
        DotGeneral => &[("precision", "precision_config"), ("algorithm", "algorithm")],
        DynamicSlice => &[("sizes", "slice_sizes")],
        Einsum | UnaryEinsum => &[("config", "einsum_config")],
        Fft => &[("type", "fft_type"), ("length", "fft_length")],
        Iota | DynamicIota => &[("dim", "iota_dimension")],
        Pad => &[
            ("low", "edge_padding_low"),
            ("high", "edge_padding_high"),
            ("interior", "interior_padding"),
        ],
        Reverse => &[("dims", "dimensions")],
        Rng => &[("distribution", "rng_distribution")],
        RngBitGenerator => &[("algorithm", "rng_algorithm")],
        Transpose => &[("dims", "permutation")],
        ChloTopK => &[("k", "k")],
        _ => &[],
    }
}

/// Reads a value without what its kind implies, such as its type.
pub(super) fn parse_value(kind: Kind, family: Family, p: &mut Parser<'_>) -> Result<Attr> {
    Ok(match kind {
        _ if p.peek() == Some(b'#') => p.attr()?,
        Kind::I64 => p.integer()?.into(),
        Kind::Bool => parse_bool(p)?.into(),
        Kind::String => p.string()?.into(),
        Kind::List(element) if p.peek() == Some(b'[') => {
            let mut values = Vec::new();
            if element == Type::I1 {
                p.list("[", "]", |p| parse_bool(p).map(|flag| values.push(flag.into())))?;
            } else {
                values = parse_ints(p)?;
            }
            list(family, element, &values)
        }
        Kind::Matrix => parse_padding(p)?,
        Kind::Enum(kind) => kind.parse(family, p)?,
        Kind::Record(kind) => kind.attr_of(family, &kind.parse_fields(family, p)?),
        Kind::Precisions => {
            let mut items = Vec::new();
            p.list("[", "]", |p| attrs::PRECISION.parse(family, p).map(|item| items.push(item)))?;
            Attr::array(items)
        }
        _ => p.attr()?,
    })
}

pub(super) fn print_value(kind: Kind, attr: &Attr, w: &mut AttrWriter<'_>) {
    match (kind, attr) {
        (Kind::I64, Attr::Int(value, _)) => w.int(*value),
        (Kind::List(element), Attr::DenseArray(flags)) if element == Type::I1 => {
            w.text("[");
            w.list(0..flags.len(), |w, index| w.attr(&Attr::Bool(flags.int(index) != Some(0))));
            w.text("]");
        }
        (Kind::List(_), _) => print_ints(&attr.to_ints().unwrap_or_default(), w),
        (Kind::Matrix, _) => {
            w.text("[");
            w.list(attr.to_ints().unwrap_or_default().chunks(2), |w, pair| print_ints(pair, w));
            w.text("]");
        }
        (Kind::Enum(kind), _) => {
            w.text(" ");
            w.text(kind.case(attr).unwrap_or_default());
        }
        (Kind::Record(kind), _) => kind.print_fields(kind.fields(attr), w),
        (Kind::Precisions, Attr::Array(items)) => {
            w.text("[");
            w.list(items.iter(), |w, item| w.text(attrs::PRECISION.case(item).unwrap_or_default()));
            w.text("]");
        }
        _ => w.attr(attr),
    }
}

/// A list of integers as `family` holds one.
pub(super) fn list(family: Family, element: Type, values: &[i64]) -> Attr {
    let vector = atoll_ir_core::Dense::vector(element, values);
    if family == Family::Mhlo { Attr::Dense(vector) } else { Attr::DenseArray(vector) }
}

/// Reads `[[low, high], ...]`.
fn parse_padding(p: &mut Parser<'_>) -> Result<Attr> {
    let mut values = Vec::new();
    p.list("[", "]", |p| {
        p.expect("[")?;
        values.push(p.integer()?);
        p.expect(",")?;
        values.push(p.integer()?);
        p.expect("]")
    })?;
    let ty = Type::tensor(&[values.len() as i64 / 2, 2], Type::I64);
    Ok(atoll_ir_core::Dense::from_ints(ty, values).into())
}
