//! What all the graphs of one file share: kinds of node, functions, and attributes already read.

use super::boundary::{self, Interface};
use super::wiring::Wiring;
use super::{body, error_at};
use crate::op_type::OpType;
use crate::value::{self, Converted, Problem};
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{attrs, keys};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use atoll_proto::op_def::ArgDef;
use atoll_proto::{Attrs, EncodedAttr, FunctionDef, GraphDef, MetaGraphDef, NodeDef, OpDef};
use std::collections::VecDeque;
use std::rc::Rc;

/// A value of up to this many bytes is likely to recur.
const MAX_MEMOIZED: usize = 256;
/// Padding up to this many bytes takes less time than to work out that of the whole graph.
const MAX_UNCHECKED_PADDING: usize = 1 << 24;

pub(super) struct Library<'g> {
    graph: &'g GraphDef,
    functions: HashMap<&'g str, &'g FunctionDef>,
    gradients: HashMap<&'g str, &'g str>,
    custom_ops: IndexMap<&'g str, &'g OpDef>,
    kinds: HashMap<String, Rc<NodeKind>>,
    keys: HashMap<String, Key>,
    /// Small values recur on thousands of nodes.
    values: HashMap<EncodedAttr, Attr>,
    /// How much more padding is done before that of the whole graph is checked, if it has not been.
    unchecked_padding: Option<usize>,
    keeps_names: bool,
    /// The name in the module of each function that something refers to.
    symbols: HashMap<&'g str, Bytes>,
    taken: HashSet<Bytes>,
    pending: VecDeque<&'g FunctionDef>,
}

/// What the nodes with one `op` share.
pub(super) struct NodeKind {
    /// `None` for an op that nothing declares.
    pub ty: Option<OpType>,
    pub is_function: bool,
    /// The name of the op and a colon, which is the first part of each node's location.
    pub label: Loc,
    pub def: &'static atoll_ir_core::OpDef,
}

impl<'g> Library<'g> {
    pub fn new(meta: &'g MetaGraphDef, keeps_names: bool) -> Self {
        let (library, ops) = (&meta.graph_def.library, &meta.meta_info_def.stripped_op_list.op);
        let gradients = library.gradient.iter().map(|it| (&*it.function_name, &*it.gradient_func));
        Library {
            graph: &meta.graph_def,
            functions: library.function.iter().map(|it| (it.name(), it)).collect(),
            gradients: gradients.collect(),
            custom_ops: ops.iter().map(|op| (&*op.name, op)).collect(),
            unchecked_padding: Some(MAX_UNCHECKED_PADDING),
            kinds: HashMap::default(),
            keys: HashMap::default(),
            values: HashMap::default(),
            keeps_names,
            symbols: HashMap::default(),
            taken: HashSet::from_iter(["main".into()]),
            pending: VecDeque::new(),
        }
    }

    /// The version of the TensorFlow that wrote the graph.
    pub fn producer(&self) -> i32 {
        self.graph.versions.producer
    }

    /// The definitions of the ops that only the file declares.
    pub fn custom_op_defs(&self) -> Vec<OpDef> {
        let custom = self.custom_ops.values().filter(|op| Signature::find(&op.name).is_none());
        custom.map(|&op| op.clone()).collect()
    }

    /// Keeps the functions of the library from taking `name`.
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    pub fn kind(&mut self, op: &str) -> Rc<NodeKind> {
        if let Some(kind) = self.kinds.get(op) {
            return kind.clone();
        }
        let function = self.functions.get(op).map(|function| OpType::defined(&function.signature));
        let is_function = function.is_some();
        let ty = function
            .or_else(|| OpType::registered(op))
            .or_else(|| self.custom_ops.get(op).map(|def| OpType::defined(def)));
        let def = super::node::op_for(if is_function { "LegacyCall" } else { op });
        let kind = Rc::new(NodeKind {
            ty,
            is_function,
            label: Loc::named(format!("{op}:"), Loc::Unknown),
            def,
        });
        self.kinds.entry(op.to_owned()).or_insert(kind).clone()
    }

    pub fn key(&mut self, name: &str) -> Key {
        self.keys.entry_ref(name).or_insert_with(|| intern(name))
    }

    /// The attribute for an `AttrValue`. The functions that it names will be imported.
    pub fn value(&mut self, encoded: &EncodedAttr) -> Converted<Attr> {
        let is_small = encoded.size() <= MAX_MEMOIZED;
        if is_small && let Some(known) = self.values.get(encoded) {
            return Ok(known.clone());
        }
        let decoded = encoded.decode()?;
        if let Some(left) = self.unchecked_padding {
            self.unchecked_padding = left.checked_sub(value::padding(&decoded));
            if self.unchecked_padding.is_none() {
                check_padding(self.graph)?;
            }
        }
        let (attr, mut outcome) = (value::convert(&decoded)?, Ok(()));
        let mut rename = |name: &Bytes| {
            self.symbol(&name.to_str_lossy()).map_err(|problem| outcome = Err(problem)).ok()
        };
        let attr =
            attr.map_symbols(&mut |symbol| rename(symbol.root()).map(Attr::symbol)).unwrap_or(attr);
        outcome?;
        if is_small {
            self.values.insert(encoded.clone(), attr.clone());
        }
        Ok(attr)
    }

    /// The name in the module of the function called `name`, which will be imported.
    pub fn symbol(&mut self, name: &str) -> Converted<Bytes> {
        let Some(&function) = self.functions.get(name) else {
            return Err(Problem(format!("the library has no function `{name}`")));
        };
        let symbol = self.symbols.entry(function.name()).or_insert_with(|| {
            self.pending.push_back(function);
            let mut numbered = (0..).map(|number| Bytes::from(format!("{name}{number}")));
            if self.keeps_names && self.taken.insert(name.into()) {
                return name.into();
            }
            numbered.find(|name| self.taken.insert(name.clone())).expect("some number is free")
        });
        Ok(symbol.clone())
    }

    /// Imports a function that has been referred to, while there is one.
    pub fn next_function(&mut self) -> Result<Option<Body>> {
        let Some(function) = self.pending.pop_front() else { return Ok(None) };
        let in_function = |error: Diagnostic| {
            error.note(&Loc::Unknown, format!("in the function `{}`", function.name()))
        };
        self.import_function(function).map(Some).map_err(in_function)
    }

    /// Imports the function that is all of a file.
    pub fn import_as_main(&mut self, function: &'g FunctionDef) -> Result<Body> {
        self.symbols.insert(function.name(), "main".into());
        let mut ir = self.import_function(function)?;
        let names = |args: &[ArgDef]| Vec::from_iter(args.iter().map(|arg| &*arg.name)).join(",");
        let controls = Vec::from_iter(function.control_ret.values().map(String::as_str));
        let names = dict! {
            crate::CONTROL_OUTPUTS => controls.join(","),
            crate::INPUTS => names(&function.signature.input_arg),
            crate::OUTPUTS => names(&function.signature.output_arg),
        };
        ir.set_attr(ir.root(), keys::ENTRY_FUNCTION, names);
        ir.set_visibility(Visibility::Public);
        Ok(ir)
    }

    fn import_function(&mut self, function: &'g FunctionDef) -> Result<Body> {
        let fail = |problem: Problem| Diagnostic::error(Loc::Unknown, problem.0);
        let attrs = self.function_attrs(function).map_err(fail)?;
        let ends = end_nodes(function, &attrs)?;
        let mut wiring = Wiring::new(function.node_def.iter().chain(&ends))?;
        let mut interface = Interface::default();
        boundary::take_ends(&mut wiring, self, &mut interface)?;
        for output in &function.signature.control_output {
            let target = function.control_ret.get(output).and_then(|node| wiring.find(node));
            interface.controls.push(target.ok_or_else(|| {
                fail(Problem(format!("no node gives the control output `{output}`")))
            })?);
        }
        interface.controls.sort_unstable();
        let name = self.symbols[function.name()].clone();
        let mut ir = body::build(name, Some(function.name()), &wiring, interface, self)?;
        ir.set_attrs(ir.root(), attrs.merged(ir.attrs(ir.root())));
        ir.set_visibility(Visibility::Private);
        Ok(ir)
    }

    fn function_attrs(&mut self, function: &'g FunctionDef) -> Converted<Dict> {
        let mut entries = Vec::new();
        for (name, value) in &function.attr {
            entries.push((intern(&format!("tf.{name}")), self.value(value)?));
        }
        if function.signature.is_stateful {
            entries.push((keys::IS_STATEFUL, Attr::Unit));
        }
        if let Some(&gradient) = self.gradients.get(function.name()) {
            entries.push((crate::GRADIENT, Attr::symbol(self.symbol(gradient)?)));
        }
        Ok(Dict::from_entries(entries))
    }
}

/// Refuses a graph whose constants would together be padded past the limit.
fn check_padding(graph: &GraphDef) -> Converted {
    let functions = &graph.library.function;
    let nodes = graph.node.iter().chain(functions.iter().flat_map(|function| &function.node_def));
    let of_args = functions.iter().flat_map(|function| function.arg_attr.values());
    let attrs = nodes
        .map(|node| &node.attr)
        .chain(functions.iter().map(|function| &function.attr))
        .chain(of_args.map(|arg| &arg.attr));
    let (mut total, mut seen) = (0_usize, HashSet::new());
    for encoded in attrs.flat_map(Attrs::values) {
        if encoded.size() > MAX_MEMOIZED || seen.insert(encoded) {
            total = total.saturating_add(value::padding(&encoded.decode().unwrap_or_default()));
        }
    }
    if total > value::MAX_PADDING {
        return Err(Problem(format!(
            "repeating their last values would add {total} bytes to the graph's constants, \
             past the limit of {} for all of them",
            value::MAX_PADDING
        )));
    }
    Ok(())
}

/// The arguments and results of `function` as `_Arg` and `_Retval` nodes.
fn end_nodes(function: &FunctionDef, attrs: &Dict) -> Result<Vec<NodeDef>> {
    let encode = |attr: Attr| value::write(&attr).expect("a GraphDef has a form for it");
    let end = |arg: &ArgDef, index: usize, name: String, op: &str| {
        let Ok(element) = value::element_type(arg.r#type.to_i32()) else {
            let error = error_at(&arg.name, "has no fixed type, as its function is a template");
            return Err(error.help("instantiate the function before saving the graph"));
        };
        let mut node = NodeDef::new(name, op);
        node.attr.insert("T".into(), encode(element.into()));
        node.attr.insert("index".into(), encode((index as i64).into()));
        Ok(node)
    };
    let shapes = attrs.get("tf._input_shapes").and_then(Attr::as_array).unwrap_or_default();
    let mut nodes = Vec::new();
    for (index, arg) in function.signature.input_arg.iter().enumerate() {
        let mut node = end(arg, index, arg.name.clone(), "_Arg")?;
        if let Some(given) = function.arg_attr.get(&(index as u32)) {
            node.attr.extend(given.attr.clone());
        }
        if let Some(&id) = function.resource_arg_unique_id.get(&(index as u32)) {
            node.attr.insert("_resource_arg_unique_id".into(), encode(i64::from(id).into()));
        }
        if let Some(shape) = shapes.get(index).filter(|shape| attrs::as_shape(shape).is_some()) {
            node.attr.insert(crate::OUTPUT_SHAPES.into(), encode(Attr::array([shape])));
        }
        nodes.push(node);
    }
    for (index, output) in function.signature.output_arg.iter().enumerate() {
        let tensor = function.ret.get(&output.name).ok_or_else(|| {
            Diagnostic::error(Loc::Unknown, format!("no node gives the output `{}`", output.name))
        })?;
        // No name in a file has a space, and it leaves the order of names as it would be without.
        let mut node = end(output, index, format!("{}_RetVal ", output.name), "_Retval")?;
        node.input.push(tensor.clone());
        nodes.push(node);
    }
    Ok(nodes)
}
