//! Reads the first line of each [pattern](super::lines), and makes the ops of the others from that.
//!
//! A template is taken from the ops that reading made, so it works for any op's syntax. A line that
//! does not fit its template in every way is read as usual, which also finds what is wrong with it.

use super::Parser;
use super::lines::{Line, Lines, Name};
use super::names::Operand;
use super::ops::MAX_TAIL;
use super::table::{Definition, Renumbering};
use crate::collections::HashMap;
use crate::limits::MAX_NESTING;
use crate::{Block, Body, Dict, Loc, Op, OpDef, Result, Type, Value};
use smallvec::SmallVec;

pub(super) struct Templates {
    pub lines: Lines,
    /// From the stems of the current batch to the parser's.
    stems: Renumbering,
    by_pattern: Vec<Option<Box<Template>>>,
    /// The values that the current line names, and then those that its ops have made so far.
    values: Vec<Value>,
    operands: Vec<Value>,
}

/// The ops of one line: one op, which may have one block of ops without regions.
struct Template {
    /// The type of each value that the line uses.
    types: Vec<Type>,
    /// How many results each of the line's first names stands for.
    counts: SmallVec<[u32; 2]>,
    inner: Option<Vec<Part>>,
    outer: Part,
}

struct Part {
    def: &'static OpDef,
    attrs: Dict,
    /// Places in [`Templates::values`].
    operands: SmallVec<[u32; 4]>,
    results: SmallVec<[Type; 2]>,
    /// `None` if it has the location at the end of the line.
    column: Option<Column>,
}

/// So many bytes after so many of a line's names, whose lengths differ from line to line.
#[derive(Clone, Copy)]
struct Column {
    names: usize,
    bytes: u32,
}

impl Templates {
    /// The templates of a text of `len` bytes.
    pub(super) fn new(len: usize) -> Self {
        let (stems, by_pattern, values, operands) = Default::default();
        Templates { lines: Lines::new(len), stems, by_pattern, values, operands }
    }
}

impl Parser<'_> {
    /// Reads one op that starts with the names of its results, and adds it to `block`.
    pub(super) fn op_with_results(&mut self, block: Block) -> Result {
        let Some(mut templates) = self.templates.take() else { return self.op(block, false) };
        let may_repeat = !self.is_older && self.depth < MAX_NESTING;
        let line = self.line_here(&mut templates).filter(|line| line.is_followed && may_repeat);
        let Some(line) = line else {
            self.templates = Some(templates);
            return self.op(block, false);
        };
        let is_stamped = self.stamp(&mut templates, &line, block);
        self.templates = Some(templates);
        if is_stamped? { Ok(()) } else { self.read_and_learn(&line, block) }
    }

    #[inline]
    fn line_here(&mut self, templates: &mut Templates) -> Option<Line> {
        let pos = self.cursor.pos;
        loop {
            if let Some(line) = templates.lines.first_from(pos) {
                return (line.start == pos).then(|| line.clone());
            }
            if !templates.lines.next_batch(self.src) {
                return None;
            }
            templates.stems = self.stems.renumbering(&templates.lines.batch.stems);
        }
    }

    /// Makes the ops of `line` if it fits a template, and says whether it does.
    #[inline]
    fn stamp(&mut self, templates: &mut Templates, line: &Line, block: Block) -> Result<bool> {
        let Templates { lines, stems, by_pattern, values, operands } = templates;
        let Some(Some(template)) = by_pattern.get(line.pattern as usize) else { return Ok(false) };
        let names = lines.names(line);
        let (defined, used) = names.split_at(line.results.into());
        values.clear();
        for (&name, &ty) in used.iter().zip(&template.types) {
            let operand = self.operand_in(line, name, stems);
            match self.known_value(operand) {
                Some(value) if self.ir.ty(value) == ty => values.push(value),
                _ => return Ok(false),
            }
        }

        let (number, first_column) = (self.cursor.line, self.column());
        self.advance(line.bare_len.into());
        let alias = if line.bare_len < line.len { self.optional_loc()? } else { None };
        self.make_room(template.outer.results.len())?;
        let (ir, file) = (&mut self.ir, &self.file);
        let mut make = |ir: &mut Body, part: &Part, block: Block| {
            operands.clear();
            operands.extend(part.operands.iter().map(|&place| values[place as usize]));
            let loc = match part.column {
                Some(column) => file.at(number, first_column + column.offset(names)),
                None => alias.clone().unwrap_or_default(),
            };
            let op = ir.create_op(part.def, operands, &part.results, part.attrs.clone(), loc);
            ir.append(block, op);
            for &result in ir.results(op) {
                values.push(result);
            }
            op
        };
        let region = template.inner.as_ref().map(|parts| {
            let region = ir.new_region();
            let inside = ir.add_block(region);
            for part in parts {
                make(ir, part, inside);
            }
            region
        });
        let op = make(ir, &template.outer, block);
        if let Some(region) = region {
            ir.attach_region(op, region);
        }

        let mut first = values.len() - template.outer.results.len();
        for (&name, &count) in defined.iter().zip(&template.counts) {
            let name = self.operand_in(line, name, stems);
            self.define(name, Definition { first: values[first], count })?;
            first += count as usize;
        }
        Ok(true)
    }

    #[inline(always)]
    fn operand_in(&mut self, line: &Line, name: Name, stems: &Renumbering) -> Operand {
        let start = line.start + usize::from(name.start);
        let place = stems
            .apply(name.place)
            .unwrap_or_else(|| self.stems.place(&self.src[start + 1..][..name.len.into()]));
        Operand { start, len: name.len.into(), index: name.index.into(), place }
    }

    #[inline(never)]
    fn read_and_learn(&mut self, line: &Line, block: Block) -> Result {
        let (number, first_column) = (self.cursor.line, self.column());
        let (ops, expanded) = (self.ir.op_count(), self.expanded.others);
        self.op(block, false)?;
        // Text that aliases stand for is counted when it is read, so a template may hold little.
        if self.cursor.token_end != line.start + usize::from(line.len)
            || self.expanded.others - expanded > MAX_TAIL
        {
            return Ok(());
        }
        let (Some(op), Some(mut templates)) = (self.ir.last_op(block), self.templates.take())
        else {
            return Ok(());
        };
        if self.ir.walk(op).count() + ops == self.ir.op_count()
            && let Some(template) = self.template(&templates, line, op, (number, first_column))
        {
            let (all, pattern) = (&mut templates.by_pattern, line.pattern as usize);
            all.resize_with(all.len().max(pattern + 1), || None);
            all[pattern] = Some(Box::new(template));
        }
        self.templates = Some(templates);
        Ok(())
    }

    /// The template of `op`, which has just been read from `line`, if each of its operands is
    /// plainly one of the line's names, and each of those is one. A name may also be in a string.
    fn template(
        &mut self,
        templates: &Templates,
        line: &Line,
        op: Op,
        (number, first_column): (u32, u32),
    ) -> Option<Template> {
        let (names, stems) = (templates.lines.names(line), &templates.stems);
        let (defined, used) = names.split_at(line.results.into());
        let (mut counts, mut types, mut places) = (SmallVec::new(), Vec::new(), HashMap::new());
        for &name in defined {
            let name = self.operand_in(line, name, stems);
            counts.push(self.definition(name)?.count);
        }
        for &name in used {
            let name = self.operand_in(line, name, stems);
            let value = self.known_value(name)?;
            add_new(&mut places, value)?;
            types.push(self.ir.ty(value));
        }
        let alias = self.loc_alias(line);
        let (ir, mut is_used) = (&self.ir, vec![false; used.len()]);
        let mut part = |op: Op| {
            let mut operands = SmallVec::new();
            for operand in ir.operands(op) {
                let place = *places.get(operand)?;
                if let Some(is_used) = is_used.get_mut(place as usize) {
                    *is_used = true;
                }
                operands.push(place);
            }
            for &result in ir.results(op) {
                add_new(&mut places, result)?;
            }
            let in_line = ir.loc(op).as_position().filter(|at| at.1 == number).map(|at| at.2);
            let column = match (in_line, alias.as_ref() == Some(ir.loc(op))) {
                (Some(column), false) => Some(Column::at(column.checked_sub(first_column)?, names)),
                (None, true) => None,
                _ => return None,
            };
            let results = ir.results(op).iter().map(|&result| ir.ty(result)).collect();
            let (def, attrs) = (ir.def(op), ir.attrs(op).clone());
            ir.successors(op).is_empty().then_some(Part { def, attrs, operands, results, column })
        };
        let inner = match *ir.regions(op) {
            [] => None,
            [region]
                if let &[block] = ir.blocks(region)
                    && ir.args(block).is_empty()
                    && ir.ops(block).all(|inner| ir.regions(inner).is_empty()) =>
            {
                Some(ir.ops(block).map(&mut part).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        let outer = part(op)?;
        (!is_used.contains(&false)).then_some(Template { types, counts, inner, outer })
    }

    /// The location at the end of `line`, which has been read.
    fn loc_alias(&mut self, line: &Line) -> Option<Loc> {
        if line.bare_len == line.len {
            return None;
        }
        let resume = self.cursor;
        self.cursor.pos = line.start + usize::from(line.bare_len) + 1;
        let loc = self.optional_loc().ok().flatten();
        self.cursor = resume;
        loc
    }
}

/// Gives `value` the next place, unless it has one.
fn add_new(places: &mut HashMap<Value, u32>, value: Value) -> Option<()> {
    places.insert(value, places.len() as u32).is_none().then_some(())
}

impl Column {
    fn at(offset: u32, names: &[Name]) -> Column {
        let before = names.partition_point(|name| u32::from(name.end) <= offset);
        Column { names: before, bytes: offset - Column { names: before, bytes: 0 }.offset(names) }
    }

    #[inline]
    fn offset(self, names: &[Name]) -> u32 {
        self.bytes + self.names.checked_sub(1).map_or(0, |last| names[last].end.into())
    }
}
