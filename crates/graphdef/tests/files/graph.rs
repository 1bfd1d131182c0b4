use atoll_graphdef::graph::{Graph, Node, check};
use atoll_proto::{GraphDef, Message};

fn parsed(lines: &str) -> GraphDef {
    GraphDef::parse(crate::graph(lines).as_bytes()).unwrap()
}

fn fault(lines: &str) -> String {
    check(&parsed(lines)).unwrap_err().message().to_owned()
}

#[test]
fn an_unedited_graph_is_written_as_it_was_read() {
    let nodes = parsed("b AddV2 a:0 a ^c | T=f32\na Placeholder\nc Custom a").node;
    assert_eq!(Graph::from_nodes(nodes.clone()).unwrap().into_nodes().unwrap(), nodes);
}

#[test]
fn edges_follow_a_renamed_node() {
    let mut graph = Graph::from_nodes(parsed("a Placeholder\nb Abs a ^a").node).unwrap();
    let a = graph.find("a").unwrap();
    graph.rename(a, "b");
    graph.add(Node::new("Neg", [a]).named("a"));
    let nodes = graph.into_nodes().unwrap();
    assert_eq!(nodes[1].input, ["b_1", "^b_1"]);
    assert_eq!(nodes[2].name, "a");
}

#[test]
fn only_a_loop_may_have_a_cycle() {
    check(&parsed("x NoOp\nmerge Merge next\nnext NextIteration merge")).unwrap();
    assert!(fault("a Abs b\nb Abs a").contains("is on a cycle"));
    assert!(fault("a NoOp ^a").contains("is on a cycle"));
}

#[test]
fn dangling_inputs_are_named() {
    assert_eq!(fault("a Abs b"), "node `a` (Abs) has the input `b`, which does not exist");
    assert!(fault("b Placeholder\na Abs b:1").contains("`b:1`, which does not exist"));
    assert!(fault("a NoOp\na NoOp").contains("has the name of an earlier node"));
}
