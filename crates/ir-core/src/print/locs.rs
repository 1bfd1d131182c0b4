//! Writes locations, and gives them the aliases that MLIR would.

use super::{AttrWriter, Printer};
use crate::{Body, Item, Loc, LocKind, Module, Op, Traits, nearby};
use std::hash::{Hash, Hasher};

/// The distinct locations of a module, in the order of their aliases.
#[derive(Default)]
pub(super) struct Aliases<'a>(indexmap::IndexMap<Aliased<'a>, Alias, nearby::State>);

#[derive(PartialEq, Eq)]
struct Aliased<'a>(&'a Loc);

impl Hash for Aliased<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.nearby_hash());
    }
}

#[derive(Clone, Copy)]
struct Alias {
    /// One more than that of its deepest part. Parts are defined first.
    depth: u32,
    /// Whether it is defined after the module. Block arguments need theirs before.
    is_deferred: bool,
}

impl<'a> Aliases<'a> {
    pub(super) fn collect(ir: &'a Body, module: Option<&'a Module>, is_generic: bool) -> Self {
        let mut aliases = Aliases::default();
        aliases.0.reserve(ir.op_count());
        aliases.visit_op(ir, module, ir.root(), is_generic);
        aliases.0.sort_by_key(|_, alias| alias.depth);
        aliases
    }

    fn visit_op(&mut self, ir: &'a Body, module: Option<&'a Module>, op: Op, is_generic: bool) {
        match module.map(|module| (module, module.item(op))) {
            Some((module, Item::Func(func))) => {
                self.0.reserve(module[func].op_count());
                return self.visit_op(&module[func], None, module[func].root(), is_generic);
            }
            Some((_, Item::Module(_, inner))) => {
                return self.visit_op(inner.top(), Some(inner), inner.top().root(), is_generic);
            }
            _ => self.visit(ir.loc(op), true),
        };
        let has_own_syntax = !is_generic && ir.has_trait(op, Traits::CUSTOM_SYNTAX);
        let names_args_itself = has_own_syntax && !ir.has_trait(op, Traits::ISOLATED);
        for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            if !names_args_itself {
                for &arg in ir.args(block) {
                    self.visit(ir.value_loc(arg), false);
                }
            }
            for inner in ir.ops(block) {
                self.visit_op(ir, module, inner, is_generic);
            }
        }
    }

    /// Returns the depth of `loc`.
    fn visit(&mut self, loc: &'a Loc, is_deferred: bool) -> u32 {
        let entry = self.0.entry(Aliased(loc));
        let index = entry.index();
        let alias = entry.or_insert(Alias { depth: 0, is_deferred });
        if alias.depth > 0 && (is_deferred || !alias.is_deferred) {
            return alias.depth;
        }
        alias.is_deferred = is_deferred;
        let parts_depth = match loc.kind() {
            Some(LocKind::Name(_, child)) if *child != Loc::Unknown => {
                self.visit(child, is_deferred)
            }
            Some(LocKind::CallSite(callee, caller)) => {
                self.visit(callee, is_deferred).max(self.visit(caller, is_deferred))
            }
            Some(LocKind::Fused(parts, _)) => {
                parts.iter().map(|part| self.visit(part, is_deferred)).max().unwrap_or(0)
            }
            _ => 0,
        };
        self.0[index].depth = parts_depth + 1;
        parts_depth + 1
    }
}

impl Printer<'_> {
    /// Writes the definitions that go after the module, or those that go before.
    pub(super) fn alias_definitions(&mut self, deferred: bool) {
        let aliases = self.aliases;
        for (index, (Aliased(loc), alias)) in aliases.0.iter().enumerate() {
            if alias.is_deferred == deferred {
                let mut w = self.attrs();
                w.alias(index);
                w.text(" = ");
                w.enclosed_loc(loc, Some(aliases));
                w.text("\n");
                self.flush_above(super::CHUNK);
            }
        }
    }

    /// Writes ` loc(...)` after an op, if locations are wanted.
    pub(super) fn trailing_loc(&mut self, loc: &Loc) {
        if self.options.debug_info {
            let aliases = self.aliases;
            self.text(" loc(");
            self.attrs().loc_or_alias(loc, Some(aliases));
            self.text(")");
        }
    }

    /// Writes ` loc(...)` after a block argument, if locations are wanted.
    pub(super) fn arg_loc(&mut self, loc: &Loc) {
        if self.options.debug_info {
            let aliases = self.aliases;
            self.text(" ");
            self.attrs().enclosed_loc(loc, Some(aliases));
        }
    }
}

impl AttrWriter<'_> {
    pub(super) fn enclosed_loc(&mut self, loc: &Loc, aliases: Option<&Aliases<'_>>) {
        self.text("loc(");
        self.loc(loc, aliases);
        self.text(")");
    }

    fn alias(&mut self, index: usize) {
        self.text("#loc");
        if index > 0 {
            self.int(index as i64);
        }
    }

    fn loc_or_alias(&mut self, loc: &Loc, aliases: Option<&Aliases<'_>>) {
        match aliases.and_then(|aliases| aliases.0.get_index_of(&Aliased(loc))) {
            Some(index) => self.alias(index),
            None => self.loc(loc, aliases),
        }
    }

    fn loc(&mut self, loc: &Loc, aliases: Option<&Aliases<'_>>) {
        if let Some((file, line, column)) = loc.as_position() {
            return self.position(file, [line, column]);
        }
        let Some(kind) = loc.kind() else { return self.text("unknown") };
        match kind {
            LocKind::Name(name, child) => {
                self.string(name);
                if *child != Loc::Unknown {
                    self.text("(");
                    self.loc_or_alias(child, aliases);
                    self.text(")");
                }
            }
            LocKind::CallSite(callee, caller) => {
                self.text("callsite(");
                self.loc_or_alias(callee, aliases);
                self.text(" at ");
                self.loc_or_alias(caller, aliases);
                self.text(")");
            }
            LocKind::Fused(parts, metadata) => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<");
                    self.attr(metadata);
                    self.text(">");
                }
                self.text("[");
                self.list(parts.iter(), |w, part| w.loc_or_alias(part, aliases));
                self.text("]");
            }
            LocKind::Range(file, start, [line, column]) => {
                self.position(file.as_str(), *start);
                self.text(" to ");
                if *line != start[0] {
                    self.int(*line);
                }
                self.text(":");
                self.int(*column);
            }
        }
    }

    fn position(&mut self, file: &str, coordinates: [u32; 2]) {
        self.string(file.as_bytes());
        for coordinate in coordinates {
            self.text(":");
            self.int(coordinate);
        }
    }
}
