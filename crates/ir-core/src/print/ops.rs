//! Writes ops, regions and blocks.

use super::names::NONE;
use super::{CHUNK, Printer, Scope};
use crate::ops::{UNKNOWN_PROPERTIES, func::Function};
use crate::{Attr, Block, Dict, Item, Key, Op, OpDef, Region, Traits, Type, Value};

/// The longest text of a dictionary that is kept for its next user, in bytes.
const MAX_SHARED_TEXT: usize = 1 << 16;

impl Printer<'_> {
    pub(super) fn op(&mut self, op: Op) {
        let Scope { ir, module, .. } = self.scope;
        if let Some((module, names)) = module
            && let Some(names) = names.children.get(op)
        {
            let inner = match module.item(op) {
                Item::Module(_, inner) => {
                    Scope { ir: inner.top(), names: &names.top, module: Some((inner, names)) }
                }
                Item::Func(func) => Scope { ir: &module[func], names: &names.top, module: None },
                Item::Op(_) => unreachable!("only stubs have names of their own"),
            };
            let outer = std::mem::replace(&mut self.scope, inner);
            self.op(inner.ir.root());
            self.scope = outer;
            return;
        }
        self.result_names(ir.results(op));
        let def = ir.def(op);
        if self.options.generic || !def.traits().contains(Traits::CUSTOM_SYNTAX) {
            self.generic_op(op);
        } else {
            let prefix = if self.is_in_function { "func." } else { "builtin." };
            let may_shorten =
                self.is_in_function || ir.parent_op(op).is_none_or(|parent| parent == ir.root());
            let short = if may_shorten { def.name().strip_prefix(prefix) } else { None };
            self.text(short.unwrap_or(def.name()));
            (def.print)(ir, op, self);
        }
        self.trailing_loc(ir.loc(op));
    }

    fn result_names(&mut self, results: &[Value]) {
        let names = self.scope.names;
        let mut rest = results;
        while let [first, tail @ ..] = rest {
            names.write(names.of(*first), &mut self.out);
            let more = tail
                .iter()
                .take_while(|&&value| !matches!(names.of(value).place, 0 | NONE))
                .count();
            if more > 0 {
                self.text(":");
                self.attrs().int(more as i64 + 1);
            }
            rest = &tail[more..];
            self.text(if rest.is_empty() { " = " } else { ", " });
        }
    }

    /// Writes `op` in generic form, without its result names or location.
    pub fn generic_op(&mut self, op: Op) {
        let ir = self.scope.ir;
        let (def, attrs) = (ir.def(op), ir.attrs(op));
        if def.is_registered() {
            self.text("\"");
            self.text(def.name());
            self.text("\"(");
        } else {
            self.attrs().string(def.name().as_bytes());
            self.text("(");
        }
        self.values(ir.operands(op));
        self.text(")");
        if let successors @ [_, ..] = ir.successors(op) {
            self.text("[");
            self.list(successors, |p, &block| p.successor(block));
            self.text("]");
        }
        if ir.regions(op).is_empty() && !attrs.is_empty() {
            self.shared_text(Some(def), attrs, |p| {
                p.properties(op);
                p.other_attrs(op);
            });
        } else {
            self.properties(op);
            if !ir.regions(op).is_empty() {
                self.text(" (");
                self.list(ir.regions(op), |p, &region| p.region_in_full(region));
                self.text(")");
            }
            self.other_attrs(op);
        }
        self.text(" : ");
        self.op_signature(op);
    }

    /// Lets `write` render `attrs` for an op of kind `def` or for an argument, but only once if
    /// they are shared.
    #[inline]
    fn shared_text(
        &mut self,
        def: Option<&'static OpDef>,
        attrs: &Dict,
        write: impl FnOnce(&mut Self),
    ) {
        if attrs.is_unique() {
            return write(self);
        }
        let key = (def, attrs.identity());
        if let Some((_, text)) = self.dict_texts.get(&key) {
            return self.out.extend_from_slice(text);
        }
        let (taken, start) = (self.outlet.taken, self.out.len());
        write(self);
        if self.outlet.taken == taken && self.out.len() - start <= MAX_SHARED_TEXT {
            self.dict_texts.insert(key, (attrs.clone(), self.out[start..].into()));
        }
    }

    fn properties(&mut self, op: Op) {
        let (def, attrs) = (self.scope.ir.def(op), self.scope.ir.attrs(op));
        if let Some(unknown) = attrs.get(UNKNOWN_PROPERTIES) {
            self.text(" <");
            self.attrs().attr(unknown);
            return self.text(">");
        }
        let is_property = |(key, _): &(Key, &Attr)| def.properties().contains(key);
        let mut properties = attrs.iter().filter(is_property).peekable();
        if properties.peek().is_some() {
            self.text(" <");
            self.attrs().dict(properties);
            self.text(">");
        }
    }

    fn other_attrs(&mut self, op: Op) {
        self.attr_dict(op, self.scope.ir.def(op).properties());
    }

    /// Writes ` {...}` with the attributes of `op` but for `elided`, if that leaves any.
    pub fn attr_dict(&mut self, op: impl Into<Op>, elided: &[Key]) {
        self.prefixed_dict(" ", self.scope.ir.attrs(op), elided);
    }

    /// Writes `prefix` and then `attrs` but for `elided`, if that leaves any.
    pub fn prefixed_dict(&mut self, prefix: &str, attrs: &Dict, elided: &[Key]) {
        let is_shown =
            |(key, _): &(Key, &Attr)| !elided.contains(key) && *key != UNKNOWN_PROPERTIES;
        let mut shown = attrs.iter().filter(is_shown).peekable();
        if shown.peek().is_some() {
            self.text(prefix);
            self.attrs().dict(shown);
        }
    }

    /// Writes each of `items` with commas between.
    #[inline]
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (i, item) in items.into_iter().enumerate() {
            if i > 0 {
                self.text(", ");
            }
            write(self, item);
        }
    }

    /// Writes the name of `value`.
    #[inline]
    pub fn value(&mut self, value: Value) {
        let name = self.scope.names.of(value);
        self.scope.names.write(name, &mut self.out);
        if name.place != NONE {
            self.text("#");
            self.attrs().int(name.place);
        }
    }

    /// Writes the names of `values` with commas between.
    pub fn values(&mut self, values: &[Value]) {
        self.list(values, |p, &value| p.value(value));
    }

    /// Writes the types of `values` with commas between.
    pub fn value_types(&mut self, values: &[Value]) {
        let ir = self.scope.ir;
        self.list(values, |p, &value| p.text(ir.ty(value).text()));
    }

    /// Writes ` %a, %b : t, u`, or nothing if there is no value.
    pub fn typed_values(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.text(" ");
            self.values(values);
            self.text(" : ");
            self.value_types(values);
        }
    }

    /// Writes ` : type`.
    pub fn colon_type(&mut self, ty: Type) {
        self.text(" : ");
        self.text(ty.text());
    }

    /// Writes `(operand types) -> result types`.
    pub fn op_signature(&mut self, op: impl Into<Op>) {
        let (ir, op) = (self.scope.ir, op.into());
        self.signature(ir.operands(op), ir.results(op));
    }

    /// Writes `(types of inputs) -> types of results`.
    pub fn signature(&mut self, inputs: &[Value], results: &[Value]) {
        let is_bare = matches!(results, [only] if self.scope.ir.ty(*only).signature().is_none());
        self.text("(");
        self.value_types(inputs);
        self.text(if is_bare { ") -> " } else { ") -> (" });
        self.value_types(results);
        self.text(if is_bare { "" } else { ")" });
    }

    /// Writes `%name: type`, then any `attrs`, then the argument's location if wanted.
    pub fn region_arg(&mut self, arg: Value, attrs: &Dict) {
        let ir = self.scope.ir;
        self.value(arg);
        self.text(": ");
        self.text(ir.ty(arg).text());
        if !attrs.is_empty() {
            self.shared_text(None, attrs, |p| p.prefixed_dict(" ", attrs, &[]));
        }
        self.arg_loc(ir.value_loc(arg));
        // The arguments of one function can be most of a module's text.
        self.flush_above(CHUNK);
    }

    /// Writes the name of `block`.
    pub fn successor(&mut self, block: Block) {
        let index = self.scope.ir.block_index(block);
        self.text("^bb");
        self.attrs().int(index as i64);
    }

    /// Writes `{ ... }` without the header of the entry block, whose arguments the op has written.
    pub fn region(&mut self, region: Region) {
        self.braces(region, false);
    }

    fn region_in_full(&mut self, region: Region) {
        let ir = self.scope.ir;
        let needs_header =
            |&entry: &Block| !ir.args(entry).is_empty() || ir.first_op(entry).is_none();
        self.braces(region, ir.blocks(region).first().is_some_and(needs_header));
    }

    fn braces(&mut self, region: Region, has_entry_header: bool) {
        let ir = self.scope.ir;
        let is_function = ir.region_owner(region).is_some_and(|owner| ir.isa::<Function>(owner));
        let outer = std::mem::replace(&mut self.is_in_function, is_function);
        let predecessors =
            if ir.blocks(region).len() > 1 { ir.predecessors(region) } else { Vec::new() };
        self.text("{\n");
        for (index, &block) in ir.blocks(region).iter().enumerate() {
            if index > 0 || has_entry_header {
                self.block_header(block, if index > 0 { predecessors.get(index) } else { None });
            }
            self.indent += 2;
            self.block_ops(block);
            self.indent -= 2;
        }
        self.start_line();
        self.text("}");
        self.is_in_function = outer;
    }

    fn block_header(&mut self, block: Block, predecessors: Option<&Vec<Block>>) {
        self.start_line();
        self.successor(block);
        if let args @ [_, ..] = self.scope.ir.args(block) {
            self.text("(");
            self.list(args, |p, &arg| p.region_arg(arg, &Dict::EMPTY));
            self.text(")");
        }
        self.text(":");
        if let Some(predecessors) = predecessors {
            match predecessors.len() {
                0 => self.text("  // no predecessors"),
                1 => self.text("  // pred: "),
                count => self.text(&format!("  // {count} preds: ")),
            }
            self.list(predecessors, |p, &block| p.successor(block));
        }
        self.text("\n");
    }

    /// Ends the line, and starts the next as far in as the op that is being written.
    pub fn newline(&mut self) {
        self.text("\n");
        self.start_line();
    }

    #[inline]
    pub(super) fn start_line(&mut self) {
        match self.indent {
            indent @ ..=16 => super::words::push_prefix(&mut self.out, &[b' '; 16], indent),
            indent => self.out.resize(self.out.len() + indent, b' '),
        }
    }
}
