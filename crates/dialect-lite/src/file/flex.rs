//! Attributes as a flexbuffer, which is how custom ops and composites get theirs.

use super::elements::{number_of_type, type_of_number};
use super::record::Outcome;
use atoll_ir_core::{Attr, Dense, Dict, Type, intern};
use flexbuffers::{
    Blob, Builder, FlexBufferType as Flex, IndirectFloat, IndirectInt, MapBuilder, Pushable,
    VectorBuilder,
};

/// A tensor is a map of its shape, its type and its elements, under its name with this before it.
const TENSOR_PREFIX: &str = "_TENSOR_V1_";
const TENSOR_FIELDS: [&str; 3] = ["TENSOR_SHAPE", "TENSOR_TYPE", "TENSOR_DATA"];
const MAX_DEPTH: usize = 32;
/// How many times its own size a flexbuffer may be once all that it shares is spelled out.
const MAX_SHARING: usize = 64;

/// A map of `attrs`, which may be numbers, strings, tensors, and arrays and dictionaries of those.
/// The error names one that is none of these.
pub fn to_flexbuffer(attrs: &Dict) -> Result<Vec<u8>, String> {
    let mut builder = Builder::default();
    write_map(builder.start_map(), attrs)?;
    Ok(builder.take_buffer())
}

fn write_map(mut map: MapBuilder<'_>, attrs: &Dict) -> Outcome {
    for (key, attr) in attrs.iter() {
        let refusal = || {
            format!("has the attribute `{}`, which a flexbuffer cannot hold", key.escape_debug())
        };
        match attr {
            _ if key.contains('\0') => return Err(refusal()),
            Attr::Dense(dense) => {
                write_map(
                    map.start_map(&format!("{TENSOR_PREFIX}{key}")),
                    &tensor_fields(dense).ok_or_else(refusal)?,
                )?;
            }
            _ => Slot::Entry(&mut map, key).write(attr).ok_or_else(refusal)?,
        }
    }
    Ok(())
}

fn tensor_fields(dense: &Dense) -> Option<Dict> {
    let element = dense.ty().element();
    let data = match dense.to_floats() {
        Some(floats) => Attr::array(floats.into_iter().map(|float| Attr::float(float, Type::F64))),
        None => Attr::array(dense.to_ints()?),
    };
    let values =
        [Attr::array(dense.shape().iter().copied()), number_of_type(element).ok()?.into(), data];
    Some(TENSOR_FIELDS.into_iter().zip(values).collect())
}

/// Where the next value goes.
enum Slot<'a, 'b> {
    Entry(&'a mut MapBuilder<'b>, &'a str),
    Item(&'a mut VectorBuilder<'b>),
}

impl Slot<'_, '_> {
    fn write(self, attr: &Attr) -> Option<()> {
        match attr {
            Attr::Bool(flag) => self.push(*flag),
            Attr::Int(int, _) => self.push(*int),
            Attr::Float(..) => match attr.as_float()? {
                float if f64::from(float as f32) == float => self.push(float as f32),
                float => self.push(float),
            },
            Attr::Str(bytes) => match bytes.as_str() {
                Some(text) => self.push(text),
                None => self.push(Blob(&bytes[..])),
            },
            Attr::Array(items) => {
                let mut vector = match self {
                    Slot::Entry(map, key) => map.start_vector(key),
                    Slot::Item(vector) => vector.start_vector(),
                };
                for (index, item) in items.iter().enumerate() {
                    // Kernels read lists whose items each have a type. The builder writes such a
                    // list only if the types differ, as that of an indirect number does.
                    match item {
                        Attr::Int(int, _) if index == 0 => vector.push(IndirectInt(*int)),
                        Attr::Float(..) if index == 0 => {
                            vector.push(IndirectFloat(item.as_float()?))
                        }
                        _ => Slot::Item(&mut vector).write(item)?,
                    }
                }
            }
            Attr::Dict(attrs) => match self {
                Slot::Entry(map, key) => write_map(map.start_map(key), attrs).ok()?,
                Slot::Item(vector) => write_map(vector.start_map(), attrs).ok()?,
            },
            _ => return None,
        }
        Some(())
    }

    fn push(self, value: impl Pushable) {
        match self {
            Slot::Entry(map, key) => map.push(key, value),
            Slot::Item(vector) => vector.push(value),
        }
    }
}

/// The attributes in a map that [`to_flexbuffer`] could have made. No bytes are no attributes.
pub(super) fn from_flexbuffer(bytes: &[u8]) -> Outcome<Dict> {
    let root = || {
        let &[.., packed, width] = bytes else { return None };
        let at = (bytes.len() - 2).checked_sub(width.into())?;
        let mut reader = Reader { bytes, budget: bytes.len().saturating_mul(MAX_SHARING) };
        reader.value(at, width.into(), packed, 0)?.as_dict().cloned()
    };
    if bytes.is_empty() { Some(Dict::EMPTY) } else { root() }
        .ok_or_else(|| "its attributes are damaged, or no map of numbers, strings and lists".into())
}

/// Checks each offset as it follows it. The crate has no verifier, and its reader panics on a
/// damaged buffer.
struct Reader<'a> {
    bytes: &'a [u8],
    /// How many more bytes may be read.
    budget: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, at: usize, size: usize) -> Option<&'a [u8]> {
        self.budget = self.budget.checked_sub(size)?;
        self.bytes.get(at..)?.get(..size)
    }

    fn unsigned(&mut self, at: usize, width: usize) -> Option<u64> {
        let bytes =
            if matches!(width, 1 | 2 | 4 | 8) { self.take(at, width)? } else { return None };
        Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The number that is `places` before `at`.
    fn before(&mut self, at: usize, places: usize, width: usize) -> Option<usize> {
        self.unsigned(at.checked_sub(places * width)?, width)?.try_into().ok()
    }

    fn follow(&mut self, at: usize, width: usize) -> Option<usize> {
        at.checked_sub(self.before(at, 0, width)?)
    }

    fn key(&mut self, at: usize) -> Option<&'a [u8]> {
        self.take(at, self.bytes.get(at..)?.iter().position(|&byte| byte == 0)?)
    }

    /// The value in the slot of `width` bytes at `at`. `packed` has its type, and the width of
    /// whatever the slot points to.
    fn value(&mut self, at: usize, width: usize, packed: u8, depth: usize) -> Option<Attr> {
        let (kind, inner) = (Flex::try_from(packed >> 2).ok()?, 1 << (packed & 3));
        if depth > MAX_DEPTH {
            return None;
        }
        if kind.is_inline() {
            return self.number(at, width, kind);
        }
        let start = self.follow(at, width)?;
        Some(match kind {
            Flex::IndirectInt | Flex::IndirectUInt | Flex::IndirectFloat => {
                self.number(start, inner, kind.to_direct()?)?
            }
            Flex::Key => Attr::string(self.key(start)?),
            Flex::String | Flex::Blob => {
                let len = self.before(start, 1, inner)?;
                Attr::string(self.take(start, len)?)
            }
            Flex::Map => {
                let (keys, key_width) = (
                    self.follow(start.checked_sub(3 * inner)?, inner)?,
                    self.before(start, 2, inner)?,
                );
                let mut entries = Vec::new();
                for (index, value) in self.items(start, inner, kind, depth)?.into_iter().enumerate()
                {
                    let at =
                        self.follow(keys.checked_add(index.checked_mul(key_width)?)?, key_width)?;
                    entries.push(match str::from_utf8(self.key(at)?).ok()? {
                        // No attribute has an empty name.
                        "" | TENSOR_PREFIX => return None,
                        key if key.starts_with(TENSOR_PREFIX) => {
                            (intern(&key[TENSOR_PREFIX.len()..]), tensor(&value)?)
                        }
                        key => (intern(key), value),
                    });
                }
                Dict::from_entries(entries).into()
            }
            _ => Attr::array(self.items(start, inner, kind, depth)?),
        })
    }

    fn items(&mut self, start: usize, width: usize, kind: Flex, depth: usize) -> Option<Vec<Attr>> {
        let len = kind.fixed_length_vector_length().or_else(|| self.before(start, 1, width))?;
        let end = start + self.take(start, len.checked_mul(width)?)?.len();
        let mut items = Vec::new();
        for index in 0..len {
            let packed = match kind.typed_vector_type() {
                Some(item) => (item as u8) << 2,
                None => self.take(end + index, 1)?[0],
            };
            // TensorFlow puts an array's own key before its items.
            if kind == Flex::Vector && packed >> 2 == Flex::Key as u8 {
                continue;
            }
            items.push(self.value(start + index * width, width, packed, depth + 1)?);
        }
        Some(items)
    }

    fn number(&mut self, at: usize, width: usize, kind: Flex) -> Option<Attr> {
        let (bits, spare) = (self.unsigned(at, width)?, 64 - 8 * width);
        Some(match (kind, width) {
            (Flex::Bool, _) => Attr::Bool(bits != 0),
            (Flex::Int, _) => Attr::from((bits << spare) as i64 >> spare),
            (Flex::UInt, _) => Attr::from(bits as i64),
            (Flex::Float, 4) => Attr::Float(bits, Type::F32),
            (Flex::Float, 8) => match f64::from_bits(bits) {
                float if f64::from(float as f32) == float => Attr::float(float, Type::F32),
                _ => Attr::Float(bits, Type::F64),
            },
            _ => return None,
        })
    }
}

fn tensor(fields: &Attr) -> Option<Attr> {
    let [shape, element, data] = TENSOR_FIELDS.map(|key| fields.as_dict()?.get(key));
    let (shape, data) = (shape?.to_ints()?, data?.as_array()?);
    if shape.iter().any(|&size| size < 0) {
        return None;
    }
    let ty = Type::tensor(&shape, type_of_number(element?.as_int()?).ok()?);
    Dense::element_width(ty.element())?;
    if ty.element_count()? != data.len() as i64 {
        return None;
    }
    if ty.element().is_float() {
        return Some(
            Dense::from_floats(ty, data.iter().map(Attr::as_float).collect::<Option<Vec<_>>>()?)
                .into(),
        );
    }
    let int = |item: &Attr| item.as_bool().map(i64::from).or(item.as_int());
    Some(Dense::from_ints(ty, data.iter().map(int).collect::<Option<Vec<_>>>()?).into())
}
