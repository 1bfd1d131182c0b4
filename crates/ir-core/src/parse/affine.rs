//! Reads affine maps, integer sets and strided layouts. No op of ours looks inside them, so they
//! are checked and then kept as text, with the usual spacing and names.

use super::Parser;
use crate::collections::HashMap;
use crate::{Attr, Result};

/// The dimensions and symbols that an expression may use, each with its usual name.
type Variables<'a> = HashMap<&'a [u8], String>;

impl<'a> Parser<'a> {
    /// Reads what follows `affine_map`.
    pub(super) fn affine_map(&mut self, _start: usize) -> Result<Attr> {
        let mut text = String::from("affine_map<");
        let variables = self.affine_variables(&mut text)?;
        self.expect("->")?;
        text += " -> ";
        self.copy_list(["(", ")"], &mut text, |p, text| p.affine_sum(&variables, text).map(drop))?;
        self.expect(">")?;
        Ok(Attr::opaque(text + ">", None))
    }

    /// Reads what follows `affine_set`.
    pub(super) fn affine_set(&mut self, _start: usize) -> Result<Attr> {
        let mut text = String::from("affine_set<");
        let variables = self.affine_variables(&mut text)?;
        self.expect(":")?;
        text += " : ";
        self.copy_list(["(", ")"], &mut text, |p, text| {
            p.affine_sum(&variables, text)?;
            let relation = [">", "<", "="].into_iter().find(|first| p.eat(first));
            let relation = relation.ok_or_else(|| p.expected("`>=`, `<=` or `==`"))?;
            p.expect("=")?;
            *text += &format!(" {relation}= ");
            p.affine_sum(&variables, text).map(drop)
        })?;
        self.expect(">")?;
        Ok(Attr::opaque(text + ">", None))
    }

    /// Reads what follows `strided`.
    pub(super) fn strided(&mut self, _start: usize) -> Result<Attr> {
        let size = |p: &mut Self| -> Result<String> {
            Ok(if p.eat("?") { "?".to_owned() } else { p.integer()?.to_string() })
        };
        let mut text = String::from("strided<");
        self.expect("<")?;
        self.copy_list(["[", "]"], &mut text, |p, text| size(p).map(|size| *text += &size))?;
        if self.eat(",") {
            self.expect_keyword("offset")?;
            self.expect(":")?;
            let offset = size(self)?;
            if offset != "0" {
                text += &format!(", offset: {offset}");
            }
        }
        self.expect(">")?;
        Ok(Attr::opaque(text + ">", None))
    }

    /// Reads `<(dimensions)[symbols]`.
    fn affine_variables(&mut self, text: &mut String) -> Result<Variables<'a>> {
        self.expect("<")?;
        let mut variables = Variables::new();
        for (brackets, prefix) in [(["(", ")"], 'd'), (["[", "]"], 's')] {
            if prefix == 's' && self.peek() != Some(b'[') {
                break;
            }
            let first = variables.len();
            self.copy_list(brackets, text, |p, text| {
                let (start, name) = (p.cursor.pos, p.keyword()?);
                let usual = format!("{prefix}{}", variables.len() - first);
                *text += &usual;
                match variables.insert(name.as_bytes(), usual) {
                    Some(_) => Err(p.error_at(start, format!("`{name}` is already defined"))),
                    None => Ok(()),
                }
            })?;
        }
        Ok(variables)
    }

    /// Reads an expression, and says whether it uses a dimension.
    fn affine_sum(&mut self, variables: &Variables<'a>, text: &mut String) -> Result<bool> {
        let mut has_dimension = self.affine_product(variables, text)?;
        while let Some(operator) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) {
            *text += &format!(" {operator} ");
            has_dimension |= self.affine_product(variables, text)?;
        }
        Ok(has_dimension)
    }

    fn affine_product(&mut self, variables: &Variables<'a>, text: &mut String) -> Result<bool> {
        let mut has_dimension = self.nested(|p| p.affine_operand(variables, text))?;
        loop {
            let start = self.cursor.pos;
            let is_next = |&operator: &&str| match operator {
                "*" => self.eat(operator),
                _ => self.eat_keyword(operator),
            };
            let Some(operator) = ["*", "floordiv", "ceildiv", "mod"].into_iter().find(is_next)
            else {
                return Ok(has_dimension);
            };
            *text += &format!(" {operator} ");
            if self.nested(|p| p.affine_operand(variables, text))? {
                if has_dimension || operator != "*" {
                    return Err(self.error_at(start, format!("this `{operator}` is not affine")));
                }
                has_dimension = true;
            }
        }
    }

    fn affine_operand(&mut self, variables: &Variables<'a>, text: &mut String) -> Result<bool> {
        if self.eat("-") {
            *text += "-";
            return self.nested(|p| p.affine_operand(variables, text));
        }
        if self.eat("(") {
            *text += "(";
            let has_dimension = self.affine_sum(variables, text)?;
            *text += ")";
            return self.expect(")").map(|()| has_dimension);
        }
        if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            *text += &self.integer()?.to_string();
            return Ok(false);
        }
        let word = self.peek_word();
        let name = variables.get(word).ok_or_else(|| self.expected("a dimension or a symbol"))?;
        self.advance(word.len());
        *text += name;
        Ok(name.starts_with('d'))
    }

    /// Reads a list, and writes its brackets and commas to `text`.
    fn copy_list(
        &mut self,
        [open, close]: [&str; 2],
        text: &mut String,
        mut item: impl FnMut(&mut Self, &mut String) -> Result,
    ) -> Result {
        *text += open;
        let mut separator = "";
        self.list(open, close, |p| {
            *text += std::mem::replace(&mut separator, ", ");
            item(p, text)
        })?;
        *text += close;
        Ok(())
    }
}

/// Whether `attr` says how a memref is laid out.
pub(super) fn is_layout(attr: &Attr) -> bool {
    matches!(attr, Attr::Opaque(it) if it.text.starts_with("affine_map<") || it.text.starts_with("strided<"))
}

/// How many dimensions the layout `attr` is for.
pub(super) fn layout_rank(attr: &Attr) -> usize {
    let Attr::Opaque(layout) = attr else { return 0 };
    let dimensions = layout.text.split(['(', '[', ')', ']']).nth(1).unwrap_or_default();
    dimensions.split_terminator(',').count()
}

/// Whether `attr` is the map that leaves `rank` dimensions as they are.
pub(super) fn is_identity_map(attr: &Attr, rank: usize) -> bool {
    let dimensions = Vec::from_iter((0..rank).map(|index| format!("d{index}"))).join(", ");
    *attr == Attr::opaque(format!("affine_map<({dimensions}) -> ({dimensions})>"), None)
}
