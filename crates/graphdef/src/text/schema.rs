//! The names, numbers and kinds of the fields of TensorFlow's messages. Read on first use.

use atoll_ir_core::collections::HashMap;
use std::sync::LazyLock;

/// A message, or an enum whose values stand as its fields.
pub(super) struct Definition {
    pub name: &'static str,
    pub is_map_entry: bool,
    is_enum: bool,
    /// In order of number.
    pub fields: Vec<FieldDef>,
}

pub(super) struct FieldDef {
    pub number: u32,
    pub name: &'static str,
    pub kind: FieldKind,
    pub is_repeated: bool,
    /// Whether a zero is written out.
    pub keeps_zero: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldKind {
    Int,
    Uint,
    Sint,
    Bool,
    Fixed64,
    Float,
    Double,
    String,
    /// An index for [`definition`].
    Enum(usize),
    Message(usize),
}

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| read(include_str!("schema.txt")));

pub(super) fn definition(index: usize) -> &'static Definition {
    &DEFINITIONS[index]
}

pub(super) fn named(name: &str) -> &'static Definition {
    DEFINITIONS
        .iter()
        .find(|definition| definition.name == name)
        .expect("the schema has the message")
}

impl Definition {
    pub fn field_named(&self, name: &[u8]) -> Option<&FieldDef> {
        self.fields.iter().find(|field| field.name.as_bytes() == name)
    }

    pub fn field_numbered(&self, number: u32) -> Option<&FieldDef> {
        self.fields.iter().find(|field| field.number == number)
    }
}

fn read(text: &'static str) -> Vec<Definition> {
    let lines = || text.lines().filter(|line| !line.starts_with('#'));
    let header = |line: &'static str| {
        let (kind, name) = line.split_once(' ').filter(|(kind, _)| !kind.is_empty())?;
        Some(Definition {
            name,
            is_map_entry: kind == "map",
            is_enum: kind == "enum",
            fields: Vec::new(),
        })
    };
    let mut definitions: Vec<Definition> = lines().filter_map(header).collect();
    let kind_at = |(i, d): (usize, &Definition)| {
        (d.name, if d.is_enum { FieldKind::Enum(i) } else { FieldKind::Message(i) })
    };
    let mut kinds: HashMap<&str, FieldKind> = definitions.iter().enumerate().map(kind_at).collect();
    kinds.extend([
        ("int", FieldKind::Int),
        ("uint", FieldKind::Uint),
        ("sint", FieldKind::Sint),
        ("bool", FieldKind::Bool),
        ("fixed64", FieldKind::Fixed64),
        ("float", FieldKind::Float),
        ("double", FieldKind::Double),
        ("string", FieldKind::String),
    ]);
    let mut started = 0;
    for line in lines() {
        let mut words = line.split(' ');
        let mut word = || words.next().unwrap_or("int");
        if !word().is_empty() {
            started += 1;
            continue;
        }
        let (number, name, kind, presence) =
            (word().parse().expect("a field number"), word(), kinds[word()], word());
        let (is_repeated, keeps_zero) = (presence == "repeated", presence != "implicit");
        definitions[started - 1].fields.push(FieldDef {
            number,
            name,
            kind,
            is_repeated,
            keeps_zero,
        });
    }
    definitions
}
