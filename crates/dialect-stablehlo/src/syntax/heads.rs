//! What stands between an op's name and its dictionary of attributes.

use super::labels::{labels, list, parse_value, print_value};
use crate::attrs::{CONV, DOT, parse_ints, parse_layout, print_ints, print_layout};
use crate::code::{Code, Family};
use crate::hlo::Hlo;
use crate::signature::{Kind, is_default, is_optional, signature};
use atoll_ir_core::{Attr, Diagnostic, Dict, Key, Operand, Parser, Printer, Result, Type};
use smallvec::SmallVec;

/// The labels within a convolution's `window = {...}`.
const WINDOW: [(&str, Key); 5] = [
    ("stride", "window_strides"),
    ("pad", "padding"),
    ("lhs_dilate", "lhs_dilation"),
    ("rhs_dilate", "rhs_dilation"),
    ("reverse", "window_reversal"),
];

/// The labels of `dot_general` that pair dimensions, with the fields of each side.
const PAIRS: [(&str, [Key; 2]); 2] = [
    ("batching_dims", ["lhs_batching_dimensions", "rhs_batching_dimensions"]),
    ("contracting_dims", ["lhs_contracting_dimensions", "rhs_contracting_dimensions"]),
];

const SLICE: [Key; 3] = ["start_indices", "limit_indices", "strides"];

/// What has been read of an op.
pub(super) struct Head {
    pub(super) code: Code,
    pub(super) family: Family,
    pub(super) operands: SmallVec<[Operand; 8]>,
    pub(super) attrs: Vec<(Key, Attr)>,
}

impl Head {
    pub(super) fn parse(&mut self, p: &mut Parser<'_>) -> Result {
        match self.code {
            Code::Compare => {
                self.value("comparison_direction", p)?;
                p.expect(",")?;
                if self.operands(p)? {
                    self.value("compare_type", p)?;
                }
            }
            Code::Composite => {
                self.value("name", p)?;
                self.operands = p.operand_list()?;
            }
            Code::Convolution => self.convolution(p)?,
            Code::CustomCall => {
                self.attrs.push(("call_target_name", p.symbol_name()?.into()));
                self.operands = p.enclosed_operands()?;
            }
            Code::DotGeneral => self.dot_general(p)?,
            Code::GetTupleElement => {
                self.operands.push(p.operand()?);
                p.expect("[")?;
                let (loc, index) = (p.here(), p.integer()?);
                let index = i32::try_from(index);
                let index = index.map_err(|_| Diagnostic::error(loc, "this index is too large"))?;
                self.attrs.push(("index", index.into()));
                p.expect("]")?;
            }
            Code::ReducePrecision => self.reduce_precision(p)?,
            Code::Slice => self.slice(p)?,
            Code::ChloTopK => {
                p.expect("(")?;
                let has_comma = self.operands(p)?;
                self.labelled(has_comma, p)?;
                p.expect(")")?;
            }
            _ => {
                let has_comma = self.operands(p)?;
                self.labelled(has_comma, p)?;
            }
        }
        Ok(())
    }

    /// The attributes that have been read, and `others`.
    pub(super) fn merged_with(&mut self, others: Dict) -> Dict {
        if self.attrs.is_empty() {
            return others;
        }
        others.merged(&Dict::from_entries(std::mem::take(&mut self.attrs)))
    }

    /// Reads operands with commas between, and says whether a comma follows the last.
    fn operands(&mut self, p: &mut Parser<'_>) -> Result<bool> {
        while p.peek() == Some(b'%') {
            self.operands.push(p.operand()?);
            if !p.eat(",") {
                return Ok(false);
            }
        }
        // TensorFlow writes a second comma for the indices that a slice of a scalar lacks.
        Ok(self.code == Code::DynamicSlice && p.eat(",") || !self.operands.is_empty())
    }

    fn labelled(&mut self, mut has_comma: bool, p: &mut Parser<'_>) -> Result {
        for &(label, key) in labels(self.code) {
            if (has_comma || self.operands.is_empty()) && p.eat_keyword(label) {
                p.expect("=")?;
                self.value(key, p)?;
                has_comma = p.eat(",");
            } else if !is_optional(self.code, key) {
                let comma = if has_comma || self.operands.is_empty() { "" } else { ", " };
                return Err(p.expected(&format!("`{comma}{label} =`")));
            }
        }
        if has_comma {
            Err(p.error("nothing that this op takes follows the comma"))
        } else {
            Ok(())
        }
    }

    fn value(&mut self, key: Key, p: &mut Parser<'_>) -> Result {
        self.attrs.push((key, parse_value(Kind::of(self.code, key), self.family, p)?));
        Ok(())
    }

    /// Reads `(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}`.
    fn convolution(&mut self, p: &mut Parser<'_>) -> Result {
        self.operands = p.enclosed_operands()?;
        label("dim_numbers", p)?;
        self.attrs.push(("dimension_numbers", CONV.attr_of(self.family, &parse_layout(p)?)));
        p.expect(",")?;
        label("window", p)?;
        p.list("{", "}", |p| {
            let mut unread =
                WINDOW.iter().filter(|(_, key)| self.attrs.iter().all(|it| it.0 != *key));
            let Some(&(_, key)) = unread.find(|(label, _)| p.eat_keyword(label)) else {
                return Err(
                    p.expected("`stride`, `pad`, `lhs_dilate`, `rhs_dilate` or `reverse`, once")
                );
            };
            p.expect("=")?;
            self.value(key, p)
        })
    }

    /// Reads `%a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1]`, and any labels.
    fn dot_general(&mut self, p: &mut Parser<'_>) -> Result {
        let (mut has_comma, mut fields) = (self.operands(p)?, Vec::new());
        for (index, (label, [lhs, rhs])) in PAIRS.into_iter().enumerate() {
            if has_comma && p.eat_keyword(label) {
                p.expect("=")?;
                fields.push((lhs, Attr::dense_array(Type::I64, &parse_ints(p)?)));
                p.expect("x")?;
                fields.push((rhs, Attr::dense_array(Type::I64, &parse_ints(p)?)));
                has_comma = p.eat(",");
            } else if index > 0 {
                return Err(p.expected(&format!("`, {label} =`")));
            }
        }
        let numbers = DOT.attr_of(self.family, &Dict::from_entries(fields));
        self.attrs.push(("dot_dimension_numbers", numbers));
        self.labelled(has_comma, p)
    }

    /// Reads `%x, format = e5m10`.
    fn reduce_precision(&mut self, p: &mut Parser<'_>) -> Result {
        self.operands.push(p.operand()?);
        p.expect(",")?;
        label("format", p)?;
        let (loc, word) = (p.here(), p.keyword()?);
        let bits = word.strip_prefix('e').and_then(|rest| rest.split_once('m'));
        let Some((Ok(exponent), Ok(mantissa))) =
            bits.map(|(e, m)| (e.parse::<i32>(), m.parse::<i32>()))
        else {
            return Err(Diagnostic::error(loc, "expected a format such as `e5m10`"));
        };
        self.attrs.extend([("exponent_bits", exponent.into()), ("mantissa_bits", mantissa.into())]);
        Ok(())
    }

    /// Reads `%x [0:2, 1:4:2]`.
    fn slice(&mut self, p: &mut Parser<'_>) -> Result {
        self.operands.push(p.operand()?);
        let mut lists = [Vec::new(), Vec::new(), Vec::new()];
        p.list("[", "]", |p| {
            lists[0].push(p.integer()?);
            p.expect(":")?;
            lists[1].push(p.integer()?);
            lists[2].push(if p.eat(":") { p.integer()? } else { 1 });
            Ok(())
        })?;
        let family = self.family;
        self.attrs.extend(SLICE.into_iter().zip(lists.map(|it| list(family, Type::I64, &it))));
        Ok(())
    }
}

/// Reads `word =`.
pub(super) fn label(word: &str, p: &mut Parser<'_>) -> Result {
    p.expect_keyword(word)?;
    p.expect("=")
}

/// Writes the head of `op`, and returns the attributes that are in it.
pub(super) fn print(op: Hlo<'_>, p: &mut Printer<'_>) -> SmallVec<[Key; 8]> {
    let mut writer = Writer { op, p, written: SmallVec::new() };
    writer.head();
    writer.written
}

struct Writer<'a, 'p> {
    op: Hlo<'a>,
    p: &'a mut Printer<'p>,
    written: SmallVec<[Key; 8]>,
}

impl Writer<'_, '_> {
    fn head(&mut self) {
        let op = self.op;
        match op.code {
            Code::Compare => {
                self.value(" ", "comparison_direction");
                self.operands(", ", "");
                self.value(", ", "compare_type");
            }
            Code::Composite => {
                self.value(" ", "name");
                self.operands(" ", "");
            }
            Code::Convolution => self.convolution(),
            Code::CustomCall => {
                self.p.text(" ");
                let target = op.ir.bytes_attr(op.op, "call_target_name");
                self.p.attrs().symbol(target.map_or(&[], |name| name));
                self.written.push("call_target_name");
                self.operands("(", ")");
            }
            Code::DotGeneral => self.dot_general(),
            Code::GetTupleElement => {
                self.operands(" ", &format!("[{}]", op.int("index")));
                self.written.push("index");
            }
            Code::ReducePrecision => {
                let keys = ["exponent_bits", "mantissa_bits"];
                let [exponent, mantissa] = keys.map(|key| op.int(key));
                self.operands(" ", &format!(", format = e{exponent}m{mantissa}"));
                self.written.extend(keys);
            }
            Code::Slice => self.slice(),
            Code::ChloTopK => {
                self.operands("(", "");
                self.labelled(", ", labels(op.code));
                self.p.text(")");
            }
            code if signature(code).0.is_empty() => self.labelled(" ", labels(code)),
            code => {
                self.operands(" ", "");
                self.labelled(", ", labels(code));
            }
        }
    }

    fn operands(&mut self, before: &str, after: &str) {
        self.p.text(before);
        self.p.values(self.op.operands());
        self.p.text(after);
    }

    fn labelled(&mut self, mut before: &str, labels: &[(&str, Key)]) {
        for &(label, key) in labels {
            if self.op.attr(key).is_some_and(|attr| !is_default(key, attr)) {
                self.p.text(before);
                self.p.text(label);
                self.value(" = ", key);
                before = ", ";
            }
        }
    }

    fn value(&mut self, before: &str, key: Key) {
        if let Some(attr) = self.op.attr(key) {
            self.p.text(before);
            print_value(Kind::of(self.op.code, key), attr, &mut self.p.attrs());
            self.written.push(key);
        }
    }

    fn convolution(&mut self) {
        self.operands("(", ") dim_numbers = ");
        if print_layout(self.op.fields("dimension_numbers", &CONV), &mut self.p.attrs()) {
            self.written.push("dimension_numbers");
        }
        self.p.text(", window = {");
        self.labelled("", &WINDOW);
        self.p.text("}");
    }

    fn dot_general(&mut self) {
        self.operands(" ", "");
        let fields = self.op.fields("dot_dimension_numbers", &DOT);
        for (index, (label, keys)) in PAIRS.into_iter().enumerate() {
            let [lhs, rhs] =
                keys.map(|key| fields.get(key).and_then(Attr::to_ints).unwrap_or_default());
            if index > 0 || !lhs.is_empty() || !rhs.is_empty() {
                let w = &mut self.p.attrs();
                w.text(", ");
                w.text(label);
                w.text(" = ");
                print_ints(&lhs, w);
                w.text(" x ");
                print_ints(&rhs, w);
            }
        }
        self.written.push("dot_dimension_numbers");
        self.labelled(", ", labels(Code::DotGeneral));
    }

    fn slice(&mut self) {
        self.operands(" ", " [");
        let [starts, limits, strides] = SLICE.map(|key| self.op.ints(key));
        let ranges = starts.into_iter().zip(limits).zip(strides);
        self.p.attrs().list(ranges, |w, ((start, limit), stride)| {
            w.int(start);
            w.text(":");
            w.int(limit);
            if stride != 1 {
                w.text(":");
                w.int(stride);
            }
        });
        self.p.text("]");
        self.written.extend(SLICE);
    }
}
