//! What to ask of a program: a function's results, or some ends of a session graph.

use crate::options::Options;
use crate::place::own_name;
use crate::plan::{mark, needed_nodes, nodes_in_loops, unwrapped};
use crate::program::Program;
use atoll_dialect_executor::{Graph, control_output, is_control};
use atoll_dialect_tf::keys;
use atoll_dialect_tf::saved_model::{self, INDEX_PATH, SessionInitializer};
use atoll_ir_core::collections::{HashMap, HashSet};
use atoll_ir_core::{Attr, Body, Module, Op, Result, Value, Visibility};

#[derive(Clone)]
pub(crate) struct Goal<'m> {
    /// The function's name, or the node's.
    pub(crate) name: String,
    pub(crate) ir: &'m Body,
    pub(crate) args: Vec<String>,
    pub(crate) results: Vec<String>,
    /// What to fetch from the function's graph, in place of what it fetches itself.
    pub(crate) fetched: Option<Vec<Value>>,
}

impl<'m> Goal<'m> {
    /// The functions that are called from outside. There is at least one.
    pub(crate) fn functions(program: &Program<'m>, options: &Options) -> Result<Vec<Goal<'m>>> {
        let module = program.module;
        let chosen = match options.function.as_deref() {
            Some(name) => {
                let is_named = |ir: &&Body| {
                    let exported = saved_model::exported_names(ir, ir.root());
                    ir.func_name() == name || exported.iter().any(|it| it.as_str() == Some(name))
                };
                let found = module.bodies().map(|(_, ir)| ir).find(is_named);
                vec![found.ok_or_else(|| module.error(format!("there is no function `{name}`")))?]
            }
            None => entry_points(module),
        };
        if chosen.is_empty() {
            let error = module.error("there is no `main` and no public function to run");
            return Err(error.help("choose one with --function"));
        }
        Ok(chosen.into_iter().map(|ir| Goal::of(ir, options)).collect())
    }

    fn of(ir: &'m Body, options: &Options) -> Goal<'m> {
        let mut args = names(ir, "inputs", "arg", ir.func_inputs().len(), Body::arg_attr);
        for (index, name) in args.iter_mut().enumerate() {
            if let Some(global) = saved_model::bound_input(ir, index) {
                *name = global.to_str_lossy().into_owned();
            }
            let position = format!("arg{index}");
            if options.inputs.contains_key(&position) && !options.inputs.contains_key(name) {
                *name = position;
            }
        }
        let results = names(ir, "outputs", "result", ir.func_results().len(), Body::result_attr);
        Goal { name: ir.func_name().to_str_lossy().into_owned(), ir, args, results, fetched: None }
    }

    /// A goal for each fetch of this session graph, and for each target that nothing waits for.
    pub(crate) fn ends(&self) -> Vec<Goal<'m>> {
        let Some(graph) = Graph::of_function(self.ir) else { return vec![self.clone()] };
        let (ir, fetch) = (self.ir, Op::from(graph.fetch(self.ir)));
        let mut ends =
            Vec::from_iter(self.fetches(graph).map(|(name, value)| self.fetching(name, value)));
        let fetched =
            HashSet::<Op>::from_iter(self.fetches(graph).filter_map(|(_, it)| ir.defining_op(it)));
        for &control in ir.operands(fetch).iter().filter(|&&value| is_control(ir, value)) {
            let Some(node) = ir.defining_op(control).filter(|node| !fetched.contains(node)) else {
                continue;
            };
            if let Some(name) = own_name(ir.loc(node))
                && ir.result_users(node).all(|user| user == fetch)
            {
                ends.push(self.fetching(&name.to_str_lossy(), control));
            }
        }
        // No session can fetch what is inside a loop.
        let inside = nodes_in_loops(ir, graph);
        ends.retain(|end| {
            let mut nodes = end.fetched.iter().flatten().filter_map(|&it| ir.defining_op(it));
            !nodes.any(|node| inside.contains(&node))
        });
        ends
    }

    /// For each of `ends`, which are another graph's, the same end of this one if it has it.
    pub(crate) fn same_ends(&self, ends: &[Goal<'_>]) -> Vec<Option<Goal<'m>>> {
        let Some(graph) = Graph::of_function(self.ir) else { return vec![None; ends.len()] };
        let ir = self.ir;
        let fetches = HashMap::<&str, Value>::from_iter(self.fetches(graph));
        let nodes =
            graph.nodes(ir).filter_map(|node| Some((own_name(ir.loc(node))?.as_str()?, node)));
        let nodes = HashMap::<&str, Op>::from_iter(nodes);
        let find = |end: &Goal<'_>| {
            if end.results.is_empty() {
                return control_output(ir, *nodes.get(&*end.name)?);
            }
            let (node, port) = end.name.rsplit_once(':').unwrap_or((&end.name, "0"));
            let output = || ir.results(*nodes.get(node)?).get(port.parse::<usize>().ok()?).copied();
            fetches.get(&*end.name).copied().or_else(output)
        };
        ends.iter().map(|end| Some(self.fetching(&end.name, find(end)?))).collect()
    }

    /// All of `ends` in one step.
    pub(crate) fn with_all(&self, ends: &[Goal<'m>]) -> Goal<'m> {
        if ends.iter().any(|end| end.fetched.is_none()) {
            return self.clone();
        }
        let results = ends.iter().flat_map(|end| end.results.clone()).collect();
        let fetched = ends.iter().flat_map(|end| end.fetched.iter().flatten()).copied().collect();
        Goal { results, fetched: Some(fetched), ..self.clone() }
    }

    /// Whether it is a target that only gives variables their first values, or restores them.
    pub(crate) fn is_initializer(&self) -> bool {
        let (Some(graph), Some(fetched), []) =
            (Graph::of_function(self.ir), &self.fetched, &self.results[..])
        else {
            return false;
        };
        let ops = Vec::from_iter(
            needed_nodes(self.ir, graph, fetched).into_iter().map(|it| unwrapped(self.ir, it)),
        );
        let is_assignment =
            |&op: &Op| matches!(self.ir.name(op), "tf.Assign" | "tf.AssignVariableOp");
        let is_variable = |value| {
            self.ir
                .defining_op(value)
                .is_some_and(|it| self.ir.name(unwrapped(self.ir, it)).starts_with("tf.Variable"))
        };
        let reads = |op: &Op| {
            let sources = &self.ir.operands(*op)[usize::from(is_assignment(op))..];
            let is_fed =
                sources.iter().any(|&it| self.ir.func_arg_index(it).is_some() || is_variable(it));
            is_fed
                || self.ir.name(*op).contains("Resource")
                || matches!(
                    self.ir.name(*op),
                    "tf.ReadVariableOp" | "tf.AssignAddVariableOp" | "tf.AssignSubVariableOp"
                )
        };
        ops.iter().any(is_assignment) && !ops.iter().any(reads)
    }

    /// Whether it is an end that compiling takes away: a node in a cluster, or one that marks its edge.
    pub(crate) fn is_part_of_cluster(&self) -> bool {
        let nodes = self.fetched.iter().flatten().filter_map(|&value| self.ir.defining_op(value));
        let mut ops = nodes.map(|node| unwrapped(self.ir, node));
        ops.any(|op| {
            mark(self.ir, op).is_some()
                || self.ir.name(op).starts_with("tf.TPU")
                || self.ir.has_attr(op, "_pivot_for_cluster")
        })
    }

    fn fetches(&self, graph: Graph) -> impl Iterator<Item = (&str, Value)> {
        let ir = self.ir;
        let returned = ir.operands(ir.terminator(ir.root())).iter().map(move |&value| {
            let is_fetched = ir.defining_op(value) == Some(graph.into());
            if is_fetched { ir.operand(graph.fetch(ir), ir.index_of(value)) } else { value }
        });
        self.results.iter().map(String::as_str).zip(returned)
    }

    fn fetching(&self, name: &str, value: Value) -> Goal<'m> {
        let results = if is_control(self.ir, value) { Vec::new() } else { vec![name.to_owned()] };
        Goal {
            name: name.to_owned(),
            ir: self.ir,
            args: self.args.clone(),
            results,
            fetched: Some(vec![value]),
        }
    }
}

/// The functions that run when `module` is loaded.
pub(crate) fn initializers(module: &Module) -> Vec<Goal<'_>> {
    let names =
        SessionInitializer::of(module).into_iter().flat_map(|it| it.functions(module.top()));
    names
        .filter_map(|name| Some(Goal::of(&module[module.lookup(name)?], &Options::default())))
        .collect()
}

fn entry_points(module: &Module) -> Vec<&Body> {
    if let Some(main) = module.lookup("main")
        && !saved_model::is_saved_model(module)
    {
        return vec![&module[main]];
    }
    let initializers = initializers(module);
    let is_entry = |ir: &&Body| {
        let is_initializer = initializers.iter().any(|it| std::ptr::eq(it.ir, *ir));
        ir.visibility() == Visibility::Public && !ir.is_declaration() && !is_initializer
    };
    module.bodies().map(|(_, ir)| ir).filter(is_entry).collect()
}

/// The names of the `count` arguments or results of `ir`: as its signature has them, or as its
/// graph has them in the list `key`, or else `stem` and a number.
fn names<'m>(
    ir: &'m Body,
    key: &str,
    stem: &str,
    count: usize,
    attr: fn(&'m Body, usize, &str) -> Option<&'m Attr>,
) -> Vec<String> {
    let list =
        ir.attr(ir.root(), keys::ENTRY_FUNCTION).and_then(|it| it.as_dict()?.get(key)?.as_str());
    let listed = Vec::from_iter(list.into_iter().flat_map(|list| list.split(',')));
    let mut taken = HashSet::new();
    let name = |index: usize| {
        let path = attr(ir, index, INDEX_PATH).and_then(|path| path.as_array()?.last()?.as_str());
        let node =
            listed.get(index).map(|name| name.trim().strip_suffix(":0").unwrap_or(name.trim()));
        match path.or(node) {
            Some(name) if !name.is_empty() && taken.insert(name) => name.to_owned(),
            _ => format!("{stem}{index}"),
        }
    };
    (0..count).map(name).collect()
}
