//! The shape of the generated tables, which give the name, number and kind of every field.

use buffa::encoding::WireType;

pub(crate) struct MessageDef {
    /// Such as `tensorflow.NodeDef`.
    pub full_name: &'static str,
    /// In order of number.
    pub fields: &'static [FieldDef],
}

pub(crate) struct FieldDef {
    pub number: u32,
    pub name: &'static str,
    pub kind: Kind,
    pub label: Label,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Int32,
    Int64,
    Uint32,
    Uint64,
    Sint64,
    Fixed32,
    Fixed64,
    Bool,
    Float,
    Double,
    Str,
    Bytes,
    /// The number and the name of each value.
    Enum(&'static [(i32, &'static str)]),
    Message(&'static MessageDef),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    /// One value. Zero is the same as none.
    Implicit,
    /// One value or none.
    Explicit,
    /// A member of the message's `oneof` with this index.
    Oneof(u8),
    Repeated,
    Map,
}

pub(crate) const fn message(full_name: &'static str, fields: &'static [FieldDef]) -> MessageDef {
    // The text parser keeps a bit for each field.
    assert!(fields.len() <= 64);
    MessageDef { full_name, fields }
}

pub(crate) const fn field(number: u32, name: &'static str, kind: Kind, label: Label) -> FieldDef {
    FieldDef { number, name, kind, label }
}

impl MessageDef {
    /// The name without its package or the message around it.
    pub(crate) fn name(&self) -> &'static str {
        self.full_name.rsplit_once('.').map_or(self.full_name, |(_, name)| name)
    }

    /// The index of the field called `name`.
    pub(crate) fn position(&self, name: &[u8]) -> Option<usize> {
        self.fields.iter().position(|field| field.name.as_bytes() == name)
    }

    pub(crate) fn has_oneof(&self) -> bool {
        self.fields.iter().any(|field| matches!(field.label, Label::Oneof(_)))
    }

    pub(crate) fn field(&self, number: u32) -> Option<&'static FieldDef> {
        self.fields.iter().find(|field| field.number == number)
    }
}

impl FieldDef {
    pub(crate) fn is_repeated(&self) -> bool {
        matches!(self.label, Label::Repeated | Label::Map)
    }

    /// Whether a value of this field can come as `wire_type`, alone or packed with others.
    pub(crate) fn takes(&self, wire_type: WireType) -> bool {
        wire_type == self.kind.wire_type()
            || (self.is_repeated() && wire_type == WireType::LengthDelimited)
    }
}

impl Kind {
    pub(crate) fn wire_type(self) -> WireType {
        match self {
            Kind::Float | Kind::Fixed32 => WireType::Fixed32,
            Kind::Double | Kind::Fixed64 => WireType::Fixed64,
            Kind::Str | Kind::Bytes | Kind::Message(_) => WireType::LengthDelimited,
            _ => WireType::Varint,
        }
    }
}
