//! A module: functions in order, each in a body of its own, and a table of their names.

use crate::collections::HashMap;
use crate::ops::SYM_NAME;
use crate::ops::builtin::ModuleOp;
use crate::{
    Attr, Block, Body, Bytes, Diagnostic, Dict, Handle, HandleMap, Key, Loc, Op, OpDef, Position,
    Registry, SymbolRef, Traits, View,
};
use std::ops::{Index, IndexMut};

/// Holds the place of a function or a nested module among a module's own ops.
pub(crate) static STUB: OpDef = OpDef::new("builtin.stub").with_traits(Traits::SYMBOL);

/// A program: what one MLIR file holds.
///
/// `module[func]` is the [`Body`] of a function. Ops at the top level that are neither functions
/// nor modules, such as a saved model's global tensors, live in [`Module::top`].
#[derive(Clone)]
pub struct Module {
    /// Rooted at the `builtin.module` op, with a stub for each function and nested module.
    top: Body,
    funcs: HandleMap<Op, Body>,
    modules: HandleMap<Op, Module>,
    /// The stub of each named function and nested module.
    stubs: HashMap<Bytes, Op>,
    /// For each name that clashed, the next suffix to try.
    next_suffix: HashMap<Bytes, usize>,
    registry: Registry,
}

/// A function of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Func(Op);

/// One entry at the top level of a [`Module`].
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// A function.
    Func(Func),
    /// A nested module, and the op that holds its place in [`Module::top`].
    Module(Op, &'a Module),
    /// Any other op, which lives in [`Module::top`].
    Op(Op),
}

impl Func {
    /// The op that holds the function's place in [`Module::top`], for a [`Position`].
    pub fn stub(self) -> Op {
        self.0
    }
}

impl Module {
    /// An empty module.
    pub fn new(registry: &Registry, loc: Loc) -> Module {
        let mut top = Body::new(ModuleOp::DEF, Dict::EMPTY, loc);
        top.add_block(top.func_region());
        Module::with_top(top, registry)
    }

    pub(crate) fn with_top(top: Body, registry: &Registry) -> Module {
        let (funcs, modules, stubs, next_suffix) = Default::default();
        Module { top, funcs, modules, stubs, next_suffix, registry: registry.clone() }
    }

    /// The dialects that the module was made with.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The body that holds the module op and its loose ops.
    pub fn top(&self) -> &Body {
        &self.top
    }

    /// See [`Module::top`]. Stubs may be moved, but only this module may add or erase them.
    pub fn top_mut(&mut self) -> &mut Body {
        &mut self.top
    }

    /// The block of [`Module::top`] that lists the module's items.
    pub fn block(&self) -> Block {
        self.top.body(self.top.root())
    }

    /// The module's attributes.
    pub fn attrs(&self) -> &Dict {
        self.top.attrs(self.top.root())
    }

    /// Sets one attribute of the module.
    pub fn set_attr(&mut self, key: Key, value: impl Into<Attr>) {
        self.top.set_attr(self.top.root(), key, value);
    }

    /// Removes one attribute of the module, and returns it.
    pub fn remove_attr(&mut self, key: Key) -> Option<Attr> {
        self.top.remove_attr(self.top.root(), key)
    }

    /// An error about the module as a whole.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.top.loc(self.top.root()).clone(), message)
    }

    /// Everything at the top level, in order.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = Item<'_>> {
        self.top.ops(self.block()).map(|op| self.item(op))
    }

    /// What an op of [`Module::block`] stands for.
    pub fn item(&self, op: Op) -> Item<'_> {
        match self.modules.get(op) {
            Some(module) => Item::Module(op, module),
            None if self.funcs.contains(op) => Item::Func(Func(op)),
            None => Item::Op(op),
        }
    }

    /// The functions in order, as a list that stays valid during edits.
    pub fn funcs(&self) -> Vec<Func> {
        self.bodies().map(|(func, _)| func).collect()
    }

    /// The functions in order, with their bodies.
    pub fn bodies(&self) -> impl DoubleEndedIterator<Item = (Func, &Body)> {
        self.top.ops(self.block()).filter_map(|op| Some((Func(op), self.funcs.get(op)?)))
    }

    /// The bodies of all the functions in order, to edit at the same time.
    pub fn bodies_mut(&mut self) -> Vec<&mut Body> {
        in_order(&self.top, &mut self.funcs)
    }

    /// The nested modules in order.
    pub fn nested_modules_mut(&mut self) -> Vec<&mut Module> {
        in_order(&self.top, &mut self.modules)
    }

    /// The bodies of two functions at once; `None` if they are the same function.
    pub fn pair_mut(&mut self, a: Func, b: Func) -> Option<[&mut Body; 2]> {
        self.funcs.pair_mut(a.0, b.0)
    }

    /// Lets `edit` change the body of `func` while it also uses the rest of the module.
    ///
    /// Meanwhile `module[func]` is a declaration with the function's name, type and attributes.
    pub fn with_body<T>(
        &mut self,
        func: Func,
        edit: impl FnOnce(&mut Body, &mut Module) -> T,
    ) -> T {
        let (ir, root) = (&self[func], self[func].root());
        let declaration = Body::new(ir.def(root), ir.attrs(root).clone(), ir.loc(root).clone());
        let mut ir = std::mem::replace(&mut self[func], declaration);
        let result = edit(&mut ir, self);
        self[func] = ir;
        result
    }

    /// Whether `func` has not been removed.
    pub fn is_live(&self, func: Func) -> bool {
        self.funcs.contains(func.0)
    }

    /// The function called `name`.
    pub fn lookup(&self, name: impl AsRef<[u8]>) -> Option<Func> {
        self.stubs
            .get(name.as_ref())
            .filter(|&&stub| self.funcs.contains(stub))
            .map(|&stub| Func(stub))
    }

    /// The function that the attribute `key` of `op` names.
    pub fn callee(&self, ir: &Body, op: impl Into<Op>, key: &str) -> Option<Func> {
        self.lookup(ir.symbol_attr(op, key)?)
    }

    /// The nested module called `name`, and its stub.
    pub fn lookup_module(&self, name: impl AsRef<[u8]>) -> Option<(Op, &Module)> {
        let stub = *self.stubs.get(name.as_ref())?;
        Some((stub, self.modules.get(stub)?))
    }

    /// The loose op whose `sym_name` is `name`. This scans the module, so build a map for many.
    pub fn lookup_op(&self, name: impl AsRef<[u8]>) -> Option<Op> {
        let is_named =
            |&op: &Op| self.top.bytes_attr(op, SYM_NAME).is_some_and(|own| **own == *name.as_ref());
        self.top.ops(self.block()).find(is_named)
    }

    /// The function that `symbol` names, through any nested modules.
    pub fn resolve(&self, symbol: &SymbolRef) -> Option<&Body> {
        let (mut module, mut name) = (self, symbol.root());
        for inner in symbol.nested() {
            (module, name) = (module.lookup_module(name)?.1, inner);
        }
        Some(&module[module.lookup(name)?])
    }

    /// Adds a function at the end. If its name is taken, it gets the first free suffix of `_0`,
    /// `_1` and so on.
    pub fn add(&mut self, function: Body) -> Func {
        self.insert(function, Position::End(self.block()))
    }

    /// [`Module::add`] at a position in [`Module::block`]; see [`Func::stub`].
    pub fn insert(&mut self, mut function: Body, position: Position) -> Func {
        let name = self.unique_name(function.func_name());
        function.set_attr(function.root(), SYM_NAME, name);
        function.listener.clone_from(&self.top.listener);
        let stub = self.top.at(position).op(&STUB, &[], &[], Dict::EMPTY);
        self.adopt_func(stub, function);
        Func(stub)
    }

    /// `name`, or if that is taken, `name` with the first free numeric suffix.
    pub fn unique_name(&mut self, name: &Bytes) -> Bytes {
        let mut candidate = name.clone();
        while self.is_taken(&candidate) {
            let suffix = self.next_suffix.entry(name.clone()).or_default();
            candidate = [name, format!("_{suffix}").as_bytes()].concat().into();
            *suffix += 1;
        }
        candidate
    }

    fn is_taken(&self, name: &Bytes) -> bool {
        let has_loose_ops = self.top.op_count() > self.top.count(&STUB) + 1;
        self.stubs.contains_key(name) || (has_loose_ops && self.lookup_op(name).is_some())
    }

    /// Takes `func` out of the module. References to it are left as they are.
    pub fn remove(&mut self, func: Func) -> Body {
        let function = self.funcs.remove(func.0).expect("the function was already removed");
        self.stubs.remove(function.func_name());
        self.top.erase(func.0);
        function
    }

    /// Renames `func` to `name`, made unique, and returns the name. References are left as they
    /// are; see [`Module::map_symbols`].
    pub fn rename(&mut self, func: Func, name: impl Into<Bytes>) -> Bytes {
        self.stubs.remove(self.funcs[func.0].func_name());
        let name = self.unique_name(&name.into());
        let ir = &mut self[func];
        ir.set_attr(ir.root(), SYM_NAME, &name);
        self.stubs.insert(name.clone(), func.0);
        name
    }

    /// Adds a nested module at the end, and returns its stub.
    pub fn add_module(&mut self, module: Module) -> Op {
        let stub = self.top.at_end(self.block()).op(&STUB, &[], &[], Dict::EMPTY);
        self.adopt_module(stub, module);
        stub
    }

    /// Takes out the nested module that `stub` stands for.
    pub fn remove_module(&mut self, stub: Op) -> Option<Module> {
        let module = self.modules.remove(stub)?;
        if let Some(name) = module.attrs().get(SYM_NAME).and_then(Attr::as_bytes) {
            self.stubs.remove(name);
        }
        self.top.erase(stub);
        Some(module)
    }

    pub(crate) fn adopt_func(&mut self, stub: Op, function: Body) {
        self.name_stub(stub, &function);
        self.funcs.insert(stub, function);
    }

    pub(crate) fn adopt_module(&mut self, stub: Op, module: Module) {
        self.name_stub(stub, &module.top);
        self.modules.insert(stub, module);
    }

    fn name_stub(&mut self, stub: Op, ir: &Body) {
        if let Some(name) = ir.bytes_attr(ir.root(), SYM_NAME) {
            self.stubs.entry(name.clone()).or_insert(stub);
        }
    }

    /// Replaces the symbol references that `replace` answers for, in every function and loose op.
    pub fn map_symbols(&mut self, replace: &mut dyn FnMut(&SymbolRef) -> Option<Attr>) {
        self.top.map_symbols(replace);
        for ir in self.bodies_mut() {
            ir.map_symbols(replace);
        }
    }

    /// Whether any function holds an op of `kind`.
    pub fn contains(&self, kind: impl crate::Kind) -> bool {
        self.bodies().any(|(_, ir)| ir.contains(kind))
    }

    /// Takes the warnings of every body, in order.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let mut warnings = self.top.take_warnings();
        warnings.extend(self.bodies_mut().into_iter().flat_map(Body::take_warnings));
        warnings.extend(self.nested_modules_mut().into_iter().flat_map(Module::take_warnings));
        warnings
    }
}

impl Body {
    /// Replaces the symbol references that `replace` answers for, in every op.
    pub fn map_symbols(&mut self, replace: &mut dyn FnMut(&SymbolRef) -> Option<Attr>) {
        let ops = self.walk(self.root());
        let edits: Vec<_> =
            ops.filter_map(|op| Some((op, self.attrs(op).map_symbols(replace)?))).collect();
        for (op, attrs) in edits {
            self.set_attrs(op, attrs);
        }
    }
}

/// The entries of `table` in the order of their stubs.
fn in_order<'a, T>(top: &Body, table: &'a mut HandleMap<Op, T>) -> Vec<&'a mut T> {
    let mut by_slot: Vec<Option<&mut T>> = Vec::new();
    for (slot, entry) in table.slots_mut() {
        by_slot.resize_with(slot, || None);
        by_slot.push(Some(entry));
    }
    top.ops(top.body(top.root())).filter_map(|op| by_slot.get_mut(op.slot())?.take()).collect()
}

impl Index<Func> for Module {
    type Output = Body;

    #[inline]
    fn index(&self, func: Func) -> &Body {
        &self.funcs[func.0]
    }
}

impl IndexMut<Func> for Module {
    #[inline]
    fn index_mut(&mut self, func: Func) -> &mut Body {
        &mut self.funcs[func.0]
    }
}
