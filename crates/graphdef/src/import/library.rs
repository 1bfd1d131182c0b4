//! What all the graphs of one file share: kinds of node, functions, and attributes already read.

use super::kind::{NodeKind, Source};
use crate::op_type::OpType;
use crate::value::{self, Converted, MAX_MEMOIZED, PaddingBudget, Problem};
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use atoll_proto::{EncodedAttr, FunctionDef, MetaGraphDef, OpDef};
use std::collections::VecDeque;
use std::rc::Rc;

pub(super) struct Library<'g> {
    /// The version of the TensorFlow that wrote the graph.
    pub producer: i32,
    /// Whether the feeds may have other shapes than those that the functions and loops were traced
    /// with. The shapes that these declare are then not used.
    pub has_stale_shapes: bool,
    /// Whether the nodes whose shapes cannot be inferred get those that they record.
    pub trusts_shapes: bool,
    functions: HashMap<&'g str, &'g FunctionDef>,
    /// The names that two different functions have.
    ambiguous: HashSet<&'g str>,
    gradients: HashMap<&'g str, &'g str>,
    custom_ops: IndexMap<&'g str, &'g OpDef>,
    kinds: HashMap<String, Rc<NodeKind>>,
    keys: HashMap<String, Key>,
    /// Small values recur on thousands of nodes.
    values: HashMap<EncodedAttr, Attr>,
    padding: PaddingBudget<'g>,
    keeps_names: bool,
    /// The name in the module of each function that something refers to.
    symbols: HashMap<&'g str, Bytes>,
    taken: HashSet<Bytes>,
    pending: VecDeque<(Bytes, &'g FunctionDef)>,
}

impl<'g> Library<'g> {
    pub(super) fn new(meta: &'g MetaGraphDef, keeps_names: bool) -> Self {
        let (library, ops) = (&meta.graph_def.library, &meta.meta_info_def.stripped_op_list.op);
        let (mut functions, mut ambiguous) = (HashMap::default(), HashSet::default());
        for function in &library.function {
            if functions.insert(function.name(), function).is_some_and(|other| other != function) {
                ambiguous.insert(function.name());
            }
        }
        let gradients = library.gradient.iter().map(|it| (&*it.function_name, &*it.gradient_func));
        Library {
            producer: meta.graph_def.versions.producer,
            has_stale_shapes: false,
            trusts_shapes: false,
            functions,
            ambiguous,
            gradients: gradients.collect(),
            custom_ops: ops.iter().map(|op| (&*op.name, op)).collect(),
            kinds: HashMap::default(),
            keys: HashMap::default(),
            values: HashMap::default(),
            padding: PaddingBudget::new(&meta.graph_def),
            keeps_names,
            symbols: HashMap::default(),
            taken: HashSet::from_iter(["main".into()]),
            pending: VecDeque::new(),
        }
    }

    /// The definitions of the ops that only the file declares.
    pub(super) fn custom_op_defs(&self) -> Vec<OpDef> {
        let custom = self.custom_ops.values().filter(|op| Signature::find(&op.name).is_none());
        custom.map(|&op| op.clone()).collect()
    }

    pub(super) fn kind(&mut self, op: &str) -> Rc<NodeKind> {
        if let Some(kind) = self.kinds.get(op) {
            return kind.clone();
        }
        let (source, ty) = if let Some(function) = self.functions.get(op) {
            (Source::Function, Some(OpType::defined(&function.signature)))
        } else if let Some(ty) = OpType::registered(op) {
            (Source::Registry, Some(ty))
        } else {
            (Source::Custom, self.custom_ops.get(op).map(|def| OpType::defined(def)))
        };
        let kind = Rc::new(NodeKind::new(op, source, ty));
        self.kinds.insert(op.to_owned(), kind.clone());
        kind
    }

    pub(super) fn key(&mut self, name: &str) -> Key {
        self.keys.entry_ref(name).or_insert_with(|| intern(name))
    }

    /// The attribute for an `AttrValue`. The functions that it names will be imported.
    pub(super) fn value(&mut self, encoded: &EncodedAttr) -> Converted<Attr> {
        let is_small = encoded.size() <= MAX_MEMOIZED;
        if is_small && let Some(known) = self.values.get(encoded) {
            return Ok(known.clone());
        }
        let decoded = encoded.decode()?;
        self.padding.charge(&decoded)?;
        let attr = self.with_symbols(value::convert(&decoded)?)?;
        if is_small {
            self.values.insert(encoded.clone(), attr.clone());
        }
        Ok(attr)
    }

    /// `attr` with the name that each of its functions has in the module.
    fn with_symbols(&mut self, attr: Attr) -> Converted<Attr> {
        let mut failure = None;
        let renamed = attr.map_symbols(&mut |old| match self.symbol(&old.root().to_str_lossy()) {
            Ok(new) => Some(Attr::symbol(new)),
            Err(problem) => {
                failure = Some(problem);
                None
            }
        });
        failure.map_or(Ok(renamed.unwrap_or(attr)), Err)
    }

    /// The name in the module of the function called `name`, which will be imported.
    pub(super) fn symbol(&mut self, name: &str) -> Converted<Bytes> {
        if let Some(symbol) = self.symbols.get(name) {
            return Ok(symbol.clone());
        }
        let Some(&function) = self.functions.get(name) else {
            return Err(Problem(format!("the library has no function `{name}`")));
        };
        if self.ambiguous.contains(name) {
            return Err(Problem(format!("the library has two different functions `{name}`")));
        }
        let symbol = self.take_free_symbol(name);
        self.symbols.insert(function.name(), symbol.clone());
        self.pending.push_back((symbol.clone(), function));
        Ok(symbol)
    }

    fn take_free_symbol(&mut self, name: &str) -> Bytes {
        if self.keeps_names && self.taken.insert(name.into()) {
            return name.into();
        }
        let mut numbered = (0..).map(|number| Bytes::from(format!("{name}{number}")));
        numbered.find(|name| self.taken.insert(name.clone())).expect("some number is free")
    }

    /// Keeps the functions of the library from taking `symbol`.
    pub(super) fn reserve(&mut self, symbol: &str) {
        self.taken.insert(symbol.into());
    }

    /// Records that the caller imports `function` as `symbol`.
    pub(super) fn define(&mut self, function: &'g FunctionDef, symbol: &str) {
        self.symbols.insert(function.name(), symbol.into());
    }

    /// The name in the file of the function that computes the gradient of `function`.
    pub(super) fn gradient(&self, function: &FunctionDef) -> Option<&'g str> {
        self.gradients.get(function.name()).copied()
    }

    /// A function that has been referred to and not yet imported, with its symbol.
    pub(super) fn next_function(&mut self) -> Option<(Bytes, &'g FunctionDef)> {
        self.pending.pop_front()
    }
}
