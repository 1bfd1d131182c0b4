//! Splits a TFLite model across devices.
//!
//! The passes do it step by step, on functions that stand for each other. [`place`] does it all at
//! once on a model that is to stay one graph, with the same runs, costs and solver.

mod annotate;
mod costs;
mod hardware;
mod pick;
mod plan;
mod raise;
mod runs;
mod solver;

pub use hardware::{Cost, Device, Hardware};
pub use plan::{Alternative, Crossing, Plan, Run, place};

crate::passes! {
    annotate: TARGET_ANNOTATION;
    raise: RAISE_SUBGRAPHS;
    costs: OP_COST, SUBGRAPH_COST;
    pick: PICK_SUBGRAPHS;
}
