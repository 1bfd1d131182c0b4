//! Makes the functions for one replica or for all, and the calls, branches and loops that run the
//! latter.

use super::clusters::Clusters;
use super::collectives::is_collective;
use super::copier::Copier;
use crate::legacy::proto::{ArgDef, Attrs, Function, Node, Text};
use crate::legacy::value;
use crate::to_cpu::node::{identities, no_op, source};
use crate::to_cpu::program::Program;
use crate::to_cpu::transfers::is_on_device;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// What a node must know of replication, in itself or in a function that it runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Nothing,
    /// Which replica it is in.
    Index,
    /// The tensors of other replicas.
    Others,
}

/// A function made to run some replicas of another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Derived {
    original: usize,
    replicas: Range<usize>,
    /// Whether it gives only the first replica's results, as the condition of a loop does.
    is_condition: bool,
}

pub(super) struct Library {
    needs: Vec<Need>,
    names: IndexMap<Derived, String>,
    /// How many of `names` have been made.
    made: usize,
    pub nodes_made: usize,
}

impl Library {
    pub fn new(program: &Program<'_>) -> Library {
        let mut needs = vec![Need::Nothing; program.functions.len()];
        for need in [Need::Index, Need::Others] {
            program
                .reaching(|node| own_need(node) == need)
                .into_iter()
                .for_each(|index| needs[index] = need);
        }
        Library { needs, names: IndexMap::default(), made: 0, nodes_made: 0 }
    }

    pub fn need(&self, program: &Program<'_>, node: &Node<'_>) -> Need {
        program
            .callees(node)
            .into_iter()
            .map(|callee| self.needs[callee])
            .fold(own_need(node), Need::max)
    }

    /// The functions that others have been made from.
    pub fn originals(&self) -> impl Iterator<Item = usize> {
        self.names.keys().map(|derived| derived.original)
    }

    /// Makes `node` run functions for these `replicas`.
    pub fn retarget(&mut self, program: &Program<'_>, node: &mut Node<'_>, replicas: Range<usize>) {
        for (key, value) in &mut node.attrs.0 {
            let is_condition = key == keys::COND;
            let renamed =
                value::rename_functions(value, &mut |name| {
                    let original = program.find(name).filter(|&index| {
                        replicas.len() > 1 || self.needs[index] != Need::Nothing
                    })?;
                    Some(self.name(
                        program,
                        Derived { original, replicas: replicas.clone(), is_condition },
                    ))
                });
            if let Some(renamed) = renamed {
                *value = renamed.into();
            }
        }
    }

    fn name(&mut self, program: &Program<'_>, derived: Derived) -> String {
        let Derived { original, replicas, is_condition } = &derived;
        let (original, role) =
            (program.functions[*original].name(), if *is_condition { "_cond" } else { "" });
        let mut name = match replicas.len() {
            1 => format!("{original}{role}_replica_{}", replicas.start),
            count => format!("{original}{role}_{count}_replicas"),
        };
        while program.find(&name).is_some() {
            name.push('_');
        }
        self.names.entry(derived).or_insert(name).clone()
    }

    /// Makes one more of the functions that have been asked for, which may ask for others.
    pub fn next_function<'a>(&mut self, program: &Program<'a>) -> Result<Option<Function<'a>>> {
        let Some((derived, name)) = self.names.get_index(self.made) else { return Ok(None) };
        let (Derived { original, replicas, is_condition }, name) = (derived.clone(), name.clone());
        self.made += 1;
        let function = with_explicit_calls(&program.functions[original], program, self);
        let clusters = Clusters {
            metadata: Vec::new(),
            member_of: vec![Some(0); function.nodes.len()],
            replicas: vec![Some(replicas.clone()); function.nodes.len()],
        };
        let mut copier = Copier::new(&function, program, self, clusters)?;
        let (mut inputs, mut outputs, mut returns) = (Vec::new(), Vec::new(), Vec::new());
        for position in 0..replicas.len() {
            for arg in &function.signature.inputs {
                let name = copier.net.fresh(&format!("{}_{position}", arg.name));
                copier.copies.entry(&arg.name).or_default().push(name.clone());
                inputs.push(ArgDef { name: name.into(), ..arg.clone() });
            }
        }
        let returned: HashMap<&str, &str> =
            function.returns.iter().map(|(output, edge)| (&**output, &**edge)).collect();
        for position in 0..if is_condition { 1 } else { replicas.len() } {
            for arg in &function.signature.outputs {
                let name = Text::from(copier.net.fresh(&format!("{}_{position}", arg.name)));
                returns.extend(
                    returned
                        .get(&*arg.name)
                        .map(|edge| (name.clone(), copier.edge_in(edge, position).into())),
                );
                outputs.push(ArgDef { name, ..arg.clone() });
            }
        }
        let mut made = copier.into_function()?;
        let width = function.signature.inputs.len();
        made.arg_attrs = (0..replicas.len())
            .flat_map(|position| {
                function
                    .arg_attrs
                    .iter()
                    .map(move |(index, attrs)| (position * width + index, attrs.clone()))
            })
            .collect();
        (made.signature.name, made.signature.inputs, made.signature.outputs) =
            (name.into(), inputs, outputs);
        (made.returns, made.attrs, made.resource_ids) = (returns, Attrs::default(), Vec::new());
        Ok(Some(made))
    }
}

fn own_need(node: &Node<'_>) -> Need {
    if is_collective(node) {
        Need::Others
    } else if node.op == "XlaReplicaId" || is_on_device(node) {
        Need::Index
    } else {
        Need::Nothing
    }
}

/// `function` with a call op for each node whose op is a function that can tell replicas apart.
pub(super) fn with_explicit_calls<'f, 'a>(
    function: &'f Function<'a>,
    program: &Program<'a>,
    library: &Library,
) -> Cow<'f, Function<'a>> {
    let callee = |node: &Node<'_>| {
        program.find(&node.op).filter(|&index| library.needs[index] != Need::Nothing)
    };
    let calls: HashMap<&str, &Function<'_>> = function
        .nodes
        .iter()
        .filter_map(|node| Some((&*node.name, &program.functions[callee(node)?])))
        .collect();
    if calls.is_empty() {
        return Cow::Borrowed(function);
    }
    let mut function = function.clone();
    let types = |args: &[ArgDef<'_>]| {
        Attr::array(args.iter().filter_map(|arg| value::element_type(arg.data_type.into()).ok()))
    };
    for node in &mut function.nodes {
        if let Some(Function { signature, .. }) = calls.get(&*node.name) {
            *node = Node { op: "StatefulPartitionedCall".into(), ..std::mem::take(node) }
                .with(keys::F, Attr::symbol(&*signature.name))
                .with("Tin", types(&signature.inputs))
                .with("Tout", types(&signature.outputs));
            node.attrs
                .0
                .retain(|(key, _)| key.starts_with('_') || ["f", "Tin", "Tout"].contains(&&**key));
        }
    }
    let edges = function.nodes.iter_mut().flat_map(|node| &mut node.inputs);
    for edge in edges.chain(function.returns.iter_mut().map(|(_, edge)| edge)) {
        let outputs = calls.get(source(edge)).map_or(&[][..], |callee| &callee.signature.outputs);
        if let Some(index) =
            outputs.iter().position(|arg| edge.split(':').nth(1) == Some(&arg.name))
        {
            *edge = format!("{}:{index}", source(edge)).into();
        }
    }
    Cow::Owned(function)
}

impl<'a> Copier<'_, 'a> {
    /// Runs all the `copies` of a call, a branch or a loop as one. Replicas that exchange data
    /// take the same path, so the first one chooses it.
    pub fn fuse(&mut self, copies: &[Node<'a>]) -> Result {
        let (first, count) = (&copies[0], copies.len());
        let skipped = first.first_argument().unwrap_or(0);
        let args = copies.iter().flat_map(|copy| copy.data().iter().skip(skipped));
        let controls: IndexSet<&Text<'a>> = copies.iter().flat_map(Node::controls).collect();
        let inputs =
            first.data().iter().take(skipped).chain(args).chain(controls).cloned().collect();
        let mut fused =
            Node { inputs, attrs: first.attrs.clone(), ..Node::new("", first.op.clone()) };
        fused.attrs.0.retain(|(key, _)| !key.starts_with('_'));
        for key in ["T", "Tin", "Tout", "output_shapes"] {
            if let Some(Attr::Array(items)) = first.attr(key) {
                fused = fused.with(
                    key,
                    Attr::array(items.iter().cycle().take(items.len() * count).cloned()),
                );
            }
        }
        self.library.retarget(self.program, &mut fused, 0..count);
        self.net.begin(first);
        let fused = self.net.add_as("fused", fused);
        let types = first.types(if first.is_while() { "T" } else { "Tout" })?;
        for (position, copy) in copies.iter().enumerate() {
            let outputs =
                (0..types.len()).map(|index| format!("{fused}:{}", position * types.len() + index));
            self.net.begin(copy);
            self.net.finish(if types.is_empty() {
                no_op([&fused])
            } else {
                identities(outputs, &types)
            });
        }
        Ok(())
    }
}
