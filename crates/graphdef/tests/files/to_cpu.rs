use crate::{graph, imported, inferring};
use atoll_graphdef::{CpuModel, CpuOptions, Encoding, to_cpu};

const METADATA: &str = r#"meta TPUReplicateMetadata | num_replicas=i: 2 | _tpu_replicate=s: "c""#;

/// `lines` after the metadata of two replicas. `@` marks a member of their cluster.
fn replicated(lines: &str) -> String {
    graph(&format!("{METADATA}\n{}", lines.replace('@', r#"| _tpu_replicate=s: "c""#)))
}

fn converted(text: &str, options: &CpuOptions) -> CpuModel {
    let model = to_cpu(text.as_bytes(), "test", options).unwrap();
    imported(&model.bytes, &inferring()).unwrap();
    model
}

/// A line for each node, with its name, its op and its inputs.
fn outline(model: &CpuModel) -> String {
    let text = String::from_utf8_lossy(&model.bytes);
    let word = |line: &str| match line.split_once(": ")? {
        ("  name", name) => Some(format!("\n{} =", name.trim_matches('"'))),
        ("  op" | "  input" | "  device", word) => Some(format!(" {}", word.trim_matches('"'))),
        _ => None,
    };
    text.lines().filter_map(word).collect()
}

fn refusal(text: &str) -> String {
    to_cpu(text.as_bytes(), "test", &CpuOptions::default()).unwrap_err().message().to_owned()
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
    insta::assert_snapshot!(outline(&converted(&text, &CpuOptions::default())));
}

#[test]
fn a_shared_variable_takes_the_first_replicas_update() {
    let text = replicated(
        "v VarHandleOp | dtype=f32 | shape=shape {}
         step Placeholder | dtype=f32
         bump AssignAddVariableOp v step @ | dtype=f32
         train NoOp ^bump",
    );
    insta::assert_snapshot!(outline(&converted(&text, &CpuOptions::default())));
}

#[test]
fn infeed_and_outfeed_are_listed() {
    let text = replicated(
        "get InfeedDequeue ^meta @ | dtype=f32 | shape=shape { dim { size: 8 } }
         put OutfeedEnqueue get @ | dtype=f32",
    );
    let model = converted(&text, &CpuOptions::default());
    let listed =
        model.inputs.iter().chain(&model.outputs).map(|one| format!("{} {}", one.tensor, one.ty));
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
    insta::assert_snapshot!(imported(converted(&text, &options).bytes, &inferring()).unwrap());
}

#[test]
fn unknown_fields_are_kept() {
    let mut options = CpuOptions::default();
    options.encoding = Some(Encoding::Binary);
    let mut bytes = converted(&graph("a NoOp"), &options).bytes;
    let (selector, unknown) = (b"\x0a\x01b\x12\x12TPUOrdinalSelector", b"\x9a\x06\x04mine");
    bytes.extend([&[0x0a, selector.len() as u8][..], selector, unknown].concat());
    let new = to_cpu(&bytes, "test", &options).unwrap().bytes;
    assert!(new.ends_with(unknown) && !new.windows(3).any(|window| window == b"TPU"));
}

#[test]
fn what_cannot_be_converted_is_named() {
    assert_eq!(
        refusal(&graph("one TPUExecute\ntwo TPUExecute")),
        "`TPUExecute` has no form that runs on a CPU: `one`, `two`"
    );
    assert_eq!(
        refusal(&replicated("a NoOp\nin TPUReplicatedInput a a a | T=f32\ny Neg in @")),
        "node `y` (Neg) has 2 replicas, but its input `in` has 3"
    );
}
