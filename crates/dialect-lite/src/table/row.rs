//! What the table says of one op.

use crate::schema::Table;
use atoll_ir_core::{Key, Traits, Type};

pub(crate) struct Row {
    pub(crate) name: &'static str,
    /// The names of its attributes, beside their rules.
    pub(crate) keys: &'static [Key],
    pub(crate) attrs: &'static [AttrRule],
    pub(crate) operands: &'static [Group],
    pub(crate) results: &'static [Group],
    /// What its results are called in text, if not by a number.
    pub(crate) result_names: &'static [&'static str],
    pub(crate) regions: u32,
    pub(crate) traits: Traits,
    pub(crate) shapes: Shapes,
    pub(crate) has_effects: bool,
    /// Its number as a builtin op.
    pub(crate) code: Option<usize>,
    /// The table that holds its attributes in a file.
    pub(crate) options: Option<&'static Table>,
    /// Its version is the greatest of those whose conditions all hold, and else 1.
    pub(crate) versions: &'static [(u8, &'static [Condition])],
}

pub(super) const BLANK: Row = Row {
    name: "",
    keys: &[],
    attrs: &[],
    operands: &[],
    results: &[],
    result_names: &[],
    regions: 0,
    traits: Traits::empty(),
    shapes: Shapes::Free,
    has_effects: false,
    code: None,
    options: None,
    versions: &[],
};

/// One operand or result, or a list that takes all the rest.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    /// Whether it may be `none`.
    pub(crate) is_optional: bool,
    /// Whether the op keeps its state in it.
    pub(crate) is_state: bool,
    pub(crate) is_list: bool,
    /// Empty for any. As in TensorFlow, most element types are left for the runtime to check.
    pub(crate) elements: &'static [Type],
    pub(crate) ranks: (u8, u8),
    /// Whether it must have the same elements as the op's other values that are so marked.
    pub(crate) is_tied: bool,
}

pub(super) const TENSOR: Group = Group {
    is_optional: false,
    is_state: false,
    is_list: false,
    elements: &[],
    ranks: (0, u8::MAX),
    is_tied: false,
};
pub(super) const OPTIONAL: Group = Group { is_optional: true, ..TENSOR };
pub(super) const STATE: Group = Group { is_state: true, ..TENSOR };

impl Group {
    pub(super) const fn list(self) -> Group {
        Group { is_list: true, ..self }
    }

    pub(super) const fn of(self, elements: &'static [Type]) -> Group {
        Group { elements, ..self }
    }

    pub(super) const fn tied(self) -> Group {
        Group { is_tied: true, ..self }
    }

    pub(super) const fn ranks(self, least: u8, most: u8) -> Group {
        Group { ranks: (least, most), ..self }
    }
}

/// What an op may need a newer kernel for.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    /// An operand, or a result, is stored in elements of this name.
    Input(usize, &'static str),
    Output(&'static str),
    /// An operand is not `none`.
    Given(usize),
    /// An operand has a scale for each index along an axis.
    PerAxis(usize),
    /// The first operand has more than four axes.
    HighRank,
    /// An attribute is above a number. `true` is 1.
    Above(Key, i64),
}

/// How the shapes of its operands and results go together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shapes {
    Free,
    Same,
    Broadcast,
}

#[derive(Clone, Copy)]
pub(crate) struct AttrRule {
    pub(crate) kind: AttrKind,
    pub(crate) is_required: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum AttrKind {
    /// Within these bounds.
    I32(i32, i32),
    I64,
    I64s,
    F32,
    F32s,
    Bool,
    Unit,
    Str,
    /// One of these strings. A file holds its index.
    OneOf(&'static [&'static str]),
    AnyType,
    Elements,
    ConstBytes,
    KernelType,
    MirrorMode,
    Sparsity,
    External,
}

pub(super) const fn required(kind: AttrKind) -> AttrRule {
    AttrRule { kind, is_required: true }
}

pub(super) const fn optional(kind: AttrKind) -> AttrRule {
    AttrRule { kind, is_required: false }
}

pub(super) const fn traits(all: &[Traits]) -> Traits {
    match all {
        [] => Traits::empty(),
        [first, rest @ ..] => first.union(traits(rest)),
    }
}

impl Row {
    /// The rule of the attribute called `key`.
    pub(crate) fn attr(&self, key: &str) -> Option<AttrKind> {
        Some(self.attrs[self.keys.iter().position(|&own| own == key)?].kind)
    }
}
