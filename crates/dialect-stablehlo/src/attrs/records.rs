//! Attributes with named fields: `#stablehlo.gather<offset_dims = [1], index_vector_dim = 1>`.

use super::enums::RESULT_ACCURACY_MODE;
use super::layout::{parse_layout, print_layout};
use crate::code::Family;
use atoll_ir_core::{Attr, AttrDef, AttrWriter, Diagnostic, Dict, Key, Parser, Result, Type};

/// A kind of attribute with named fields.
pub struct Record {
    /// Its name, without the dialect's.
    pub name: &'static str,
    /// In the order of the text.
    pub(crate) layout: &'static [(Key, Field)],
    style: Style,
    /// By [`Family`].
    pub(crate) defs: [AttrDef; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    Int,
    Ints,
    Bool,
    Float,
    Type,
    Mode,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Every field is written.
    Full,
    /// Numbers that are zero and lists that are empty are left out.
    Sparse,
    /// The short form of a convolution's dimensions, or else `raw` and the fields.
    Layout,
}

macro_rules! records {
    ($($(#[$doc:meta])* $kind:ident $name:literal $style:ident { $($key:ident: $field:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        ///
        #[doc = concat!("Fields:", $(" `", stringify!($key), "`"),*)]
        pub static $kind: Record = Record {
            name: $name,
            layout: &[$((stringify!($key), Field::$field)),*],
            style: Style::$style,
            defs: [
                records!(@def $kind "stablehlo." $name StableHlo),
                records!(@def $kind "chlo." $name Chlo),
                records!(@def $kind "mhlo." $name Mhlo),
            ],
        };
    )*};
    (@def $kind:ident $dialect:literal $name:literal $family:ident) => {
        AttrDef::new(
            concat!($dialect, $name),
            |p| Ok(vec![$kind.parse_fields(Family::$family, p)?.into()]),
            |params, w| $kind.print_fields(params.first().and_then(Attr::as_dict), w),
        )
    };
}

records! {
    /// The dimensions of `dot_general`.
    DOT "dot" Sparse {
        lhs_batching_dimensions: Ints, rhs_batching_dimensions: Ints,
        lhs_contracting_dimensions: Ints, rhs_contracting_dimensions: Ints,
    }
    /// The dimensions of `chlo.ragged_dot`.
    RAGGED_DOT "ragged_dot" Sparse {
        lhs_batching_dimensions: Ints, rhs_batching_dimensions: Ints,
        lhs_contracting_dimensions: Ints, rhs_contracting_dimensions: Ints,
        lhs_ragged_dimensions: Ints, rhs_group_dimensions: Ints,
    }
    /// The dimensions of `gather`.
    GATHER "gather" Sparse {
        offset_dims: Ints, collapsed_slice_dims: Ints,
        operand_batching_dims: Ints, start_indices_batching_dims: Ints,
        start_index_map: Ints, index_vector_dim: Int,
    }
    /// The dimensions of `scatter`.
    SCATTER "scatter" Sparse {
        update_window_dims: Ints, inserted_window_dims: Ints,
        input_batching_dims: Ints, scatter_indices_batching_dims: Ints,
        scatter_dims_to_operand_dims: Ints, index_vector_dim: Int,
    }
    /// The dimensions of `convolution`.
    CONV "conv" Layout {
        input_batch_dimension: Int, input_feature_dimension: Int, input_spatial_dimensions: Ints,
        kernel_input_feature_dimension: Int, kernel_output_feature_dimension: Int,
        kernel_spatial_dimensions: Ints,
        output_batch_dimension: Int, output_feature_dimension: Int, output_spatial_dimensions: Ints,
    }
    /// The channel of a transfer or a collective.
    CHANNEL_HANDLE "channel_handle" Full { handle: Int, type: Int }
    /// A result of a `custom_call` that shares the memory of an operand.
    OUTPUT_OPERAND_ALIAS "output_operand_alias" Full {
        output_tuple_indices: Ints, operand_index: Int, operand_tuple_indices: Ints,
    }
    /// How an accelerator is to compute a `dot_general`.
    DOT_ALGORITHM "dot_algorithm" Full {
        lhs_precision_type: Type, rhs_precision_type: Type, accumulation_type: Type,
        lhs_component_count: Int, rhs_component_count: Int, num_primitive_operations: Int,
        allow_imprecise_accumulation: Bool,
    }
    /// How close to the truth the result of a function such as `exponential` must be.
    RESULT_ACCURACY "result_accuracy" Sparse { atol: Float, rtol: Float, ulps: Int, mode: Mode }
}

impl Record {
    /// StableHLO's attribute with these fields. Those that are missing are zero, false or empty.
    pub fn attr(&'static self, fields: &Dict) -> Attr {
        self.attr_of(Family::StableHlo, fields)
    }

    /// Every field of an attribute of this kind, in any of the dialects.
    pub fn fields<'a>(&'static self, attr: &'a Attr) -> Option<&'a Dict> {
        self.defs.iter().find_map(|def| attr.as_dialect(def))?.first()?.as_dict()
    }

    pub(crate) fn attr_of(&'static self, family: Family, fields: &Dict) -> Attr {
        Attr::dialect(&self.defs[family as usize], [self.completed(family, fields).into()])
    }

    pub(crate) fn is(&'static self, family: Family, attr: &Attr) -> bool {
        attr.as_dialect(&self.defs[family as usize]).is_some() && self.fields(attr).is_some()
    }

    fn completed(&self, family: Family, fields: &Dict) -> Dict {
        let value =
            |key, field: Field| fields.get(key).cloned().unwrap_or_else(|| field.zero(family));
        Dict::from_entries(
            self.layout.iter().map(|&(key, field)| (key, value(key, field))).collect(),
        )
    }

    /// Reads `<name = value, ...>`.
    pub(crate) fn parse_fields(&self, family: Family, p: &mut Parser<'_>) -> Result<Dict> {
        let start = p.here();
        p.expect("<")?;
        if self.style == Style::Layout && !p.eat_keyword("raw") {
            let fields = parse_layout(p)?;
            return p.expect(">").map(|()| fields);
        }
        let mut fields = Dict::EMPTY;
        while !p.eat(">") {
            let (loc, word) = (p.here(), p.keyword()?);
            let Some(&(key, field)) = self.layout.iter().find(|(key, _)| *key == word) else {
                return Err(Diagnostic::error(
                    loc,
                    format!("`{}` has no field `{word}`", self.name),
                ));
            };
            if fields.contains(key) {
                return Err(Diagnostic::error(loc, format!("the field `{key}` is given twice")));
            }
            p.expect("=")?;
            fields = fields.with(key, field.parse(family, p)?);
            if p.peek() != Some(b'>') {
                p.expect(",")?;
            }
        }
        if self.style == Style::Full
            && let Some((key, _)) = self
                .layout
                .iter()
                .find(|&&(key, field)| field != Field::Ints && !fields.contains(key))
        {
            return Err(Diagnostic::error(
                start,
                format!("`{}` needs the field `{key}`", self.name),
            ));
        }
        Ok(self.completed(family, &fields))
    }

    /// Writes `<name = value, ...>`.
    pub(crate) fn print_fields(&self, fields: Option<&Dict>, w: &mut AttrWriter<'_>) {
        let fields = fields.cloned().unwrap_or_default();
        w.text("<");
        if self.style == Style::Layout {
            if print_layout(&fields, w) {
                return w.text(">");
            }
            w.text("raw ");
        }
        let values = self.layout.iter().filter_map(|&(key, _)| Some((key, fields.get(key)?)));
        let shown = values.filter(|(_, value)| self.style == Style::Full || !is_nothing(value));
        w.list(shown, |w, (key, value)| {
            w.text(key);
            w.text(" = ");
            match (value, value.as_float()) {
                (Attr::Int(int, _), _) => w.int(*int),
                (Attr::DenseArray(_), _) => print_ints(&value.to_ints().unwrap_or_default(), w),
                (_, Some(float)) => w.float(float),
                _ => w.attr(value),
            }
        });
        w.text(">");
    }
}

/// Whether a field is zero or empty.
pub(crate) fn is_nothing(value: &Attr) -> bool {
    match value {
        Attr::DenseArray(list) => list.is_empty(),
        _ => matches!(value, Attr::Int(0, _) | Attr::Float(0, _)),
    }
}

impl Field {
    fn zero(self, family: Family) -> Attr {
        match self {
            Field::Int => 0_i64.into(),
            Field::Ints => Attr::dense_array(Type::I64, &[]),
            Field::Bool => false.into(),
            Field::Float => Attr::float(0.0, Type::F64),
            Field::Type => Type::NONE.into(),
            Field::Mode => RESULT_ACCURACY_MODE.attr_of(family, "DEFAULT"),
        }
    }

    fn parse(self, family: Family, p: &mut Parser<'_>) -> Result<Attr> {
        Ok(match self {
            Field::Int => p.integer()?.into(),
            Field::Ints => Attr::dense_array(Type::I64, &parse_ints(p)?),
            Field::Bool => parse_bool(p)?.into(),
            Field::Float => Attr::float(p.float()?, Type::F64),
            Field::Type => p.ty()?.into(),
            Field::Mode => RESULT_ACCURACY_MODE.parse(family, p)?,
        })
    }
}

/// Reads `true` or `false`, or the 1 or 0 that older files have.
pub(crate) fn parse_bool(p: &mut Parser<'_>) -> Result<bool> {
    let spellings = [("true", true), ("false", false), ("1", true), ("0", false)];
    let found = spellings.into_iter().find(|(word, _)| p.eat_keyword(word));
    found.map(|(_, value)| value).ok_or_else(|| p.expected("`true` or `false`"))
}

/// Reads `[1, 2]`.
pub(crate) fn parse_ints(p: &mut Parser<'_>) -> Result<Vec<i64>> {
    let mut values = Vec::new();
    p.list("[", "]", |p| p.integer().map(|value| values.push(value)))?;
    Ok(values)
}

/// Writes `[1, 2]`.
pub(crate) fn print_ints(values: &[i64], w: &mut AttrWriter<'_>) {
    w.text("[");
    w.list(values, |w, &value| w.int(value));
    w.text("]");
}
