//! Names every value before anything is printed, as MLIR does.
//!
//! A region's own values are named first, and each region inside it continues from there, so
//! siblings reuse names. In generic form nothing is reused, and inner regions go last to first.

use super::words::{push_decimal, push_prefix, short_decimal};
use crate::collections::IndexSet;
use crate::{Body, Handle, HandleMap, Item, Module, Op, Region, Value};
use std::borrow::Cow;

/// The names of the values of a module's top, and of each function and module in it.
pub(super) struct ModuleNames {
    pub top: Names,
    pub children: HandleMap<Op, ModuleNames>,
}

/// The names of the values of one body.
pub(super) struct Names {
    by_slot: Vec<Name>,
    /// The words that names start with. The first two are `""` and `"arg"`.
    stems: IndexSet<Cow<'static, str>>,
    /// What comes before the number for each stem, and its length, if that fits.
    heads: Vec<Option<([u8; 16], u8)>>,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    stem: u32,
    /// What follows the stem, or `NONE`.
    number: u32,
    /// The value's place in a group of results that share the name, or `NONE` if it is alone.
    pub place: u32,
}

pub(super) const NONE: u32 = u32::MAX;
const PLAIN: u32 = 0;
const ARG: u32 = 1;

#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    arg: u32,
    /// The next suffix for a stem that is taken.
    clash: u32,
}

struct Namer<'a> {
    ir: &'a Body,
    module: Option<&'a Module>,
    is_generic: bool,
    names: ModuleNames,
    next: Counters,
    /// For each stem, whether a value in scope has it bare.
    is_taken: Vec<bool>,
    /// The stems that are taken, in order, so that a region can release its own.
    taken: Vec<u32>,
}

impl ModuleNames {
    pub(super) fn new(ir: &Body, module: Option<&Module>, is_generic: bool) -> Self {
        ModuleNames::counting_from(ir, module, is_generic, &mut Counters::default())
    }

    fn counting_from(
        ir: &Body,
        module: Option<&Module>,
        is_generic: bool,
        next: &mut Counters,
    ) -> Self {
        let (by_slot, stems) = (Vec::with_capacity(ir.value_count()), ["", "arg"].map(Cow::from));
        let top = Names { by_slot, stems: stems.into_iter().collect(), heads: Vec::new() };
        let names = ModuleNames { top, children: HandleMap::new() };
        let mut namer = Namer {
            ir,
            module,
            is_generic,
            names,
            next: *next,
            is_taken: Vec::new(),
            taken: Vec::new(),
        };
        namer.inside(ir.root());
        *next = namer.next;
        let top = &mut namer.names.top;
        top.heads = (0..).zip(&top.stems).map(|(index, stem)| head(index, stem)).collect();
        namer.names
    }
}

impl Namer<'_> {
    fn inside(&mut self, op: Op) {
        let child = match self.module.map(|module| (module, module.item(op))) {
            Some((module, Item::Func(func))) => Some((&module[func], None)),
            Some((_, Item::Module(_, inner))) => Some((inner.top(), Some(inner))),
            _ => None,
        };
        if let Some((ir, module)) = child {
            let names = ModuleNames::counting_from(ir, module, self.is_generic, &mut self.next);
            self.names.children.insert(op, names);
        }
        for &region in self.ir.regions(op).iter().rev() {
            self.region(region);
        }
    }

    fn region(&mut self, region: Region) {
        let (ir, outer, mark) = (self.ir, self.next, self.taken.len());
        let mut holders = Vec::new();
        let owner = if self.is_generic { None } else { ir.region_owner(region) };
        let hint = owner.and_then(|op| (ir.def(op).arg_name)(ir, op));
        for (index, &block) in ir.blocks(region).iter().enumerate() {
            for &arg in ir.args(block) {
                let name = match (index, hint) {
                    (0, Some(hint)) => self.hinted(hint.into()),
                    (0, None) => numbered(ARG, &mut self.next.arg),
                    _ => self.plain(),
                };
                self.set(arg, name);
            }
            for op in ir.ops(block) {
                self.results(op);
                if self.module.is_some() || !ir.regions(op).is_empty() {
                    holders.push(op);
                }
            }
        }
        for op in holders.into_iter().rev() {
            self.inside(op);
        }
        if !self.is_generic {
            self.next = outer;
            for stem in self.taken.drain(mark..) {
                self.is_taken[stem as usize] = false;
            }
        }
    }

    fn results(&mut self, op: Op) {
        let (ir, mut group, mut start) = (self.ir, None::<Name>, 0);
        let results = ir.results(op);
        for (index, &result) in results.iter().enumerate() {
            let hint = if self.is_generic { None } else { (ir.def(op).result_name)(ir, op, index) };
            let name = match (hint, group) {
                (None, Some(name)) => {
                    self.set(results[start], Name { place: 0, ..name });
                    Name { place: (index - start) as u32, ..name }
                }
                (hint, _) => {
                    start = index;
                    *group.insert(match hint {
                        Some(hint) => self.hinted(hint),
                        None => self.plain(),
                    })
                }
            };
            self.set(result, name);
        }
    }

    fn plain(&mut self) -> Name {
        numbered(PLAIN, &mut self.next.value)
    }

    fn hinted(&mut self, hint: Cow<'static, str>) -> Name {
        // The few usual hints are literals, which their address tells without hashing.
        let stems = &mut self.names.top.stems;
        let known = stems.iter().take(8).position(|stem| std::ptr::eq::<str>(&**stem, &*hint));
        let stem = known.unwrap_or_else(|| stems.insert_full(hint).0);
        if self.is_taken.len() <= stem {
            self.is_taken.resize(stem + 1, false);
        }
        if std::mem::replace(&mut self.is_taken[stem], true) {
            return numbered(stem as u32, &mut self.next.clash);
        }
        self.taken.push(stem as u32);
        Name { stem: stem as u32, number: NONE, place: NONE }
    }

    #[inline]
    fn set(&mut self, value: Value, name: Name) {
        let by_slot = &mut self.names.top.by_slot;
        if by_slot.len() <= value.slot() {
            by_slot.resize(value.slot() + 1 + value.slot() / 4, Name::UNKNOWN);
        }
        by_slot[value.slot()] = name;
    }
}

fn head(index: u32, stem: &str) -> Option<([u8; 16], u8)> {
    let mut text = [b'_'; 16];
    text[0] = b'%';
    text[1..15].get_mut(..stem.len())?.copy_from_slice(stem.as_bytes());
    Some((text, 1 + stem.len() as u8 + u8::from(index > ARG)))
}

fn numbered(stem: u32, counter: &mut u32) -> Name {
    *counter += 1;
    Name { stem, number: *counter - 1, place: NONE }
}

impl Name {
    /// A value that is not under the root prints as a lone `%`.
    const UNKNOWN: Name = Name { stem: PLAIN, number: NONE, place: NONE };
}

impl Names {
    #[inline]
    pub(super) fn of(&self, value: Value) -> Name {
        self.by_slot.get(value.slot()).copied().unwrap_or(Name::UNKNOWN)
    }

    /// Writes `name` without its place.
    #[inline(always)]
    pub(super) fn write(&self, name: Name, out: &mut Vec<u8>) {
        if let Some((digits, count)) = short_decimal(name.number.into())
            && let Some((head, len)) = &self.heads[name.stem as usize]
        {
            // One copy for the whole name, as a function can mention millions.
            let (mut text, len) = ([0; 24], usize::from(*len).min(16));
            text[..16].copy_from_slice(head);
            text[len..len + 8].copy_from_slice(&digits);
            return push_prefix(out, &text, len + count);
        }
        self.write_unusual(name, out);
    }

    #[inline(never)]
    fn write_unusual(&self, name: Name, out: &mut Vec<u8>) {
        out.push(b'%');
        if name.stem != PLAIN {
            out.extend_from_slice(self.stems[name.stem as usize].as_bytes());
        }
        if name.number != NONE {
            if name.stem > ARG {
                out.push(b'_');
            }
            push_decimal(out, name.number.into());
        }
    }
}
