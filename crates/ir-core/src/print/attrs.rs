//! Writes attributes, types and strings.

use super::aliases::AttrAliases;
use super::outlet::{CHUNK, Drain, Outlet};
use super::resources::Resources;
use super::words::{push_decimal, push_escaped, push_escaped_text, push_hex};
use crate::attr::wrap;
use crate::dense::{part_type, read_bits};
use crate::resource::ELIDED;
use crate::{Attr, Dense, Key, Type, TypeKind};

/// Tensors of numbers with more elements than this are written in hex.
const MAX_SPELLED_ELEMENTS: usize = 100;

/// Writes attributes, types and strings. The attributes of dialects write themselves through this.
pub struct AttrWriter<'a> {
    pub(super) out: &'a mut Vec<u8>,
    pub(super) outlet: &'a mut dyn Drain,
    pub(super) resources: &'a mut Resources,
    pub(super) aliases: Option<&'a AttrAliases>,
    pub(super) elide_above: Option<usize>,
    pub(super) clip_above: Option<usize>,
}

impl AttrWriter<'_> {
    /// The text that `write` writes.
    pub(crate) fn render(write: impl FnOnce(&mut AttrWriter<'_>)) -> String {
        let (mut out, mut outlet, mut resources) =
            (Vec::new(), Outlet::default(), Resources::default());
        write(&mut AttrWriter {
            out: &mut out,
            outlet: &mut outlet,
            resources: &mut resources,
            aliases: None,
            elide_above: None,
            clip_above: None,
        });
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Writes `text` as it is.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Writes an integer in decimal.
    #[inline]
    pub fn int(&mut self, value: impl Into<i64>) {
        push_decimal(self.out, value.into());
    }

    /// Writes an `f64` so that [`Parser::float`](crate::Parser::float) reads the same bits.
    pub fn float(&mut self, value: f64) {
        self.number(value.to_bits(), Type::F64);
    }

    /// Writes each of `items` with commas between.
    #[inline]
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (i, item) in items.into_iter().enumerate() {
            if i > 0 {
                self.text(", ");
            }
            write(self, item);
        }
    }

    /// Writes an attribute.
    pub fn attr(&mut self, attr: &Attr) {
        match self.aliases.and_then(|aliases| aliases.get(attr)) {
            Some(alias) => self.text(alias),
            None => self.unaliased(attr),
        }
    }

    pub(super) fn unaliased(&mut self, attr: &Attr) {
        self.untyped(attr);
        match attr.ty() {
            Some(ty) if !matches!(attr, Attr::Bool(_)) => {
                self.text(" : ");
                self.text(ty.text());
            }
            _ => {}
        }
    }

    /// Writes an item of an array, where the default types of numbers are left out.
    pub(crate) fn item(&mut self, attr: &Attr) {
        match attr {
            Attr::Int(value, ty) if *ty == Type::I64 => self.int(*value),
            Attr::Float(bits, ty) if *ty == Type::F64 => {
                let start = self.out.len();
                self.number(*bits, *ty);
                if self.out[start..].starts_with(b"0x") {
                    self.text(" : f64");
                }
            }
            _ => self.attr(attr),
        }
    }

    fn untyped(&mut self, attr: &Attr) {
        match attr {
            Attr::Unit => self.text("unit"),
            Attr::Bool(value) => self.number((*value).into(), Type::I1),
            Attr::Int(value, ty) => self.number(*value as u64, *ty),
            Attr::Float(bits, ty) => self.number(*bits, *ty),
            Attr::Str(bytes) => match self.clip_above {
                Some(limit) if bytes.len() > limit => {
                    self.string(&[&bytes[..limit], b"..."].concat())
                }
                _ => self.string(bytes),
            },
            Attr::Type(ty) => self.text(ty.text()),
            Attr::FunctionType(ty) => {
                self.text(&TypeKind::Function(ty.inputs(), ty.results()).to_string());
            }
            Attr::Array(items) => {
                self.text("[");
                self.list(items.iter(), Self::item);
                self.text("]");
            }
            Attr::Dict(dict) => self.dict(dict.iter()),
            Attr::Symbol(symbol) => {
                self.symbol(symbol.root());
                for name in symbol.nested() {
                    self.text("::");
                    self.symbol(name);
                }
            }
            Attr::Dense(dense) => self.dense(dense),
            Attr::DenseArray(dense) => {
                self.text("array<");
                self.text(dense.ty().element().text());
                self.text(if dense.is_empty() { "" } else { ": " });
                self.list(0..dense.len(), |w, index| w.element(dense, index));
                self.text(">");
            }
            Attr::Loc(loc) => self.enclosed_loc(loc, None),
            Attr::Resource(resource) => {
                let name = self.resources.name_of(resource);
                self.resource(&name);
            }
            Attr::Distinct(id, inner) => {
                self.text(&format!("distinct[{id}]<"));
                if **inner != Attr::Unit {
                    self.attr(inner);
                }
                self.text(">");
            }
            Attr::Dialect(attr) if attr.def.is_enclosed => {
                self.text("#");
                self.text(&attr.def.name.replacen('.', "<", 1));
                (attr.def.print)(&attr.params, self);
                self.text(">");
            }
            Attr::Dialect(attr) => {
                self.text("#");
                self.text(attr.def.name);
                (attr.def.print)(&attr.params, self);
            }
            Attr::Opaque(attr) => self.text(&attr.text),
        }
    }

    fn resource(&mut self, name: &[u8]) {
        self.text("dense_resource<");
        self.word_or_string(name);
        self.text(">");
    }

    /// Writes `{name = value, ...}`.
    pub fn dict<'d>(&mut self, entries: impl Iterator<Item = (Key, &'d Attr)>) {
        self.text("{");
        self.list(entries, |w, (key, value)| {
            w.word_or_string(key.as_bytes());
            if !matches!(value, Attr::Unit) {
                w.text(" = ");
                w.attr(value);
            }
        });
        self.text("}");
    }

    /// Writes `@name`.
    pub fn symbol(&mut self, name: &[u8]) {
        self.text("@");
        self.word_or_string(name);
    }

    pub(super) fn word_or_string(&mut self, name: &[u8]) {
        let is_word =
            name.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_')
                && name
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.'));
        if is_word { self.out.extend_from_slice(name) } else { self.string(name) }
    }

    /// Writes a quoted string, with anything but printable ASCII escaped.
    pub fn string(&mut self, bytes: &[u8]) {
        self.text("\"");
        if bytes.len() <= CHUNK {
            push_escaped(self.out, bytes);
        } else {
            self.in_pieces(bytes, push_escaped_text);
        }
        self.text("\"");
    }

    /// Lets `write` write `bytes` a piece at a time. One attribute can be most of a module's text,
    /// and should not be held in memory twice.
    #[inline(never)]
    fn in_pieces(&mut self, bytes: &[u8], write: fn(&mut Vec<u8>, &[u8])) {
        for piece in bytes.chunks(CHUNK / 4) {
            if self.outlet.has_failed() {
                return;
            }
            write(self.out, piece);
            self.outlet.drain_above(self.out, CHUNK);
        }
    }

    fn number(&mut self, bits: u64, ty: Type) {
        match ty.kind() {
            TypeKind::Float(kind) => self.text(&kind.spell(bits)),
            _ if ty == Type::I1 => self.text(if bits & 1 == 0 { "false" } else { "true" }),
            _ if ty.is_unsigned() => self.text(itoa::Buffer::new().format(bits)),
            _ => self.int(wrap(bits as i64, ty)),
        }
    }

    pub(crate) fn dense(&mut self, dense: &Dense) {
        let dense = dense.filler().unwrap_or(dense);
        if !dense.is_splat() && self.elide_above.is_some_and(|limit| dense.len() > limit) {
            return self.resource(ELIDED.as_bytes());
        }
        self.text("dense<");
        match dense.bytes() {
            _ if dense.is_splat() => self.element(dense, 0),
            Some(bytes) if dense.len() > MAX_SPELLED_ELEMENTS => {
                self.hex(bytes, dense.ty().element())
            }
            _ => self.bracketed_elements(dense),
        }
        self.text(">");
    }

    pub(super) fn hex(&mut self, bytes: &[u8], element: Type) {
        self.text("\"0x");
        if element.bit_width() == Some(1) {
            let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
            self.in_pieces(&Vec::from_iter(bytes.chunks(8).map(pack)), push_hex);
        } else {
            self.in_pieces(bytes, push_hex);
        }
        self.text("\"");
    }

    fn bracketed_elements(&mut self, dense: &Dense) {
        // The number of lists that open before the element at `index`, or close before it.
        let brackets = |index: usize| {
            let mut span = 1;
            let spans = dense.shape().iter().rev().map(|&size| {
                span *= size as usize;
                span
            });
            spans.take_while(|&span| index.is_multiple_of(span)).count()
        };
        self.list(0..dense.len(), |w, index| {
            w.out.extend(std::iter::repeat_n(b'[', brackets(index)));
            w.element(dense, index);
            w.out.extend(std::iter::repeat_n(b']', brackets(index + 1)));
        });
    }

    fn element(&mut self, dense: &Dense, index: usize) {
        let (bytes, element) = (dense.element_bytes(index), dense.ty().element());
        if dense.strings().is_some() {
            self.string(bytes);
        } else if element.is_complex() {
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            self.text("(");
            self.number(read_bits(real), part_type(element));
            self.text(",");
            self.number(read_bits(imaginary), part_type(element));
            self.text(")");
        } else if element.bit_width() == Some(1) {
            self.number(read_bits(bytes), Type::I1);
        } else {
            self.number(read_bits(bytes), element);
        }
    }
}
