use atoll_dialect_executor::{Graph, Island, registry};
use library_user::{Twice, module_of};

#[test]
fn builds_a_graph() {
    let module = module_of(registry(), |b, x| {
        let graph = Graph::build(b, |b| {
            let island = Island::build(b, &[], |b| [Twice::build(b, x)]);
            island.outputs(b).to_vec()
        });
        b.result(graph, 0)
    });
    assert!(
        module.unwrap().to_string().contains(r#"tf_executor.island wraps "mine.twice"(%arg0)"#)
    );
}
