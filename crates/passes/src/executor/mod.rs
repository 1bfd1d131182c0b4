//! Passes on graphs, islands and control edges.

mod break_up_islands;
mod check_control_dependencies;
mod control_to_data_outputs;
mod from_functional;
mod graph_pruning;
mod island_coarsening;
pub(crate) mod islands;
mod raise_control_flow;
mod split_into_island_per_op;
mod to_functional;
mod update_control_dependencies;
mod v1;
mod v1_island_coarsening;
mod v1_island_inlining;
mod v1_island_outlining;
mod verify_for_export;

pub(crate) use raise_control_flow::has_v1_control_flow;

crate::passes! {
    break_up_islands: BREAK_UP_ISLANDS;
    check_control_dependencies: CHECK_CONTROL_DEPENDENCIES;
    control_to_data_outputs: CONTROL_TO_DATA_OUTPUTS;
    from_functional: FROM_FUNCTIONAL;
    graph_pruning: GRAPH_PRUNING;
    island_coarsening: ISLAND_COARSENING;
    raise_control_flow: RAISE_CONTROL_FLOW;
    split_into_island_per_op: SPLIT_INTO_ISLAND_PER_OP;
    to_functional: TO_FUNCTIONAL;
    update_control_dependencies: UPDATE_CONTROL_DEPENDENCIES;
    v1_island_coarsening: V1_ISLAND_COARSENING;
    v1_island_inlining: V1_ISLAND_INLINING;
    v1_island_outlining: V1_ISLAND_OUTLINING;
    verify_for_export: VERIFY_FOR_EXPORT;
}
