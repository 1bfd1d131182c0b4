//! What all the graphs of one file share: kinds of node, functions, and attributes already read.

use super::boundary::{self, Interface};
use super::wiring::Wiring;
use super::{body, error_at};
use crate::op_type::OpType;
use crate::proto::{ArgDef, Attrs, Decoded, Function, MetaGraph, Node, OpDef};
use crate::value::{self, Converted, Problem};
use atoll_dialect_tf::{attrs, keys};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use std::collections::VecDeque;
use std::rc::Rc;

pub(super) struct Library<'g> {
    functions: HashMap<&'g str, &'g Function<'g>>,
    gradients: HashMap<&'g str, &'g str>,
    custom_ops: HashMap<String, OpDef<'g>>,
    kinds: HashMap<String, Rc<NodeKind<'g>>>,
    keys: HashMap<String, Key>,
    /// Small values recur on thousands of nodes.
    values: HashMap<Box<[u8]>, Attr>,
    keeps_names: bool,
    /// The name in the module of each function that something refers to.
    symbols: HashMap<&'g str, Bytes>,
    taken: HashSet<Bytes>,
    pending: VecDeque<&'g Function<'g>>,
}

/// What the nodes with one `op` share.
pub(super) struct NodeKind<'g> {
    /// `None` for an op that nothing declares.
    pub ty: Option<OpType<'g>>,
    pub is_function: bool,
    /// The name of the op and a colon, which is the first part of each node's location.
    pub label: Loc,
    pub def: &'static atoll_ir_core::OpDef,
}

impl<'g> Library<'g> {
    pub fn new(meta: &'g MetaGraph<'g>, keeps_names: bool) -> Decoded<Self> {
        Ok(Library {
            functions: meta
                .graph
                .functions
                .iter()
                .map(|function| (function.name(), function))
                .collect(),
            gradients: meta
                .graph
                .gradients
                .iter()
                .map(|(function, gradient)| (&**function, &**gradient))
                .collect(),
            custom_ops: meta.op_defs()?.into_iter().map(|op| (op.name.to_string(), op)).collect(),
            kinds: HashMap::default(),
            keys: HashMap::default(),
            values: HashMap::default(),
            keeps_names,
            symbols: HashMap::default(),
            taken: HashSet::from_iter(["main".into()]),
            pending: VecDeque::new(),
        })
    }

    /// Keeps the functions of the library from taking `name`.
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    pub fn kind(&mut self, op: &str) -> Rc<NodeKind<'g>> {
        if let Some(kind) = self.kinds.get(op) {
            return kind.clone();
        }
        let function = self.functions.get(op).map(|function| OpType::defined(&function.signature));
        let is_function = function.is_some();
        let ty = function
            .or_else(|| OpType::registered(op))
            .or_else(|| self.custom_ops.get(op).map(OpType::defined));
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
    pub fn value(&mut self, encoded: &[u8]) -> Converted<Attr> {
        let is_small = encoded.len() <= 256;
        if let Some(known) = is_small.then(|| self.values.get(encoded)).flatten() {
            return Ok(known.clone());
        }
        let (attr, mut outcome) = (value::read(encoded)?, Ok(()));
        let mut rename = |name: &Bytes| {
            self.symbol(&name.to_str_lossy()).map_err(|problem| outcome = Err(problem)).ok()
        };
        let attr =
            attr.map_symbols(&mut |symbol| rename(symbol.root()).map(Attr::symbol)).unwrap_or(attr);
        outcome?;
        if is_small {
            self.values.insert(encoded.into(), attr.clone());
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
            let numbered = (0..).map(|number| Bytes::from(format!("{name}{number}")));
            let mut names = self.keeps_names.then(|| name.into()).into_iter().chain(numbered);
            names.find(|name| self.taken.insert(name.clone())).expect("some number is free")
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

    fn import_function(&mut self, function: &'g Function<'g>) -> Result<Body> {
        let fail = |problem: Problem| Diagnostic::error(Loc::Unknown, problem.0);
        let attrs = self.function_attrs(function).map_err(fail)?;
        let ends = end_nodes(function, &attrs)?;
        let mut wiring = Wiring::new(function.nodes.iter().chain(&ends))?;
        let mut interface = Interface::default();
        boundary::take_ends(&mut wiring, self, &mut interface)?;
        let targets: HashMap<_, _> =
            function.control_returns.iter().map(|(output, node)| (output, node)).collect();
        for output in &function.signature.control_outputs {
            let target = targets.get(output).and_then(|node| wiring.find(node));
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

    fn function_attrs(&mut self, function: &'g Function<'g>) -> Converted<Dict> {
        let mut entries = Vec::new();
        for (name, value) in function.attrs.iter() {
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

/// The arguments and results of `function` as `_Arg` and `_Retval` nodes.
fn end_nodes<'g>(function: &'g Function<'g>, attrs: &Dict) -> Result<Vec<Node<'g>>> {
    let encode = |attr: Attr| value::write(&attr).expect("a GraphDef has a form for it");
    let end = |arg: &ArgDef<'_>, index: usize, name: String, op: &'static str| {
        let Ok(element) = value::element_type(arg.data_type.into()) else {
            let error = error_at(&arg.name, "has no fixed type, as its function is a template");
            return Err(error.help("instantiate the function before saving the graph"));
        };
        let attrs = Attrs(vec![
            ("T".into(), encode(element.into()).into()),
            ("index".into(), encode((index as i64).into()).into()),
        ]);
        Ok(Node { attrs, ..Node::new(name, op) })
    };
    let signature = &function.signature;
    let args = signature
        .inputs
        .iter()
        .enumerate()
        .map(|(index, arg)| end(arg, index, arg.name.to_string(), "_Arg"));
    let mut nodes = args.collect::<Result<Vec<_>>>()?;
    for (index, attrs) in &function.arg_attrs {
        nodes
            .get_mut(*index)
            .into_iter()
            .for_each(|node| node.attrs.0.extend(attrs.0.iter().cloned()));
    }
    for &(index, id) in &function.resource_ids {
        nodes
            .get_mut(index)
            .into_iter()
            .for_each(|node| node.attrs.set("_resource_arg_unique_id", encode(id.into())));
    }
    let shapes = attrs.get("tf._input_shapes").and_then(Attr::as_array).unwrap_or_default();
    for (node, shape) in
        nodes.iter_mut().zip(shapes).filter(|(_, shape)| attrs::as_shape(shape).is_some())
    {
        node.attrs.set(crate::OUTPUT_SHAPES, encode(Attr::array([shape])));
    }
    let returns: HashMap<_, _> =
        function.returns.iter().map(|(output, tensor)| (output, tensor)).collect();
    for (index, output) in signature.outputs.iter().enumerate() {
        let tensor = returns.get(&output.name).ok_or_else(|| {
            Diagnostic::error(Loc::Unknown, format!("no node gives the output `{}`", output.name))
        })?;
        // No name in a file has a space, and it leaves the order of names as it would be without.
        nodes.push(Node {
            inputs: vec![(*tensor).clone()],
            ..end(output, index, format!("{}_RetVal ", output.name), "_Retval")?
        });
    }
    Ok(nodes)
}
