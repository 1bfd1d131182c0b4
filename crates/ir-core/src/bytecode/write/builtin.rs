//! Encodes the builtin attributes and types. All others, and the rare ones, are written as text.

use super::encoded::Encoded;
use super::tables::{Stored, Tables};
use crate::bytecode::codes::{attr, ty};
use crate::{Attr, Dense, Dict, FloatKind, Key, Loc, LocKind, Sign, Type, TypeKind};

const BUILTIN: &str = "builtin";

impl Tables {
    /// The index of `attr`.
    pub fn attr(&mut self, attr: &Attr) -> u64 {
        let content = match attr {
            Attr::Dict(dict) => return self.dict(dict),
            Attr::Loc(loc) => return self.loc(loc),
            Attr::Str(string) => return self.string_attr(string),
            Attr::Distinct(id, inner) => {
                let content = Encoded::new(attr::DISTINCT).varint(self.attr(inner));
                let stored = Stored { identity: *id, ..self.stored(BUILTIN, content) };
                return self.attrs.insert_full(stored).0 as u64;
            }
            Attr::Array(items) => {
                let items: Vec<u64> = items.iter().map(|item| self.attr(item)).collect();
                Some(Encoded::new(attr::ARRAY).list(&items, Encoded::varint))
            }
            _ => self.constant(attr),
        };
        let stored = match content {
            Some(content) => self.stored(BUILTIN, content),
            None => self.text(&attr.to_string()),
        };
        self.attrs.insert_full(stored).0 as u64
    }

    #[inline(never)]
    fn constant(&mut self, attr: &Attr) -> Option<Encoded> {
        let mut number = |code: u64, bits: u64, ty: Type| {
            (ty.bit_width()? <= 64).then(|| Encoded::new(code).varint(self.ty(ty)).number(bits, ty))
        };
        Some(match attr {
            Attr::Unit => Encoded::new(attr::UNIT),
            Attr::Bool(value) => number(attr::INT, u64::from(*value), Type::I1)?,
            Attr::Int(value, ty) => number(attr::INT, *value as u64, *ty)?,
            Attr::Float(bits, ty) => number(attr::FLOAT, *bits, *ty)?,
            Attr::Type(ty) => Encoded::new(attr::TYPE).varint(self.ty(*ty)),
            Attr::FunctionType(ty) => {
                let content = self.signature(ty.inputs(), ty.results());
                Encoded::new(attr::TYPE).varint(self.add_type(BUILTIN, content))
            }
            Attr::Symbol(symbol) if symbol.nested().is_empty() => {
                Encoded::new(attr::SYMBOL).varint(self.string_attr(symbol.root()))
            }
            Attr::Symbol(symbol) => {
                let nested: Vec<u64> =
                    symbol.nested().iter().map(|name| self.attr(&Attr::symbol(name))).collect();
                let root = self.string_attr(symbol.root());
                Encoded::new(attr::NESTED_SYMBOL).varint(root).list(&nested, Encoded::varint)
            }
            Attr::Dense(dense) => self.dense(dense),
            Attr::DenseArray(dense) => {
                let bytes = (0..dense.len()).flat_map(|index| dense.element_bytes(index));
                let head = Encoded::new(attr::DENSE_ARRAY).varint(self.ty(dense.ty().element()));
                head.varint(dense.len() as u64).blob(bytes.copied().collect())
            }
            Attr::Resource(resource) => Encoded::new(attr::RESOURCE)
                .varint(self.ty(resource.ty))
                .varint(self.resource(&resource.name, &resource.blob)),
            _ => return None,
        })
    }

    fn dense(&mut self, dense: &Dense) -> Encoded {
        let ty = self.ty(dense.ty());
        let Some(strings) = dense.filler().unwrap_or(dense).strings() else {
            return Encoded::new(attr::DENSE).varint(ty).elements(dense);
        };
        let head = Encoded::new(attr::DENSE_STRINGS).varint(ty).varint((strings.len() == 1).into());
        strings.iter().fold(head, |content, string| content.varint(self.string(string)))
    }

    fn string_attr(&mut self, string: &[u8]) -> u64 {
        let content = Encoded::new(attr::STRING).varint(self.string(string));
        self.add_attr(BUILTIN, content)
    }

    fn dict(&mut self, dict: &Dict) -> u64 {
        if let Some((index, _)) = self.known_shared.get(&dict.identity()) {
            return *index;
        }
        let entries: Vec<_> = dict.iter().map(|(key, value)| (key, self.attr(value))).collect();
        let index = self.dict_of(&entries);
        self.known_shared.insert(dict.identity(), (index, dict.clone().into()));
        index
    }

    /// A dictionary of attributes that have been added.
    pub(super) fn dict_of(&mut self, entries: &[(Key, u64)]) -> u64 {
        let mut content = Encoded::new(attr::DICT).varint(entries.len() as u64);
        for &(key, value) in entries {
            let name = self.known_keys.get(key).copied().unwrap_or_else(|| {
                let name = self.string_attr(key.as_bytes());
                self.known_keys.insert(key, name);
                name
            });
            content = content.varint(name).varint(value);
        }
        self.add_attr(BUILTIN, content)
    }

    pub(super) fn loc(&mut self, loc: &Loc) -> u64 {
        let Some(kind) = loc.kind() else { return self.plain_loc(loc) };
        let address = std::ptr::from_ref(kind).addr();
        if let Some((index, _)) = self.known_shared.get(&address) {
            return *index;
        }
        let (code, parts) = match kind {
            LocKind::Name(name, child) => {
                (attr::NAME, vec![self.string_attr(name), self.loc(child)])
            }
            LocKind::CallSite(callee, caller) => {
                (attr::CALL_SITE, vec![self.loc(callee), self.loc(caller)])
            }
            LocKind::Fused(locs, metadata) => {
                let mut parts = vec![locs.len() as u64];
                parts.extend(locs.iter().map(|part| self.loc(part)));
                parts.extend(metadata.iter().map(|metadata| self.attr(metadata)));
                (if metadata.is_some() { attr::FUSED_WITH_METADATA } else { attr::FUSED }, parts)
            }
            &LocKind::Range(ref file, [line, column], [end_line, end_column]) => {
                let numbers: &[u32] = if line == end_line {
                    &[3, line, column, end_column]
                } else {
                    &[4, line, column, end_line, end_column]
                };
                let file = self.file_name(file.as_str());
                (
                    attr::RANGE,
                    [file].into_iter().chain(numbers.iter().map(|&it| it.into())).collect(),
                )
            }
        };
        let index =
            self.add_attr(BUILTIN, parts.into_iter().fold(Encoded::new(code), Encoded::varint));
        self.known_shared.insert(address, (index, Attr::Loc(loc.clone())));
        index
    }

    fn plain_loc(&mut self, loc: &Loc) -> u64 {
        let content = match loc.as_position() {
            Some((file, line, column)) => Encoded::new(attr::POSITION)
                .varint(self.file_name(file))
                .varint(line.into())
                .varint(column.into()),
            None => Encoded::new(attr::UNKNOWN_LOC),
        };
        self.add_attr(BUILTIN, content)
    }

    fn file_name(&mut self, name: &str) -> u64 {
        match &self.last_file {
            Some((last, index)) if last == name => *index,
            _ => {
                let index = self.string_attr(name.as_bytes());
                self.last_file = Some((name.to_owned(), index));
                index
            }
        }
    }

    /// The index of `ty`.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> u64 {
        self.known_types.get(&ty).copied().unwrap_or_else(|| {
            let stored = match self.builtin_type(ty) {
                Some(content) => self.stored(BUILTIN, content),
                None => self.text(ty.text()),
            };
            let index = self.types.insert_full(stored).0 as u64;
            self.known_types.insert(ty, index);
            index
        })
    }

    #[inline(never)]
    fn builtin_type(&mut self, ty: Type) -> Option<Encoded> {
        Some(match *ty.kind() {
            TypeKind::Int(width, sign) => {
                let sign = match sign {
                    Sign::Signless => 0,
                    Sign::Signed => 1,
                    Sign::Unsigned => 2,
                };
                Encoded::new(ty::INT).varint(u64::from(width) << 2 | sign)
            }
            TypeKind::Index => Encoded::new(ty::INDEX),
            TypeKind::None => Encoded::new(ty::NONE),
            TypeKind::Float(FloatKind::BF16) => Encoded::new(ty::BF16),
            TypeKind::Float(FloatKind::F16) => Encoded::new(ty::F16),
            TypeKind::Float(FloatKind::F32) => Encoded::new(ty::F32),
            TypeKind::Float(FloatKind::F64) => Encoded::new(ty::F64),
            TypeKind::Complex(part) => Encoded::new(ty::COMPLEX).varint(self.ty(part)),
            TypeKind::Tensor { shape: None, element, .. } => {
                Encoded::new(ty::UNRANKED_TENSOR).varint(self.ty(element))
            }
            TypeKind::Tensor { shape: Some(shape), element, encoding } => {
                let head = match encoding {
                    Some(encoding) => Encoded::new(ty::ENCODED_TENSOR).varint(self.attr(encoding)),
                    None => Encoded::new(ty::TENSOR),
                };
                head.shape(shape).varint(self.ty(element))
            }
            TypeKind::Function(inputs, results) => self.signature(inputs, results),
            TypeKind::Tuple(types) => self.with_types(Encoded::new(ty::TUPLE), types),
            _ => return None,
        })
    }

    fn signature(&mut self, inputs: &[Type], results: &[Type]) -> Encoded {
        let head = self.with_types(Encoded::new(ty::FUNCTION), inputs);
        self.with_types(head, results)
    }

    fn with_types(&mut self, head: Encoded, types: &[Type]) -> Encoded {
        types.iter().fold(head.varint(types.len() as u64), |it, &ty| it.varint(self.ty(ty)))
    }
}
