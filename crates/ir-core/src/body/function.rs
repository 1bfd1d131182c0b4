//! A body whose root is a function: its name, signature, and argument and result attributes.

use super::{Block, Body, Op, Region, Value};
use crate::marks::Marks;
use crate::ops::func::{ARG_ATTRS, FUNCTION_TYPE, Function, RES_ATTRS};
use crate::ops::{SYM_NAME, SYM_VISIBILITY};
use crate::{Attr, Bytes, Dict, FunctionType, Key, Loc, Type, View, dict};

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Anyone, so it cannot be removed.
    Public,
    /// Its own module alone.
    Private,
    /// Its own module and those around it.
    Nested,
}

impl Body {
    /// A public function with an empty entry block, whose arguments have the types `inputs`.
    pub fn function(name: impl Into<Bytes>, inputs: &[Type], results: &[Type], loc: Loc) -> Body {
        let attrs =
            dict! { SYM_NAME => name.into(), FUNCTION_TYPE => FunctionType::new(inputs, results) };
        let mut ir = Body::new(Function::DEF, attrs, loc.clone());
        let entry = ir.add_block(ir.func_region());
        for &ty in inputs {
            ir.add_arg(entry, ty, loc.clone());
        }
        ir
    }

    /// The function's name. To change it, see [`Module::rename`](crate::Module::rename).
    pub fn func_name(&self) -> &Bytes {
        self.bytes_attr(self.root(), SYM_NAME).expect("a function has a name")
    }

    /// The root's region.
    pub fn func_region(&self) -> Region {
        self.regions(self.root())[0]
    }

    /// Whether the function has no blocks.
    pub fn is_declaration(&self) -> bool {
        self.blocks(self.func_region()).is_empty()
    }

    /// The entry block, if it is the function's only block.
    pub fn single_block(&self) -> Option<Block> {
        if let [block] = self.blocks(self.func_region()) { Some(*block) } else { None }
    }

    /// The function's entry block. A declaration has none.
    pub fn entry_block(&self) -> Option<Block> {
        self.blocks(self.func_region()).first().copied()
    }

    /// The arguments of the entry block; none for a declaration.
    pub fn func_args(&self) -> &[Value] {
        self.entry_block().map_or(&[], |entry| self.args(entry))
    }

    /// The index of `value` among the function's arguments, if it is one.
    pub fn func_arg_index(&self, value: Value) -> Option<usize> {
        let index = self.index_of(value);
        (self.func_args().get(index) == Some(&value)).then_some(index)
    }

    /// The `func.return` ops, one for each block that ends in one.
    pub fn func_returns(&self) -> impl Iterator<Item = Op> {
        let ends = self.blocks(self.func_region()).iter().filter_map(|&block| self.last_op(block));
        ends.filter(|&end| self.isa::<crate::ops::func::Return>(end))
    }

    /// The declared type, in a form that can be kept while the body changes.
    pub fn func_type(&self) -> FunctionType {
        let ty = self.attr(self.root(), FUNCTION_TYPE).and_then(Attr::as_function_type);
        ty.cloned().unwrap_or_default()
    }

    /// The declared types of the arguments.
    pub fn func_inputs(&self) -> &[Type] {
        Function::assume(self.root()).signature(self).0
    }

    /// The declared types of the results.
    pub fn func_results(&self) -> &[Type] {
        Function::assume(self.root()).signature(self).1
    }

    /// Declares the function's type. The entry block is left as it is.
    pub fn set_func_type(&mut self, inputs: &[Type], results: &[Type]) {
        self.set_attr(self.root(), FUNCTION_TYPE, FunctionType::new(inputs, results));
    }

    /// Declares the types that the entry block and the first `return` have now. Argument and result
    /// attributes are padded or cut at the end to match.
    pub fn sync_func_type(&mut self) {
        if self.is_declaration() {
            return;
        }
        let inputs = self.types(self.func_args());
        let returned = self.func_returns().next().map(|end| self.operand_types(end));
        let results = returned.unwrap_or_else(|| self.func_results().into());
        self.set_func_type(&inputs, &results);
        for (key, len) in [(ARG_ATTRS, inputs.len()), (RES_ATTRS, results.len())] {
            if self.array_attr(self.root(), key).is_some_and(|list| list.len() != len) {
                self.set_attr_list(key, self.attr_list(key, len));
            }
        }
    }

    /// Adds one argument to the entry block and the type. For many, add them to the entry block and
    /// call [`Body::sync_func_type`] once.
    pub fn add_func_arg(&mut self, ty: Type, loc: Loc) -> Value {
        let arg = self.add_arg(self.body(self.root()), ty, loc);
        self.sync_func_type();
        arg
    }

    /// Erases the arguments whose index `keep` refuses, with their attributes. They must be unused.
    pub fn retain_func_args(&mut self, keep: impl Fn(usize) -> bool) {
        self.set_all_arg_attrs(retained(&self.all_arg_attrs(), &keep));
        self.set_func_type(&retained(self.func_inputs(), &keep), self.func_type().results());
        if let Some(entry) = self.entry_block() {
            self.retain_args(entry, keep);
        }
    }

    /// Drops the results whose index `keep` refuses from the type, the attributes and each `return`.
    pub fn retain_func_results(&mut self, keep: impl Fn(usize) -> bool) {
        self.set_all_result_attrs(retained(&self.all_result_attrs(), &keep));
        self.set_func_type(self.func_type().inputs(), &retained(self.func_results(), &keep));
        for end in self.func_returns().collect::<Vec<_>>() {
            self.retain_operands(end, |index, _| keep(index));
        }
    }

    /// The visibility of the root's symbol.
    pub fn visibility(&self) -> Visibility {
        self.symbol_visibility(self.root())
    }

    /// The visibility of the symbol that `op` defines.
    pub fn symbol_visibility(&self, op: Op) -> Visibility {
        match self.str_attr(op, SYM_VISIBILITY) {
            Some("private") => Visibility::Private,
            Some("nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    /// Sets the visibility of the root's symbol.
    pub fn set_visibility(&mut self, visibility: Visibility) {
        match visibility {
            Visibility::Public => drop(self.remove_attr(self.root(), SYM_VISIBILITY)),
            Visibility::Private => self.set_attr(self.root(), SYM_VISIBILITY, "private"),
            Visibility::Nested => self.set_attr(self.root(), SYM_VISIBILITY, "nested"),
        }
    }

    /// Each argument of the entry block, with its attribute `key`. In a loop this is much faster
    /// than [`Body::arg_attr`].
    #[inline]
    pub fn func_args_with(&self, key: Key) -> impl Iterator<Item = (Value, Option<&Attr>)> {
        let dicts = self.array_attr(self.root(), ARG_ATTRS).unwrap_or_default();
        let (args, mark) = (self.func_args().iter().enumerate(), Marks::key(key));
        args.map(move |(index, &arg)| {
            let dict = dicts.get(index).and_then(Attr::as_dict);
            (arg, dict.filter(|dict| dict.marks().has(mark)).and_then(|dict| dict.get(key)))
        })
    }

    /// One attribute of the argument at `index`.
    pub fn arg_attr(&self, index: usize, key: &str) -> Option<&Attr> {
        self.array_attr(self.root(), ARG_ATTRS)?.get(index)?.as_dict()?.get(key)
    }

    /// One attribute of the result at `index`.
    pub fn result_attr(&self, index: usize, key: &str) -> Option<&Attr> {
        self.array_attr(self.root(), RES_ATTRS)?.get(index)?.as_dict()?.get(key)
    }

    /// The attributes of each argument.
    pub fn all_arg_attrs(&self) -> Vec<Dict> {
        self.attr_list(ARG_ATTRS, self.func_inputs().len())
    }

    /// The attributes of each result.
    pub fn all_result_attrs(&self) -> Vec<Dict> {
        self.attr_list(RES_ATTRS, self.func_results().len())
    }

    /// Sets the attributes of each argument.
    pub fn set_all_arg_attrs(&mut self, attrs: Vec<Dict>) {
        self.set_attr_list(ARG_ATTRS, attrs);
    }

    /// Sets the attributes of each result.
    pub fn set_all_result_attrs(&mut self, attrs: Vec<Dict>) {
        self.set_attr_list(RES_ATTRS, attrs);
    }

    /// Sets one attribute of one argument. This copies the whole list, so in a loop use
    /// [`Body::all_arg_attrs`] and [`Body::set_all_arg_attrs`].
    pub fn set_arg_attr(&mut self, index: usize, key: Key, value: impl Into<Attr>) {
        let mut all = self.all_arg_attrs();
        all[index] = all[index].with(key, value);
        self.set_all_arg_attrs(all);
    }

    /// [`Body::set_arg_attr`] for a result.
    pub fn set_result_attr(&mut self, index: usize, key: Key, value: impl Into<Attr>) {
        let mut all = self.all_result_attrs();
        all[index] = all[index].with(key, value);
        self.set_all_result_attrs(all);
    }

    fn attr_list(&self, key: Key, len: usize) -> Vec<Dict> {
        let list = self.array_attr(self.root(), key).unwrap_or_default();
        (0..len).map(|i| list.get(i).and_then(Attr::as_dict).cloned().unwrap_or_default()).collect()
    }

    fn set_attr_list(&mut self, key: Key, list: Vec<Dict>) {
        if list.iter().all(Dict::is_empty) {
            self.remove_attr(self.root(), key);
        } else {
            self.set_attr(self.root(), key, Attr::array(list));
        }
    }
}

fn retained<T: Clone>(items: &[T], keep: &impl Fn(usize) -> bool) -> Vec<T> {
    items
        .iter()
        .enumerate()
        .filter(|(index, _)| keep(*index))
        .map(|(_, item)| item.clone())
        .collect()
}
