//! The nodes of a `GraphDef` or a `FunctionDef` as a graph that can be edited.
//!
//! Edges are handles, not names, so a node can be renamed, copied or given another op and its users
//! still find it. What is not edited is written back as it was read: the order of the nodes, their
//! names, attributes, debug info and unknown fields. A graph is checked before it is written.
//!
//! ```
//! use atoll_graphdef::graph::{Graph, Node};
//! use atoll_proto::NodeDef;
//!
//! let y = NodeDef { input: vec!["x".into()], ..NodeDef::new("y", "Abs") };
//! let mut graph = Graph::from_nodes(vec![NodeDef::new("x", "Placeholder"), y])?;
//! let (x, y) = (graph.find("x").unwrap(), graph.find("y").unwrap());
//! let negated = graph.add_after(x, Node::new("Neg", [x]).named("minus_x"));
//! graph[y].inputs[0] = negated.into();
//! assert_eq!(graph.into_nodes()?[2].input, ["minus_x"]);
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod attrs;
pub(crate) mod builder;
mod check;
pub(crate) mod frames;
mod node;
pub(crate) mod origins;
mod ports;
pub(crate) mod program;
mod read;
mod store;
mod traversal;
mod write;

pub use node::{Edge, Node, NodeId, Output, Role};
pub(crate) use read::check_functions;
pub use read::{FunctionOutputs, check};
pub use store::{Graph, Users};
pub use traversal::{closure, strong_components};
