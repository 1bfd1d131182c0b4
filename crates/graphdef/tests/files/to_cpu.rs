use crate::{graph, imported, inferring};
use atoll_graphdef::{CpuOptions, CpuReport, Encoding, GraphFile};
use atoll_ir_core::Result;

const METADATA: &str = r#"meta TPUReplicateMetadata | num_replicas=i: 2 | _tpu_replicate=s: "c""#;

/// `lines` after the metadata of two replicas. `@` marks a member of their cluster.
fn replicated(lines: &str) -> String {
    graph(&format!("{METADATA}\n{}", lines.replace('@', r#"| _tpu_replicate=s: "c""#)))
}

fn to_cpu(bytes: impl Into<Vec<u8>>, options: &CpuOptions) -> Result<(GraphFile, CpuReport)> {
    GraphFile::read(bytes.into().into(), "test")?.to_cpu(options)
}

fn converted(text: &str) -> (GraphFile, CpuReport) {
    let (file, report) = to_cpu(text, &CpuOptions::default()).unwrap();
    imported(file.to_bytes(Encoding::Binary).unwrap(), &inferring()).unwrap();
    (file, report)
}

/// A line for each node, with its name, its op, its inputs and its device.
fn outline(text: &str) -> String {
    let mut lines = String::new();
    for node in &converted(text).0.graph(&[]).unwrap().node {
        let line = format!("{} = {} {} {}", node.name, node.op, node.input.join(" "), node.device);
        lines += &format!("{}\n", line.trim_end());
    }
    lines
}

fn refusal(text: &str) -> String {
    to_cpu(text, &CpuOptions::default()).unwrap_err().message().to_owned()
}

#[test]
fn replicas_are_copied_and_summed() {
    let text = replicated(
        "a Placeholder | dtype=f32
         b Placeholder | dtype=f32 | device=/job:worker/device:CPU:0
         in TPUReplicatedInput a b | T=f32 | N=i: 2
         groups Const ^meta @ | dtype=type: DT_INT32 | value=tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } dim { size: 2 } } int_val: [0, 1] }
         sum CrossReplicaSum in groups @ | T=f32
         share Div in sum @ | T=f32 | device=/device:TPU_REPLICATED_CORE:0
         out TPUReplicatedOutput share | T=f32 | num_replicas=i: 2",
    );
    insta::assert_snapshot!(outline(&text));
}

#[test]
fn a_shared_variable_takes_the_first_replicas_update() {
    let text = replicated(
        "v VarHandleOp | dtype=f32 | shape=shape {}
         step Placeholder | dtype=f32
         bump AssignAddVariableOp v step @ | dtype=f32
         train NoOp ^bump",
    );
    insta::assert_snapshot!(outline(&text));
}

#[test]
fn a_copy_starts_from_what_was_written_before_the_cluster() {
    let text = replicated(
        "v VarHandleOp | dtype=f32 | shape=shape {}
         x Placeholder | dtype=f32
         reset AssignVariableOp v x | dtype=f32
         old ReadVariableOp v ^reset @ | dtype=f32
         new Neg old @ | T=f32
         store AssignVariableOp v new @ | dtype=f32",
    );
    let outline = outline(&text);
    let fills = |line: &&str| line.starts_with("meta/copies/AssignVariableOp");
    assert_eq!(outline.lines().filter(fills).count(), 1, "{outline}");
}

#[test]
fn infeed_and_outfeed_are_listed() {
    let text = replicated(
        "get InfeedDequeue ^meta @ | dtype=f32 | shape=shape { dim { size: 8 } }
         put OutfeedEnqueue get @ | dtype=f32",
    );
    let (_, report) = converted(&text);
    let listed =
        report.inputs.iter().chain(&report.outputs).map(|one| format!("{} {}", one.tensor, one.ty));
    let wanted = [
        "get/infeed_0:0 tensor<8xf32>",
        "get/replica_1/infeed_0:0 tensor<8xf32>",
        "put/outfeed_0:0 tensor<*xf32>",
        "put/replica_1/outfeed_0:0 tensor<*xf32>",
    ];
    assert_eq!(Vec::from_iter(listed), wanted);
}

#[test]
fn bfloat16_stays_only_in_variables() {
    let text = graph(
        "v VarHandleOp | dtype=type: DT_BFLOAT16 | shape=shape {}
         read ReadVariableOp v | dtype=type: DT_BFLOAT16
         half Const | dtype=type: DT_BFLOAT16 | value=tensor { dtype: DT_BFLOAT16 tensor_shape {} half_val: 16128 }
         product Mul read half | T=type: DT_BFLOAT16
         write AssignVariableOp v product | dtype=type: DT_BFLOAT16",
    );
    let mut options = CpuOptions::default();
    options.bf16_to_f32 = true;
    let (file, _) = to_cpu(text, &options).unwrap();
    insta::assert_snapshot!(
        imported(file.to_bytes(Encoding::Binary).unwrap(), &inferring()).unwrap()
    );
}

#[test]
fn unknown_fields_and_debug_info_are_kept() {
    let (unknown, debug_info) = (&b"\x9a\x06\x04mine"[..], &b"\x32\x05\x0a\x03old"[..]);
    let node = [b"\x0a\x01b\x12\x12TPUOrdinalSelector", debug_info, unknown].concat();
    let bytes = [&[0x0a, node.len() as u8], &node[..], unknown].concat();
    let (file, _) = to_cpu(bytes, &CpuOptions::default()).unwrap();
    let new = file.to_bytes(Encoding::Binary).unwrap();
    assert!(new.ends_with(&[debug_info, unknown, unknown].concat()));
    assert_eq!(file.graph(&[]).unwrap().node[0].op, "Const");
}

#[test]
fn only_writes_that_may_differ_are_named() {
    let text = replicated(
        "a Placeholder | dtype=f32
         b Placeholder | dtype=f32
         same VarHandleOp | dtype=f32 | shape=shape {}
         different VarHandleOp | dtype=f32 | shape=shape {}
         in TPUReplicatedInput a b | T=f32 | N=i: 2
         groups Const @ | dtype=type: DT_INT32 | value=tensor { dtype: DT_INT32 tensor_shape { dim { size: 0 } } }
         sum CrossReplicaSum in groups @ | T=f32
         one AssignAddVariableOp same sum @ | dtype=f32
         two AssignAddVariableOp different in @ | dtype=f32",
    );
    let [warning] = &converted(&text).1.warnings[..] else { panic!("expected one warning") };
    assert!(warning.message().ends_with("are kept: `different`"), "{}", warning.message());
}

#[test]
fn a_bfloat16_sum_is_widened_only_on_a_tpu() {
    let text = graph(
        "x Placeholder | dtype=type: DT_BFLOAT16
         on_host AddN x x | T=type: DT_BFLOAT16 | N=i: 2
         on_tpu AddN x x | T=type: DT_BFLOAT16 | N=i: 2 | device=/device:TPU:0",
    );
    insta::assert_snapshot!(outline(&text), @r"
    x = Placeholder
    on_host = AddN x x
    on_tpu = Cast on_tpu/float32
    on_tpu/Cast = Cast x
    on_tpu/float32 = AddN on_tpu/Cast on_tpu/Cast
    ");
}

#[test]
fn colocation_names_only_nodes_that_exist() {
    let text = graph(
        r#"a NoOp | _class=list { s: "loc:@gone" }
                        b NoOp | _class=list { s: "loc:@gone" s: "loc:@a" }"#,
    );
    let written = converted(&text).0.to_bytes(Encoding::Text).unwrap();
    let written = String::from_utf8(written).unwrap();
    assert_eq!((written.matches("_class").count(), written.matches("loc:@a").count()), (1, 1));
    assert!(!written.contains("gone"));
}

#[test]
fn too_many_copies_are_refused() {
    let with = |count: &str, lines: &str| refusal(&replicated(lines).replace("i: 2", count));
    assert!(with("i: 1048576", "").contains("outside 1 to 65536"));
    let nodes: String = (0..100).map(|index| format!("n{index} NoOp @\n")).collect();
    assert!(with("i: 30000", &nodes).contains("past 2000000 nodes"));
}

#[test]
fn what_cannot_be_converted_is_named() {
    assert_eq!(
        refusal(&graph("one TPUExecute\ntwo TPUExecute")),
        "`TPUExecute` has no form that runs on a CPU: `one`, `two`"
    );
    assert_eq!(
        refusal(&replicated("a Placeholder\nin TPUReplicatedInput a a a | T=f32\ny Neg in @")),
        "node `in` (TPUReplicatedInput) has 3 inputs for 2 replicas"
    );
    assert_eq!(
        refusal(&graph(r#"jax XlaCallModule | platforms=list { s: "TPU" }"#)),
        "node `jax` (XlaCallModule) has a module that cannot be used: it is no portable artifact of StableHLO"
    );
    assert!(refusal(&graph("a Abs b\nb Abs a")).contains("is on a cycle"));
}

#[test]
fn a_partitioned_input_waits_for_every_core() {
    let lines = outline(&graph(
        "a Placeholder | dtype=f32
         b Neg a | T=f32
         both TPUPartitionedInput a b a | T=f32 | N=i: 3 | partition_dim=i: -1",
    ));
    assert!(lines.contains("both/other_core = Identity b\n"), "{lines}");
    assert!(lines.contains("both = Identity a ^both/other_core\n"), "{lines}");
}
