//! The spellings in dumps of older versions of MLIR. These are tried only where today's spelling
//! fails, so they cost other files nothing.

use super::Parser;
use crate::ops::func::{FUNCTION_TYPE, Function};
use crate::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES, SYM_VISIBILITY, VALUE, arith, func};
use crate::{Attr, Key, NewOp, OpDef, Result, Type, View};

/// Stands for the op that once ended every module, which is dropped.
pub(super) static MODULE_TERMINATOR: OpDef = OpDef::new("builtin.module_terminator");

/// Keys that have been renamed, with their new names.
const KEYS: [(Key, Key); 2] = [
    ("operand_segment_sizes", OPERAND_SEGMENT_SIZES),
    ("result_segment_sizes", RESULT_SEGMENT_SIZES),
];

/// Stands for `constant`, which became two ops.
static CONSTANT: OpDef = OpDef::new("std.constant").with_parse(|p, op| {
    op.def = if p.peek() == Some(b'@') { func::FuncConstant::DEF } else { arith::Constant::DEF };
    (op.def.parse)(p, op)
});

impl Parser<'_> {
    /// The op that was once called `name`.
    pub(super) fn older_op(&mut self, name: &str) -> Option<&'static OpDef> {
        let def = match name.strip_prefix("std.").unwrap_or(name) {
            "constant" => &CONSTANT,
            "module_terminator" => &MODULE_TERMINATOR,
            "func" | "builtin.func" => Function::DEF,
            "tensor_cast" => self.registry.op("tensor.cast")?,
            short => ["func", "cf", "arith", "builtin"]
                .into_iter()
                .find_map(|dialect| self.registry.op(&format!("{dialect}.{short}")))?,
        };
        // Today's printer also shortens `func.constant`.
        self.is_older |= name != "constant";
        Some(def)
    }

    /// Whether the text has so far used a spelling of an older version.
    pub(crate) fn is_older(&self) -> bool {
        self.is_older
    }

    /// Notes the first use of an attribute's name.
    pub(super) fn note_key(&mut self, key: Key) {
        self.is_older |= KEYS.iter().any(|(old, _)| *old == key);
    }

    /// Today's spelling of `older`, if a dialect knows one.
    pub(super) fn respelled(&self, older: &str) -> Option<String> {
        self.registry.dialects().iter().find_map(|dialect| (dialect.respell)(older))
    }

    /// Reads what follows `opaque`: a tensor that was elided, or that only its dialect can read.
    pub(super) fn older_opaque(&mut self, start: usize) -> Result<Attr> {
        self.expect("<")?;
        let dialect = self.string()?;
        self.expect(",")?;
        let data = self.string()?;
        self.expect(">")?;
        if *data == *b"0xDEADBEEF" {
            return self.resource_named(crate::resource::ELIDED.into());
        }
        let text = self.respelled(&format!("opaque<{dialect:?}, {data:?}>"));
        let text = text.ok_or_else(|| {
            self.error_at(start, format!("no known dialect reads the tensors of {dialect:?}"))
        })?;
        Ok(Attr::opaque(text, Some(self.colon_type()?)))
    }

    /// Gives `op` today's attributes.
    #[cold]
    pub(super) fn modernize(&self, op: &mut NewOp) {
        if op.def == &CONSTANT {
            let is_function = op.attrs.get(VALUE).is_some_and(|value| value.as_symbol().is_some());
            op.def = if is_function { func::FuncConstant::DEF } else { arith::Constant::DEF };
        }
        for (old, new) in KEYS.into_iter().filter(|(_, new)| op.def.properties().contains(new)) {
            if let Some(sizes) = op.attrs.get(old).and_then(segment_sizes) {
                op.attrs = op.attrs.without(old).with(new, Attr::dense_array(Type::I32, &sizes));
            }
        }
        if op.def != Function::DEF {
            return;
        }
        if !op.attrs.contains(FUNCTION_TYPE)
            && let Some(ty) = op.attrs.get("type")
        {
            op.attrs = op.attrs.without("type").with(FUNCTION_TYPE, ty);
        }
        let is_declaration =
            op.regions.first().is_some_and(|&body| self.ir.blocks(body).is_empty());
        if is_declaration && !op.attrs.contains(SYM_VISIBILITY) {
            op.attrs = op.attrs.with(SYM_VISIBILITY, "private");
        }
    }
}

/// The numbers in `array<i32: 2, 0>`, or in `dense<[2, 0]> : vector<2xi32>`.
fn segment_sizes(attr: &Attr) -> Option<Vec<i64>> {
    let Attr::Opaque(vector) = attr else { return attr.to_ints() };
    let len: u8 = vector.ty?.text().strip_prefix("vector<")?.split_once('x')?.0.parse().ok()?;
    let items = vector.text.strip_prefix("dense")?.trim_matches(['<', '[', ']', '>']).split(',');
    let sizes: Vec<i64> = items.map(|item| item.trim().parse().ok()).collect::<Option<_>>()?;
    Some(if let [size] = sizes[..] { vec![size; len.into()] } else { sizes })
}
