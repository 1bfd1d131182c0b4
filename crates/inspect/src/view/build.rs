//! Builds the scene of a module.
//!
//! Ops that only hand values on are left out. An island that wraps one op is that op, and an edge
//! runs from the op that makes a value to the op that uses it, through any `yield` or `return`.

use super::scene::{Edge, EdgeKind, Node, ROOT, Role, Scene};
use super::{groups, labels};
use crate::flow;
use crate::text::short_type;
use atoll_dialect_device::{
    Cluster, ClusterFunc, Launch, ParallelExecute, Replicate, assigned_device,
};
use atoll_dialect_executor::{Fetch, Graph, Island, is_control};
use atoll_dialect_lite::ops as lite;
use atoll_dialect_stablehlo::Exported;
use atoll_dialect_tf::keys::{self, PARALLEL_EXECUTION_IDS};
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::ops::func::ARG_ATTRS;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Handle, Item, Registry};
use atoll_passes::pipelines::is_for_tpu;

/// Once a scene has this many nodes, no further `tf.XlaCallModule` is unfolded.
const MAX_UNFOLDED: usize = 500_000;

pub(super) fn scene_of(module: &Module) -> Scene {
    let mut scene = Scene { nodes: vec![Node::default()], edges: Vec::new() };
    for call in add_module(&mut scene, module, ROOT, None) {
        unfold(&mut scene, call, module.registry());
    }
    groups::add_groups(&mut scene);
    scene
}

/// Makes a box of the `tf.XlaCallModule` at `call`, with its `@main` in it and the functions of that.
fn unfold(scene: &mut Scene, call: usize, registry: &Registry) {
    if scene.nodes.len() > MAX_UNFOLDED {
        return;
    }
    let node = &mut scene.nodes[call];
    let Some(artifact) = node.attrs.get(XlaCallModule::MODULE).and_then(Attr::as_bytes) else {
        return;
    };
    let platforms = node.attrs.get(XlaCallModule::PLATFORMS);
    let Ok(exported) = Exported::read(artifact, platforms, registry) else { return };
    let summary = format!("StableHLO {}, {} bytes", exported.version, artifact.len());
    node.attrs = node.attrs.with(XlaCallModule::MODULE, summary);
    (node.role, node.note) = (Role::Region, exported.platforms.join(", "));
    add_module(scene, &exported.module, call, Some(exported.main));
}

/// Adds all of `module` to `parent`, which stands for the function `unboxed` too. Returns the nodes
/// of the `tf.XlaCallModule` ops.
fn add_module(
    scene: &mut Scene,
    module: &Module,
    parent: usize,
    unboxed: Option<Func>,
) -> Vec<usize> {
    let first = scene.nodes.len();
    let mut pending = vec![(module, parent, unboxed)];
    while let Some((module, parent, unboxed)) = pending.pop() {
        let mut builder = SceneBuilder::new(scene, module);
        let mut symbols = HashMap::new();
        for item in module.items() {
            let (ir, op, standing) = match item {
                Item::Func(func) if Some(func) == unboxed => {
                    (&module[func], module[func].root(), Standing::Unboxed)
                }
                Item::Func(func) => (&module[func], module[func].root(), Standing::Function),
                Item::Op(op) => (module.top(), op, Standing::Top),
                Item::Module(stub, inner) => {
                    let node = builder.add_op(inner.top(), inner.top().root(), parent);
                    symbols
                        .extend(module.top().bytes_attr(stub, SYM_NAME).map(|name| (name, node)));
                    pending.push((inner, node, None));
                    continue;
                }
            };
            let node = builder.add_tree(ir, op, parent, standing);
            symbols.extend(ir.bytes_attr(op, SYM_NAME).map(|name| (name, node)));
        }
        for (from, name) in std::mem::take(&mut builder.references) {
            let to = symbols.get(&name).copied().filter(|&to| to != from);
            scene.edges.extend(to.map(|to| Edge { from, to, kind: EdgeKind::Call, ty: None }));
        }
    }
    let is_call = |&node: &usize| scene.nodes[node].op_name == XlaCallModule::DEF.name();
    (first..scene.nodes.len()).filter(is_call).collect()
}

/// What an item of a module is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Function,
    /// A function that gets no box of its own.
    Unboxed,
    /// Any other op.
    Top,
}

/// Adds the functions and ops of one module.
struct SceneBuilder<'a> {
    scene: &'a mut Scene,
    /// What stands for a device in a cluster.
    cluster_device: Bytes,
    cluster_functions: HashSet<Bytes>,
    references: Vec<(usize, Bytes)>,
    /// The nodes of the ops at the top level, which may use each other's results.
    top: NodeMap,
}

/// The nodes of one body's ops, arguments and blocks.
#[derive(Default)]
struct NodeMap {
    ops: HandleMap<Op, usize>,
    args: HandleMap<Value, usize>,
    blocks: HandleMap<Block, usize>,
}

impl<'a> SceneBuilder<'a> {
    fn new(scene: &'a mut Scene, module: &Module) -> Self {
        let callees = |ir: &Body| {
            Vec::from_iter(ir.snapshot::<ClusterFunc>().iter().map(|call| call.callee(ir).clone()))
        };
        let cluster_functions = module.bodies().flat_map(|(_, ir)| callees(ir)).collect();
        let cluster_device = if is_for_tpu(module) { "TPU cluster" } else { "XLA cluster" }.into();
        SceneBuilder {
            scene,
            cluster_device,
            cluster_functions,
            references: Vec::new(),
            top: NodeMap::default(),
        }
    }

    /// Adds `root` with all that is in it, and returns its node.
    fn add_tree(&mut self, ir: &Body, root: Op, outside: usize, standing: Standing) -> usize {
        let is_top = standing == Standing::Top;
        let mut nodes = if is_top { std::mem::take(&mut self.top) } else { NodeMap::default() };
        for op in ir.walk(root) {
            let parent = match ir.parent_block(op) {
                Some(block) if op != root => nodes.blocks[block],
                _ => outside,
            };
            let wraps_one =
                ir.cast::<Island>(op).is_some_and(|island| island.wrapped_op(ir).is_some());
            if wraps_one
                || (ir.isa::<Graph>(op)
                    && Graph::of_function(ir).is_some_and(|graph| op == graph.into()))
            {
                nodes.blocks.insert(ir.body(op), parent);
            } else if op == root && standing == Standing::Unboxed {
                self.add_blocks(ir, op, parent, &mut nodes);
            } else if op == root || !is_hidden_end(ir, op) {
                let node = self.add_op(ir, op, parent);
                nodes.ops.insert(op, node);
                if let Some(island) = flow::wrapping_island(ir, op) {
                    nodes.ops.insert(island, node);
                }
                self.add_blocks(ir, op, node, &mut nodes);
            }
        }
        for op in ir.walk(root) {
            self.add_edges(ir, op, &nodes);
        }
        let node = nodes.ops.get(root).copied().unwrap_or(outside);
        if is_top {
            self.top = nodes;
        }
        node
    }

    fn add_op(&mut self, ir: &Body, op: Op, parent: usize) -> usize {
        let role = role_of(ir, op);
        let (title, note) = labels::of_op(ir, op, role);
        let is_compiled = role == Role::Cluster
            || ir.isa::<ClusterFunc>(op)
            || labels::cluster_name(ir.attrs(op)).is_some()
            || ir
                .bytes_attr(op, SYM_NAME)
                .is_some_and(|name| self.cluster_functions.contains(name));
        let device = if ir.has_attr(op, keys::OUTSIDE_COMPILATION) {
            Some("marked for the host".into())
        } else if is_compiled {
            Some(self.cluster_device.clone())
        } else {
            assigned_device(ir, op).or(ir.bytes_attr(op, atoll_dialect_lite::keys::DEVICE)).cloned()
        };
        // The arguments show their own attributes.
        let attrs = if role == Role::Function {
            ir.attrs(op).without(ARG_ATTRS)
        } else {
            ir.attrs(op).clone()
        };
        let (op_name, loc, types) = (ir.name(op), ir.loc(op).clone(), ir.result_types(op).to_vec());
        let node = self.add(Node {
            parent,
            role,
            title,
            note,
            op_name,
            device,
            loc,
            attrs,
            types,
            function: symbol_of(ir, op, role),
            slot: op.slot(),
            replica: replica_of(ir, op),
            ..Node::default()
        });
        ir.attrs(op)
            .for_each_symbol(&mut |symbol| self.references.push((node, symbol.root().clone())));
        node
    }

    /// Adds the arguments of the blocks of `op`, and a box for each region or block of several.
    fn add_blocks(&mut self, ir: &Body, op: Op, node: usize, nodes: &mut NodeMap) {
        let arg_attrs = if op == ir.root() { ir.all_arg_attrs() } else { Vec::new() };
        for (index, &region) in ir.regions(op).iter().enumerate() {
            let boxed =
                |parent, title| Node { parent, role: Role::Region, title, ..Node::default() };
            // The regions of a `parallel_execute` are alike, and mostly hold one launch each.
            let is_plain = ir
                .cast::<ParallelExecute>(op)
                .is_some_and(|all| all.wrapped_op(ir, index).is_some());
            let has_others = ir.regions(op).len() > 1 && !is_plain;
            let outer = if has_others {
                self.add(boxed(node, labels::of_region(ir, op, index)))
            } else {
                node
            };
            for (number, &block) in ir.blocks(region).iter().enumerate() {
                let has_others = ir.blocks(region).len() > 1;
                let parent =
                    if has_others { self.add(boxed(outer, format!("^bb{number}"))) } else { outer };
                nodes.blocks.insert(block, parent);
                for (index, &arg) in ir.args(block).iter().enumerate() {
                    let attrs = match arg_attrs.get(index) {
                        Some(attrs) if number == 0 => attrs.clone(),
                        _ => Dict::EMPTY,
                    };
                    let device = attrs
                        .get(keys::ARG_DEVICE)
                        .and_then(Attr::as_bytes)
                        .filter(|name| !name.is_empty());
                    let arg_node = self.add(Node {
                        parent,
                        role: Role::Argument,
                        title: labels::of_argument(ir, arg, index, &attrs),
                        note: short_type(ir.ty(arg)),
                        op_name: "",
                        device: device.cloned(),
                        loc: ir.value_loc(arg).clone(),
                        attrs,
                        types: vec![ir.ty(arg)],
                        slot: arg.slot(),
                        ..Node::default()
                    });
                    nodes.args.insert(arg, arg_node);
                }
            }
        }
    }

    fn add(&mut self, mut node: Node) -> usize {
        let parent = &self.scene.nodes[node.parent];
        node.device = node.device.or_else(|| parent.device.clone());
        node.function = node.function.or_else(|| parent.function.clone());
        node.replica = node.replica.or_else(|| parent.replica.clone());
        self.scene.nodes.push(node);
        self.scene.nodes.len() - 1
    }

    fn add_edges(&mut self, ir: &Body, op: Op, nodes: &NodeMap) {
        let Some(&node) = nodes.ops.get(op) else { return };
        let edges = &mut self.scene.edges;
        let mut connect = |mut value: Value, to: usize| {
            let (kind, ty) = if is_control(ir, value) {
                (EdgeKind::Control, None)
            } else {
                (EdgeKind::Data, Some(ir.ty(value)))
            };
            while let Some(inner) = flow::inner(ir, value) {
                value = inner;
            }
            let from = ir
                .defining_op(value)
                .map_or(nodes.args.get(value), |producer| nodes.ops.get(producer));
            edges.extend(from.map(|&from| Edge { from, to, kind, ty }));
        };
        if let Some(replicate) = ir.cast::<Replicate>(op) {
            for (index, &arg) in ir.args(ir.body(op)).iter().enumerate() {
                for &value in replicate.arg_operands(ir, index) {
                    connect(value, nodes.args[arg]);
                }
            }
        } else {
            let is_drawn = |value: &&Value| !ir.isa::<Fetch>(op) || is_control(ir, **value);
            for &value in ir.operands(op).iter().filter(is_drawn) {
                connect(value, node);
            }
        }
        for &block in ir.successors(op) {
            edges.push(Edge {
                from: node,
                to: nodes.blocks[block],
                kind: EdgeKind::Call,
                ty: None,
            });
        }
    }
}

fn role_of(ir: &Body, op: Op) -> Role {
    if lite::is_constant(ir, op) {
        Role::Constant
    } else if ir.regions(op).is_empty() {
        Role::Op
    } else if op == ir.root() {
        Role::Function
    } else if ir.isa::<Cluster>(op) {
        Role::Cluster
    } else if ir.isa::<Replicate>(op) {
        Role::Replicate
    } else if ir.isa::<Launch>(op) {
        Role::Launch
    } else {
        Role::Region
    }
}

fn symbol_of(ir: &Body, op: Op, role: Role) -> Option<Bytes> {
    if role == Role::Function { ir.bytes_attr(op, SYM_NAME).cloned() } else { None }
}

/// The `r0:3` of an op that is marked `r0:3,p1:0`: replica 3 of the first replicate.
fn replica_of(ir: &Body, op: Op) -> Option<Bytes> {
    let on_island = || ir.bytes_attr(flow::wrapping_island(ir, op)?, PARALLEL_EXECUTION_IDS);
    let ids = ir.bytes_attr(op, PARALLEL_EXECUTION_IDS).or_else(on_island)?;
    ids.split(|&byte| byte == b',').find(|id| id.starts_with(b"r")).map(Bytes::from)
}

/// Whether `op` is a terminator that the edges make needless.
fn is_hidden_end(ir: &Body, op: Op) -> bool {
    if !ir.has_trait(op, Traits::TERMINATOR) || !ir.successors(op).is_empty() {
        return false;
    }
    if ir.parent_op(op).is_some_and(|parent| flow::is_wrapper(ir, parent)) {
        !ir.operands(op).iter().any(|&value| is_control(ir, value))
    } else {
        ir.operands(op).is_empty()
    }
}
