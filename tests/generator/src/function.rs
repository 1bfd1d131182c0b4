//! A function under construction: a list of nodes, and its text as a graph.

use std::collections::{BTreeMap, BTreeSet};

/// What a value holds when the program runs. Its type may say less.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Matrix,
    Float,
    Int,
    Bool,
    /// A resource that holds a matrix.
    Variable,
    /// Something that only the next op reads, with its type.
    Other(&'static str),
}

impl Kind {
    pub(crate) fn ty(self) -> &'static str {
        match self {
            Kind::Matrix => "tensor<4x4xf32>",
            Kind::Float => "tensor<f32>",
            Kind::Int => "tensor<i32>",
            Kind::Bool => "tensor<i1>",
            Kind::Variable => "tensor<*x!tf_type.resource<tensor<4x4xf32>>>",
            Kind::Other(ty) => ty,
        }
    }

    pub(crate) fn unranked_ty(self) -> &'static str {
        match self {
            Kind::Matrix | Kind::Float => "tensor<*xf32>",
            Kind::Int => "tensor<*xi32>",
            Kind::Bool => "tensor<*xi1>",
            Kind::Variable => "tensor<*x!tf_type.resource>",
            Kind::Other(ty) => ty,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Value {
    pub name: String,
    pub kind: Kind,
    pub ty: String,
    /// For a resource, the names of the variables that it may stand for.
    pub roots: Vec<String>,
    /// For a variable that `@main` takes, the index of that argument.
    pub source: Option<usize>,
}

/// Where a function's ops run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Host,
    Tpu,
    /// Compiled by XLA for the CPU.
    Compiled,
}

pub(crate) struct Function {
    pub name: String,
    pub place: Place,
    /// How many calls lie between it and `@main`.
    pub depth: usize,
    /// The values that the next op may use, oldest first.
    pub pool: Vec<Value>,
    /// Attributes that every new op gets.
    pub marks: Vec<String>,
    /// The first node that a needless control edge may come from. None may cross a cluster's edge.
    pub first_of_group: usize,
    /// The indices of the arguments that are packed variables.
    pub packed: Vec<usize>,
    args: Vec<Value>,
    nodes: Vec<String>,
    /// The node that last touched each variable, or had another kind of effect.
    last_effects: BTreeMap<String, usize>,
    /// The nodes that must run.
    fetched: Vec<usize>,
}

/// An op to add.
#[derive(Default)]
pub(crate) struct Node<'a> {
    pub op: &'a str,
    pub operands: &'a [Value],
    pub attrs: &'a str,
    pub results: &'a [(Kind, &'a str)],
    pub is_stateful: bool,
    /// An earlier node to wait for, for no reason.
    pub after: Option<usize>,
}

impl Function {
    pub(crate) fn new(name: String, place: Place, depth: usize) -> Function {
        let (pool, marks, args, nodes, last_effects, fetched) = Default::default();
        Function {
            name,
            place,
            depth,
            first_of_group: 0,
            packed: Vec::new(),
            pool,
            marks,
            args,
            nodes,
            last_effects,
            fetched,
        }
    }

    pub(crate) fn add_arg(&mut self, kind: Kind, ty: String, source: Option<usize>) -> Value {
        let name = format!("%a{}", self.args.len());
        let roots = Vec::from_iter((kind == Kind::Variable).then(|| name.clone()));
        let value = Value { name, kind, ty, roots, source };
        self.args.push(value.clone());
        self.pool.push(value.clone());
        value
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Adds `node`, after the last effect on anything that it touches. Its results join the pool.
    pub(crate) fn add(&mut self, node: Node<'_>) -> Vec<Value> {
        let index = self.nodes.len();
        let roots = Vec::from_iter(node.operands.iter().flat_map(|value| value.roots.clone()));
        let mut controls = BTreeSet::from_iter(node.after);
        if node.is_stateful {
            let touched = if roots.is_empty() {
                vec![format!("{}{}", node.op, self.first_of_group)]
            } else {
                roots.clone()
            };
            controls.extend(
                touched.into_iter().filter_map(|root| self.last_effects.insert(root, index)),
            );
            controls.remove(&index);
            self.fetched.push(index);
        }
        let result = |(i, &(kind, ty)): (usize, &(Kind, &str))| {
            let name = format!("%n{index}_{i}");
            let roots = match kind {
                Kind::Variable if roots.is_empty() => vec![name.clone()],
                Kind::Variable => roots.clone(),
                _ => Vec::new(),
            };
            Value { name, kind, ty: ty.to_owned(), roots, source: None }
        };
        let results = Vec::from_iter(node.results.iter().enumerate().map(result));
        let is_access =
            node.op.ends_with("VariableOp") && self.depth == 0 && self.place == Place::Host;
        self.nodes.push(format!(
            "    {} = tf_executor.island({}) wraps \"tf.{}\"({}) {{{}}} : ({}) -> ({}) loc(\"{}.{index}\")\n",
            join(results.iter().map(|value| value.name.clone()).chain([control(index)])),
            join(controls.into_iter().map(control)),
            node.op,
            names(node.operands),
            join(self.marks.iter().map(String::as_str).chain([node.attrs]).filter(|attrs| !attrs.is_empty())),
            types(node.operands),
            types(&results),
            if is_access { "access" } else { node.op },
        ));
        self.pool.extend(results.iter().cloned());
        results
    }

    /// The function's text, given what it returns.
    pub(crate) fn text(&self, results: &[Value]) -> String {
        let is_main = self.depth == 0;
        let arg = |value: &Value| {
            if value.source.is_some_and(|index| self.packed.contains(&index)) {
                let device = r#""/job:worker/replica:0/task:0/device:COMPOSITE:0""#;
                let attrs = format!("tf._composite_device = {device}, tf.device = {device}");
                format!("{}: {} {{{attrs}}}", value.name, value.ty)
            } else if is_main {
                format!(
                    r#"{}: {} {{tf.device = "/job:worker/replica:0/task:0/device:CPU:0"}}"#,
                    value.name, value.ty
                )
            } else {
                format!("{}: {}", value.name, value.ty)
            }
        };
        let list = |stem, len| join((0..len).map(|i| format!("{stem}{i}"))).replace(' ', "");
        let attrs = match is_main {
            true => format!(
                r#"tf.entry_function = {{control_outputs = "", inputs = "{}", outputs = "{}"}}"#,
                list("in", self.args.len()),
                list("out", results.len())
            ),
            false if self.fetched.is_empty() => String::new(),
            false => "tf.signature.is_stateful".to_owned(),
        };
        let controls = self.fetched.iter().map(|&index| Value {
            name: control(index),
            kind: Kind::Other(""),
            ty: "!tf_executor.control".into(),
            roots: Vec::new(),
            source: None,
        });
        let returned = Vec::from_iter(
            results
                .iter()
                .enumerate()
                .map(|(i, value)| Value { name: format!("%r{i}"), ..value.clone() }),
        );
        format!(
            "func.func {}@{}({}) -> ({}) attributes {{{attrs}}} {{\n  {}{}tf_executor.graph {{\n{}    \
             tf_executor.fetch {}\n  }}\n  return {}\n}}\n",
            if is_main { "" } else { "private " },
            self.name,
            join(self.args.iter().map(arg)),
            types(results),
            names(&returned),
            if results.is_empty() { "" } else { " = " },
            self.nodes.concat(),
            typed(&Vec::from_iter(results.iter().cloned().chain(controls))),
            typed(&returned),
        )
    }

    pub(crate) fn is_stateful(&self) -> bool {
        !self.fetched.is_empty()
    }
}

fn control(node: usize) -> String {
    format!("%c{node}")
}

fn names(values: &[Value]) -> String {
    join(values.iter().map(|value| &value.name))
}

fn types(values: &[Value]) -> String {
    join(values.iter().map(|value| &value.ty))
}

fn typed(values: &[Value]) -> String {
    if values.is_empty() { String::new() } else { format!("{} : {}", names(values), types(values)) }
}

pub(crate) fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
