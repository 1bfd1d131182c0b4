//! `compile` on the graph of a session: each fetch runs what it ran before.

use crate::harness::Folder;
use atoll_graphdef::GraphFile;
use atoll_graphdef::graph::{Graph, closure};
use std::collections::BTreeSet;

const FLOAT: &str = r#"attr { key: "T" value { type: DT_FLOAT } }"#;
const DTYPE: &str = r#"attr { key: "dtype" value { type: DT_FLOAT } }"#;
const SCALAR: &str = r#"attr { key: "shape" value { shape { } } }"#;

fn node(name: &str, op: &str, inputs: &[&str], attrs: &[&str]) -> String {
    let inputs: String = inputs.iter().map(|input| format!("input: {input:?} ")).collect();
    format!("node {{ name: {name:?} op: {op:?} {inputs}{} }}\n", attrs.join(" "))
}

fn attr(key: &str, value: &str) -> String {
    format!("attr {{ key: {key:?} value {{ {value} }} }}")
}

/// A cluster called `name` that reads `w`, multiplies `x` by it, and gives that as `name/output`.
fn cluster(name: &str, writes: bool) -> String {
    let mark = attr("_tpu_replicate", &format!("s: {name:?}"));
    let (one, own) = (attr("num_replicas", "i: 1"), |node: &str| format!("{name}/{node}"));
    let after_metadata = format!("^{name}/metadata");
    let mut text = node(&own("metadata"), "TPUReplicateMetadata", &[], &[&mark, &one]);
    text += &node(&own("input"), "TPUReplicatedInput", &["x"], &[FLOAT, &attr("N", "i: 1")]);
    text += &node(&own("read"), "ReadVariableOp", &["w", &after_metadata], &[DTYPE, &mark]);
    text += &node(&own("mul"), "Mul", &[&own("input"), &own("read")], &[FLOAT, &mark]);
    if writes {
        // Nothing waits for it, but a session runs a cluster whole.
        text += &node(&own("write"), "AssignVariableOp", &["w", &own("mul")], &[DTYPE, &mark]);
    }
    text += &node(&own("result"), "Identity", &[&own("mul")], &[FLOAT, &mark]);
    text + &node(&own("output"), "TPUReplicatedOutput", &[&own("result")], &[FLOAT, &one])
}

fn training_graph() -> String {
    let colocated = attr("_class", r#"list { s: "loc:@predict/mul" s: "loc:@w" }"#);
    [
        node("x", "Placeholder", &[], &[DTYPE, SCALAR]),
        node("w", "VarHandleOp", &[], &[DTYPE, SCALAR, &attr("shared_name", r#"s: "w""#)]),
        node("init", "AssignVariableOp", &["w", "x"], &[DTYPE]),
        node("shutdown", "ShutdownDistributedTPU", &[], &[]),
        cluster("train", true),
        cluster("predict", false),
        node("loss", "Identity", &["train/output"], &[FLOAT]),
        node("y", "Identity", &["predict/output"], &[FLOAT, &colocated]),
        "versions { producer: 1000 }".into(),
    ]
    .concat()
}

fn compiled(text: &str, flags: &[&str]) -> (Graph, String) {
    let folder = Folder::new();
    folder.write("in.pbtxt", text);
    folder
        .run(&[&["compile", "in.pbtxt", "-o", "out.pbtxt", "--verify-each"], flags].concat())
        .errors(0);
    let text = folder.read("out.pbtxt");
    let file = GraphFile::read(text.clone().into(), "out.pbtxt").unwrap();
    (Graph::from_nodes(file.graph(&[]).unwrap().node.clone()).unwrap(), text)
}

/// The kinds of op that run when a session fetches `name`, but for those that only pass things on.
fn runs(graph: &Graph, name: &str) -> String {
    let needed = closure(graph.find(name), |id| graph[id].sources());
    let ops =
        needed.iter().map(|&id| &*graph[id].op).filter(|op| !["Identity", "NoOp"].contains(op));
    Vec::from_iter(BTreeSet::from_iter(ops)).join(" ")
}

#[test]
fn each_fetch_runs_what_it_ran() {
    const STEP: &str = "Placeholder ReadVariableOp TPUCompileSucceededAssert TPUExecute VarHandleOp _TPUCompileMlir";
    for flags in [&[][..], &["--tf-output-arrays=y"]] {
        let (graph, text) = compiled(&training_graph(), flags);
        assert_eq!(runs(&graph, "y"), STEP);
        assert_eq!(runs(&graph, "loss"), format!("AssignVariableOp {STEP}"));
        assert_eq!(runs(&graph, "init"), "AssignVariableOp Placeholder VarHandleOp");
        assert_eq!(runs(&graph, "shutdown"), "ShutdownDistributedTPU");
        assert!(text.contains("loc:@w") && !text.contains("loc:@predict/mul"), "{text}");
    }
}

#[test]
fn pruning_keeps_what_the_outputs_need() {
    let (graph, _) =
        compiled(&training_graph(), &["--tf-output-arrays=y", "--tf-prune-unused-nodes"]);
    let found = ["y", "loss", "init"].map(|name| graph.find(name).is_some());
    assert_eq!(found, [true, false, false]);
}

#[test]
fn mlir_runs_no_more_than_its_outputs_need() {
    let folder = Folder::new();
    folder.write("in.pbtxt", training_graph());
    let open = folder.run(&["compile", "in.pbtxt"]).stdout;
    assert!(open.contains("func.func @main() {") && open.contains("tf_executor.fetch\n"), "{open}");
    let step = folder.run(&["compile", "in.pbtxt", "--tf-output-arrays=y"]).stdout;
    assert!(
        step.contains("tf.TPUExecute") && !step.contains("Assign") && !step.contains("Shutdown"),
        "{step}"
    );
    let clusters = folder.run(&["compile", "in.pbtxt", "--stop-after=clustering"]).stdout;
    assert!(
        clusters.contains("func.func @train(") && clusters.contains("func.func @predict("),
        "{clusters}"
    );
}

#[test]
fn explain_and_view_take_each_cluster_by_itself() {
    // As one function, these would be on a cycle: no edge orders their writes.
    let mut text = node("x", "Placeholder", &[], &[DTYPE, SCALAR]);
    text += &node("w", "VarHandleOp", &[], &[DTYPE, SCALAR, &attr("shared_name", r#"s: "w""#)]);
    for step in 0..12 {
        let input = if step == 0 { "x".into() } else { format!("step{}/output", step - 1) };
        let step = cluster(&format!("step{step}"), true);
        text += &step.replace(r#"input: "x""#, &format!("input: {input:?}"));
    }
    let folder = Folder::new();
    folder.write("in.pbtxt", text + "versions { producer: 1000 }");
    let run = folder.run(&["explain", "in.pbtxt"]);
    assert!(run.stdout.contains("step0") && run.stdout.contains("step11"), "{}", run.stdout);
    assert!(run.errors(0).contains("compiled by itself"));
    folder.run(&["view", "in.pbtxt", "-o", "page.html"]).errors(0);
}

#[test]
fn passes_add_no_prerequisites() {
    let folder = Folder::new();
    folder.write("in.pbtxt", training_graph());
    folder.run(&["opt", "in.pbtxt", "--tf-shape-inference", "-o", "out.pbtxt"]).output();
    let file = GraphFile::read(folder.read("out.pbtxt").into(), "out.pbtxt").unwrap();
    let graph = Graph::from_nodes(file.graph(&[]).unwrap().node.clone()).unwrap();
    assert!(!runs(&graph, "y").contains("Assign") && !runs(&graph, "y").contains("Shutdown"));
}

#[test]
fn a_conditional_outside_clusters_keeps_its_nodes() {
    let text = [
        node("x", "Placeholder", &[], &[DTYPE]),
        node("p", "Placeholder", &[], &[&attr("dtype", "type: DT_BOOL")]),
        node("cond/Switch", "Switch", &["x", "p"], &[FLOAT]),
        node("cond/Neg", "Neg", &["cond/Switch:1"], &[FLOAT]),
        node("cond/Merge", "Merge", &["cond/Switch", "cond/Neg"], &[FLOAT, &attr("N", "i: 2")]),
        node("y", "Identity", &["cond/Merge"], &[FLOAT]),
    ]
    .concat();
    assert_eq!(runs(&compiled(&text, &[]).0, "y"), "Merge Neg Placeholder Switch");
    let (raised, _) = compiled(&text, &["--tf-upgrade-legacy"]);
    assert_eq!(runs(&raised, "cond/Merge"), "Placeholder StatelessIf");
    let mlir = crate::harness::atoll(&["compile", "-"], &text).output();
    assert!(mlir.contains("\"tf.If\"") && !mlir.contains("Switch"), "{mlir}");
}
