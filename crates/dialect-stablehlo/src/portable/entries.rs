//! The attributes and the types of VHLO, each way. Their numbers were read from JAX's artifacts.

use super::table::SCALARS;
use super::version::Version;
use crate::attrs::{self, Enum, Field, Record};
use crate::code::Family;
use crate::decode;
use atoll_ir_core::bytecode::{Encoded, Entry, Quantized, Tables};
use atoll_ir_core::{Attr, AttrDef, Dict, Result, Sign, Type, TypeKind};

pub(super) const VHLO: &str = "vhlo";

mod attr {
    pub(super) const ARRAY: u64 = 1;
    pub(super) const BOOL: u64 = 2;
    pub(super) const API_VERSION: u64 = 5;
    pub(super) const DICT: u64 = 6;
    pub(super) const FLOAT: u64 = 8;
    pub(super) const INT: u64 = 9;
    pub(super) const STRING: u64 = 14;
    pub(super) const TENSOR: u64 = 15;
    pub(super) const TYPE: u64 = 17;
    pub(super) const BOUNDS: u64 = 18;
}

static ENUMS: [(u64, &Enum); 8] = [
    (3, &attrs::COMPARISON_DIRECTION),
    (4, &attrs::COMPARISON_TYPE),
    (7, &attrs::FFT_TYPE),
    (11, &attrs::PRECISION),
    (12, &attrs::RNG_ALGORITHM),
    (13, &attrs::RNG_DISTRIBUTION),
    (16, &attrs::TRANSPOSE),
    (19, &attrs::RESULT_ACCURACY_MODE),
];

static RECORDS: [(u64, &Record); 2] =
    [(10, &attrs::OUTPUT_OPERAND_ALIAS), (20, &attrs::RESULT_ACCURACY)];

mod ty {
    pub(super) const COMPLEX: u64 = 1;
    pub(super) const FUNCTION: u64 = 8;
    pub(super) const TENSOR: u64 = 20;
    pub(super) const ENCODED_TENSOR: u64 = 21;
    pub(super) const TUPLE: u64 = 23;
    pub(super) const QUANTIZED: u64 = 24;
    pub(super) const UNRANKED_TENSOR: u64 = 25;
    pub(super) const QUANTIZED_PER_AXIS: u64 = 30;
    pub(super) const BUFFER: u64 = 41;
}

const PER_AXIS_SINCE: Version = Version::new(0, 18);
/// From here on, an artifact may hold ops and attributes of other dialects.
pub(super) const MIXED_SINCE: Version = Version::new(1, 11);
const BUFFERS_SINCE: Version = Version::new(1, 13);

pub(super) fn read_attr(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    Ok(match entry.varint()? {
        attr::ARRAY => Attr::array(entry.list(Entry::attr)?),
        attr::BOOL => (entry.varint()? != 0).into(),
        attr::API_VERSION => Attr::int(entry.varint()? as i64, Type::I32),
        attr::DICT => entry.dict()?.into(),
        attr::FLOAT | attr::INT => entry.number()?,
        attr::STRING => entry.string()?.into(),
        attr::TENSOR => entry.dense()?,
        attr::TYPE => entry.ty()?.into(),
        attr::BOUNDS => attrs::bounds(&entry.shape()?),
        code => {
            if let Some((_, kind)) = ENUMS.iter().find(|row| row.0 == code) {
                return decode::case(entry, kind, Family::StableHlo);
            }
            let row = RECORDS.iter().find(|row| row.0 == code);
            let (_, kind) = row.ok_or_else(|| entry.unknown(VHLO, code))?;
            decode::record(entry, kind, Family::StableHlo)?
        }
    })
}

pub(super) fn read_type(entry: &mut Entry<'_, '_>) -> Result<Type> {
    match entry.varint()? {
        ty::COMPLEX => entry.complex_type(),
        ty::FUNCTION => entry.function_type(),
        ty::TENSOR => entry.tensor_type(None),
        ty::ENCODED_TENSOR => {
            let encoding = entry.attr()?;
            entry.tensor_type(Some(&encoding))
        }
        ty::TUPLE => entry.tuple_type(),
        ty::QUANTIZED => entry.quantized_type(false),
        ty::QUANTIZED_PER_AXIS => entry.quantized_type(true),
        ty::UNRANKED_TENSOR => entry.element_type().map(Type::unranked),
        ty::BUFFER => Ok(Type::new(TypeKind::MemRef(entry.tensor_type(None)?, &[]))),
        code => match SCALARS.iter().find(|scalar| scalar.code == code) {
            Some(scalar) => entry.parse_type(scalar.text),
            None => Err(entry.unknown(VHLO, code)),
        },
    }
}

/// StableHLO has a plain integer where VHLO has a kind of its own. This stands for it until it is written.
static API_VERSION: AttrDef = AttrDef::new("vhlo.api_version", |_| Ok(Vec::new()), |_, _| {});

pub(super) fn api_version(number: i64) -> Attr {
    Attr::dialect(&API_VERSION, [number.into()])
}

/// The end of an error about something that `target` lacks.
pub(super) fn too_new(what: &str, needs: Version, target: Version) -> String {
    format!("needs StableHLO {needs} {what}, but is to be written for {target}")
}

/// Adds attributes and types to the tables of an artifact. Each method returns an index.
pub(super) struct Writer<'a> {
    pub version: Version,
    pub tables: &'a mut Tables,
}

type Written<T = u64> = std::result::Result<T, String>;

impl Writer<'_> {
    pub(super) fn attr(&mut self, value: &Attr) -> Written {
        let content = match value {
            Attr::Array(items) => {
                let items: Vec<u64> =
                    items.iter().map(|item| self.attr(item)).collect::<Written<_>>()?;
                Encoded::new(attr::ARRAY).list(&items, Encoded::varint)
            }
            Attr::Dict(dict) => self.dict(dict)?,
            Attr::Bool(flag) => Encoded::new(attr::BOOL).varint((*flag).into()),
            &Attr::Int(int, ty) => {
                Encoded::new(attr::INT).varint(self.ty(ty)?).number(int as u64, ty)
            }
            &Attr::Float(bits, ty) => {
                Encoded::new(attr::FLOAT).varint(self.ty(ty)?).number(bits, ty)
            }
            Attr::Str(text) => self.string(text),
            Attr::Symbol(symbol) if symbol.nested().is_empty() => self.string(symbol.root()),
            Attr::Dense(dense) | Attr::DenseArray(dense) => {
                Encoded::new(attr::TENSOR).varint(self.ty(dense.ty())?).elements(dense)
            }
            Attr::Resource(resource) if let Some(dense) = resource.to_dense() => {
                return self.attr(&dense.into());
            }
            Attr::Type(ty) => Encoded::new(attr::TYPE).varint(self.ty(*ty)?),
            Attr::FunctionType(ty) => {
                let content = self.signature(ty.inputs(), ty.results())?;
                Encoded::new(attr::TYPE).varint(self.tables.add_type(VHLO, content))
            }
            _ => match self.dialect_attr(value)? {
                Some(content) => content,
                // What VHLO lacks, such as Shardy's attributes, stays as it is.
                None if self.version >= MIXED_SINCE => return Ok(self.tables.attr(value)),
                None => return Err(too_new(&format!("for `{value}`"), MIXED_SINCE, self.version)),
            },
        };
        Ok(self.tables.add_attr(VHLO, content))
    }

    fn string(&mut self, text: &[u8]) -> Encoded {
        Encoded::new(attr::STRING).varint(self.tables.string(text))
    }

    fn dict(&mut self, dict: &Dict) -> Written<Encoded> {
        let mut content = Encoded::new(attr::DICT).varint(dict.len() as u64);
        for (key, value) in dict.iter() {
            let name = self.string(key.as_bytes());
            content = content.varint(self.tables.add_attr(VHLO, name)).varint(self.attr(value)?);
        }
        Ok(content)
    }

    fn dialect_attr(&mut self, value: &Attr) -> Written<Option<Encoded>> {
        if let Some(&[Attr::Int(number, _)]) = value.as_dialect(&API_VERSION) {
            return Ok(Some(Encoded::new(attr::API_VERSION).varint(number as u64)));
        }
        if let Some(sizes) = attrs::as_bounds(value) {
            return Ok(Some(Encoded::new(attr::BOUNDS).shape(&sizes)));
        }
        for &(code, kind) in &ENUMS {
            if let Some(case) = kind.case(value) {
                let place = kind.cases.iter().take_while(|&&other| other != case).count();
                return Ok(Some(
                    Encoded::new(code).varint(place as u64 + decode::first_case(kind)),
                ));
            }
        }
        let record =
            RECORDS.iter().find_map(|&(code, kind)| Some((code, kind, kind.fields(value)?)));
        let Some((code, kind, fields)) = record else { return Ok(None) };
        let mut content = Encoded::new(code);
        for (field, value) in
            kind.layout.iter().filter_map(|&(key, it)| Some((it, fields.get(key)?)))
        {
            content = match field {
                Field::Int => content.signed(value.as_int().unwrap_or(0)),
                Field::Ints => content.list(&value.to_ints().unwrap_or_default(), Encoded::signed),
                Field::Float => content.float(value.as_float().unwrap_or(0.0)),
                _ => content.varint(self.attr(value)?),
            };
        }
        Ok(Some(content))
    }

    pub(super) fn ty(&mut self, ty: Type) -> Written {
        let content = match *ty.kind() {
            TypeKind::Tensor { shape: None, element, .. } => {
                Encoded::new(ty::UNRANKED_TENSOR).varint(self.ty(element)?)
            }
            TypeKind::Tensor { shape: Some(shape), element, encoding } => {
                let head = match encoding {
                    Some(encoding) => Encoded::new(ty::ENCODED_TENSOR).varint(self.attr(encoding)?),
                    None => Encoded::new(ty::TENSOR),
                };
                head.shape(shape).varint(self.ty(element)?)
            }
            TypeKind::MemRef(tensor, []) if let Some(shape) = tensor.shape() => {
                self.require(BUFFERS_SINCE, ty)?;
                Encoded::new(ty::BUFFER).shape(shape).varint(self.ty(tensor.element())?)
            }
            TypeKind::Complex(part) => Encoded::new(ty::COMPLEX).varint(self.ty(part)?),
            TypeKind::Function(inputs, results) => self.signature(inputs, results)?,
            TypeKind::Tuple(types) => self.with_types(Encoded::new(ty::TUPLE), types)?,
            _ => match SCALARS.iter().find(|scalar| scalar.text == ty.text()) {
                Some(scalar) => {
                    self.require(scalar.since, ty).map(|()| Encoded::new(scalar.code))?
                }
                None => self.quantized(ty)?,
            },
        };
        Ok(self.tables.add_type(VHLO, content))
    }

    fn quantized(&mut self, ty: Type) -> Written<Encoded> {
        let Some(Quantized { is_signed, width, range: [least, greatest], expressed, axis, scales }) =
            Quantized::of(ty)
        else {
            return Err(format!("has the type `{ty}`, which a portable artifact cannot hold"));
        };
        let code = if axis.is_some() { ty::QUANTIZED_PER_AXIS } else { ty::QUANTIZED };
        let storage = self.ty(Type::new(TypeKind::Int(width, Sign::Signless)))?;
        let head =
            Encoded::new(code).varint(is_signed.into()).varint(storage).varint(self.ty(expressed)?);
        let Some(axis) = axis else {
            return Ok(head.float(scales[0].0).signed(scales[0].1).signed(least).signed(greatest));
        };
        self.require(PER_AXIS_SINCE, ty)?;
        let head = head.varint(axis).signed(least).signed(greatest);
        Ok(head
            .list(&scales, |it, (scale, _)| it.float(scale))
            .list(&scales, |it, (_, zero)| it.signed(zero)))
    }

    fn signature(&mut self, inputs: &[Type], results: &[Type]) -> Written<Encoded> {
        let head = self.with_types(Encoded::new(ty::FUNCTION), inputs)?;
        self.with_types(head, results)
    }

    fn with_types(&mut self, head: Encoded, types: &[Type]) -> Written<Encoded> {
        let types: Vec<u64> = types.iter().map(|&ty| self.ty(ty)).collect::<Written<_>>()?;
        Ok(head.list(&types, Encoded::varint))
    }

    fn require(&self, since: Version, ty: Type) -> Written<()> {
        if since <= self.version {
            Ok(())
        } else {
            Err(too_new(&format!("for `{ty}`"), since, self.version))
        }
    }
}
