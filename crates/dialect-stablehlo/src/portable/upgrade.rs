//! Makes today's op of an op of VHLO, whose attributes and types have been decoded as StableHLO's.

use super::defaults::{field_key, says_nothing, spread_record};
use super::{entries, table};
use crate::attrs::{Field, Record};
use crate::code::Code;
use crate::ops;
use crate::signature::{Kind, is_optional};
use atoll_ir_core::bytecode::{Decoders, Property, Upgrade};
use atoll_ir_core::ops::SYM_VISIBILITY;
use atoll_ir_core::ops::func::{self, ARG_ATTRS, CALLEE, RES_ATTRS};
use atoll_ir_core::{Attr, Dict, Key, OpDef, Type, View};

pub(super) struct Vhlo;

impl Upgrade for Vhlo {
    fn dialect(&self) -> &str {
        entries::VHLO
    }

    fn decoders(&self) -> Decoders {
        (entries::read_attr, entries::read_type)
    }

    fn properties(&self, name: &str) -> Option<Vec<(Key, Property)>> {
        Some(
            table::form_named(name)?
                .attributes
                .iter()
                .map(|&key| (key, Property::Required))
                .collect(),
        )
    }

    fn op(
        &self,
        name: &str,
        attrs: &Dict,
        parent: &OpDef,
    ) -> Result<(&'static OpDef, Dict), String> {
        let form = table::form_named(name).ok_or("is not known")?;
        let def = match form.stem {
            "func" => {
                return Ok((func::Function::DEF, attrs.filtered(|key, it| !is_blank(key, it))));
            }
            "call" => return Ok((func::Call::DEF, attrs.with(CALLEE, symbol(attrs.get(CALLEE))?))),
            "return" if parent == func::Function::DEF => func::Return::DEF,
            stem => ops::find(&format!("stablehlo.{stem}")).ok_or("has no form in StableHLO")?,
        };
        let mut today =
            def.defaults().merged(&attrs.filtered(|key, _| !form.attributes.contains(&key)));
        let Some(code) = Code::of(def) else { return Ok((def, today)) };
        for &key in def.properties() {
            if let Some(attr) = property(code, key, attrs)? {
                today = today.with(key, attr);
            }
        }
        Ok((def, today))
    }
}

/// Whether a function has the attribute only because VHLO needs it.
fn is_blank(key: Key, attr: &Attr) -> bool {
    [ARG_ATTRS, RES_ATTRS, SYM_VISIBILITY].contains(&key) && says_nothing(key, attr)
}

/// The attribute `key` of today's op, unless that leaves it out. Its verifier checks the rest.
fn property(code: Code, key: Key, attrs: &Dict) -> Result<Option<Attr>, String> {
    let is_nothing = |key: Key| attrs.get(key).is_none_or(|attr| says_nothing(key, attr));
    let kind = Kind::of(code, key);
    if let Some(record) = spread_record(kind) {
        let is_absent = is_optional(code, key)
            && record.layout.iter().all(|&(field, _)| is_nothing(field_key(field)));
        return if is_absent { Ok(None) } else { gathered(record, attrs).map(Some) };
    }
    let is_absent = match key {
        // A custom call has both of these or neither.
        "operand_layouts" | "result_layouts" => {
            is_nothing("operand_layouts") && is_nothing("result_layouts")
        }
        _ => is_optional(code, key) && is_nothing(key),
    };
    let (Some(attr), false) = (attrs.get(key), is_absent) else { return Ok(None) };
    Ok(Some(match (kind, attr) {
        (Kind::List(_), _) => list(key, attr)?,
        (Kind::Unit, Attr::Bool(true)) => Attr::Unit,
        (Kind::Symbol, _) => symbol(Some(attr))?,
        (Kind::Array, Attr::Array(names)) if key == "called_computations" => {
            Attr::Array(names.iter().map(Some).map(symbol).collect::<Result<_, _>>()?)
        }
        _ => attr.clone(),
    }))
}

/// The record whose fields are among `attrs`. An older form of the op lacks some.
fn gathered(record: &'static Record, attrs: &Dict) -> Result<Attr, String> {
    let mut fields = Vec::new();
    for &(key, field) in record.layout {
        let value = match (field, attrs.get(field_key(key))) {
            (_, None) => continue,
            (Field::Ints, Some(attr @ Attr::Dense(dense))) if dense.ty().element() == Type::I64 => {
                list(key, attr)?
            }
            (Field::Int, Some(&Attr::Int(value, _))) => value.into(),
            (Field::Bool, Some(attr @ Attr::Bool(_)))
            | (Field::Type, Some(attr @ Attr::Type(_))) => attr.clone(),
            _ => return Err(format!("has a `{}` of the wrong kind", field_key(key))),
        };
        fields.push((key, value));
    }
    Ok(record.attr(&Dict::from_entries(fields)))
}

/// A list has an item for each dimension at most, and as a splat could be of any length.
const MAX_LIST: usize = 1 << 12;

fn list(key: Key, attr: &Attr) -> Result<Attr, String> {
    match attr.as_dense() {
        Some(dense)
            if dense.shape().len() == 1
                && (dense.len() <= MAX_LIST || !dense.is_splat())
                && [Type::I64, Type::I1].contains(&dense.ty().element()) =>
        {
            Ok(Attr::dense_array(dense.ty().element(), &dense.to_ints().unwrap_or_default()))
        }
        _ => Err(format!("needs a list as `{key}`")),
    }
}

fn symbol(name: Option<&Attr>) -> Result<Attr, String> {
    let name = name.and_then(Attr::as_bytes).ok_or("needs the name of a function")?;
    Ok(Attr::symbol(name))
}
