//! Where each tensor is in the tuples, lists and dictionaries that a function takes or gives.

use atoll_ir_core::Attr;
use atoll_proto::structured_value::Kind;
use atoll_proto::{MAX_DEPTH, Message, Opaque, SavedConcreteFunction, StructuredValue};

/// For each tensor, the indices and keys that lead to it. Or else what stands in the way.
pub(crate) type Paths = Result<Vec<Vec<Attr>>, &'static str>;

const DAMAGED: &str = "a damaged description";

/// The paths within the positional arguments.
pub(crate) fn input_paths(function: &SavedConcreteFunction) -> Paths {
    match decode(&function.canonicalized_input_signature)? {
        Some(Kind::TupleValue(ref all)) if let [positional, _keywords] = &all.values[..] => {
            paths(positional)
        }
        _ => Err(DAMAGED),
    }
}

/// The paths within the result.
pub(crate) fn output_paths(function: &SavedConcreteFunction) -> Paths {
    paths(&function.output_signature)
}

fn paths(structure: &Opaque) -> Paths {
    let (mut found, mut pending) = (Vec::new(), vec![(Vec::new(), structure.clone())]);
    while let Some((path, value)) = pending.pop() {
        let numbered = |values: Vec<Opaque>| (0_i64..).map(Attr::from).zip(values).collect();
        let items: Vec<(Attr, Opaque)> = match decode(&value)? {
            _ if path.len() > MAX_DEPTH => return Err("a structure that is nested too deeply"),
            Some(Kind::TensorSpecValue(_)) => {
                found.push(path);
                continue;
            }
            Some(Kind::NoneValue(_)) => continue,
            Some(Kind::ListValue(list)) => numbered(list.values),
            Some(Kind::TupleValue(tuple)) => numbered(tuple.values),
            Some(Kind::DictValue(dict)) => {
                dict.fields.into_iter().map(|(key, value)| (key.as_str().into(), value)).collect()
            }
            Some(Kind::NamedTupleValue(_)) => return Err("a named tuple"),
            Some(Kind::TypeSpecValue(_)) => {
                return Err("a sparse, ragged or other composite tensor");
            }
            Some(_) => return Err("a value that is no tensor"),
            None => return Err(DAMAGED),
        };
        for (step, value) in items.into_iter().rev() {
            pending.push(([&path[..], &[step]].concat(), value));
        }
    }
    Ok(found)
}

fn decode(value: &Opaque) -> Result<Option<Kind>, &'static str> {
    StructuredValue::decode(value.0.clone()).map(|value| value.kind).map_err(|_| DAMAGED)
}
