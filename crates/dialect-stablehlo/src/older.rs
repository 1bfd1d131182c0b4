//! The attributes in files from older versions: enumerations as strings, records as dictionaries,
//! and StableHLO's lists of integers as tensors.

use crate::attrs::{Enum, Field, PRECISION, Record};
use crate::code::{Code, Family};
use crate::signature::Kind;
use atoll_ir_core::{Attr, Dict, OpDef, Type};

/// `attrs` as today's version has them. What fits neither spelling is left to the verifier.
pub(crate) fn modernized(def: &OpDef, mut attrs: Dict) -> Dict {
    let (Some(code), Some(family)) = (Code::of(def), Family::of(def)) else { return attrs };
    for &key in def.properties() {
        if let Some(today) =
            attrs.get(key).and_then(|it| respelled(Kind::of(code, key), it, family))
        {
            attrs = attrs.with(key, today);
        }
    }
    attrs
}

fn respelled(kind: Kind, attr: &Attr, family: Family) -> Option<Attr> {
    match (kind, attr) {
        (Kind::Enum(kind), _) => case(kind, attr, family),
        (Kind::Precisions, Attr::Array(items)) if !items.is_empty() => {
            let items = items.iter().map(|item| case(&PRECISION, item, family));
            items.collect::<Option<Vec<_>>>().map(Attr::array)
        }
        (Kind::Record(kind), Attr::Dict(fields)) => record(kind, fields, family),
        (Kind::List(element), Attr::Dense(_)) if family != Family::Mhlo => list(element, attr),
        _ => None,
    }
}

/// From `"LT"`, or `#mhlo<"comparison_direction LT">`.
fn case(kind: &'static Enum, attr: &Attr, family: Family) -> Option<Attr> {
    let word = match attr {
        Attr::Opaque(quoted) => {
            let body = quoted.text.strip_suffix("\">")?.split_once("<\"")?.1;
            body.strip_prefix(kind.name)?.trim_start()
        }
        _ => attr.as_str()?,
    };
    kind.cases.contains(&word).then(|| kind.attr_of(family, word))
}

fn record(kind: &'static Record, fields: &Dict, family: Family) -> Option<Attr> {
    let field = |(key, value): (&str, &Attr)| match *kind.layout.iter().find(|it| it.0 == key)? {
        (key, Field::Int) => Some((key, Attr::from(value.as_int()?))),
        (key, Field::Ints) => Some((key, list(Type::I64, value)?)),
        _ => None,
    };
    let fields = fields.iter().map(field).collect::<Option<_>>()?;
    Some(kind.attr_of(family, &Dict::from_entries(fields)))
}

/// From a tensor such as `mhlo` still has.
fn list(element: Type, attr: &Attr) -> Option<Attr> {
    let values = Kind::List(element).admits(attr, Family::Mhlo).then(|| attr.to_ints())??;
    (attr.as_dense()?.shape().len() == 1).then(|| Attr::dense_array(element, &values))
}
