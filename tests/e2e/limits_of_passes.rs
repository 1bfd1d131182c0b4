//! The limits of `docs/limits.md` on what passes may make of a small input.

use crate::harness::optimized;
use crate::limits::refused;

/// `@main` and `length` more functions, each with the body that `link` makes from the next one's name.
fn chain(length: usize, link: impl Fn(&str) -> String) -> String {
    let function = |level: usize| {
        let name = if level == 0 { "@main".into() } else { format!("private @f{level}") };
        let body = if level < length {
            link(&format!("@f{}", level + 1))
        } else {
            r#""tf.A"() : () -> ()"#.into()
        };
        format!("func.func {name}() {{ {body}\n return }}\n")
    };
    (0..=length).map(function).collect()
}

/// Stateful, as a call with neither effects nor results is simply dropped.
fn call(callee: &str) -> String {
    let unset = r#"config = "", config_proto = "", executor_type = """#;
    format!("\"tf.StatefulPartitionedCall\"() {{f = {callee}, {unset}}} : () -> ()\n")
}

#[test]
fn functions_that_double_at_each_call_are_refused() {
    let text = chain(60, |next| call(next).repeat(2));
    refused(&["--tf-guarantee-all-funcs-one-use"], &text, "100000");
    if optimized().is_some() {
        refused(&["--inline"], &text, "over 2000000 ops");
        refused(&["--tf-replicated-clustering-bridge-v2"], &text, "100000");
    }
}

#[test]
fn collections_pass_through_a_bounded_depth_of_regions_and_calls() {
    let regions = r#""tf.CaseRegion"(%i) ({"#.repeat(200);
    let ends = r#""tf.Yield"() : () -> () }) {is_stateless = false} : (tensor<i32>) -> ()"#;
    let ends = format!("{ends}\n").repeat(200);
    let function = |name: &str, inner: &str| {
        format!("func.func {name}(%i: tensor<i32>, %s: S) {{ {regions} {inner} {ends} return }}\n")
    };
    let main = r#"%n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
        %t = "tf.StackV2"(%n) {elem_type = f32} : (tensor<i32>) -> S
        %x = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
        %y = "tf.StackPushV2"(%t, %x) : (S, tensor<f32>) -> tensor<f32>
        "tf.PartitionedCall"(%i, %t) {f = @f} : (tensor<i32>, S) -> ()"#;
    let text = function("@main", main) + &function("private @f", "");
    let text = text.replace("(S", "( S").replace(" S", " tensor<!tf_type.resource<tensor<f32>>>");
    refused(&["--tf-stack-ops-decomposition"], &text, "more than 256 regions and calls deep");
}

#[test]
fn cores_are_bounded() {
    let text = r#"func.func @main(%x: tensor<f32>) {
      %0 = "tf.TPUPartitionedInputV2"(%x) {is_packed = true, partition_dims = []} : (tensor<f32>) -> tensor<f32>
      %1 = "tf.TPUReplicatedInput"(%0) : (tensor<f32>) -> tensor<f32>
      "tf.TPUReplicateMetadata"() {num_replicas = 1, num_cores_per_replica = 2000000000} : () -> ()
      return
    }"#;
    refused(&["--tf-tpu-reorder-replicate-partitioned-inputs"], text, "the limit is 65536");
}

#[test]
fn shardings_are_bounded() {
    let many_dimensions = format!("{{devices=[{}1]0}}", "1,".repeat(64));
    let deep = "{".repeat(200_000);
    for sharding in ["{devices=[2000000000]<=[2000000000]}", &many_dimensions, &deep] {
        let text = format!(
            r#"module attributes {{tf.versions = {{producer = 1 : i32}}, tf.devices = [
                 "/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0",
                 "/job:w/replica:0/task:0/device:TPU:0"]}} {{
              func.func @main(%x: tensor<f32>) {{
                "tf_device.cluster_func"(%x) {{func = @f, _replication_info = "c", _xla_compile_device_type = "TPU",
                  num_cores_per_replica = 1, step_marker_location = "", use_spmd_for_xla_partitioning = false,
                  topology = "", device_assignment = [], output_sharding_configuration = [],
                  input_sharding_configuration = ["{sharding}"]}} : (tensor<f32>) -> ()
                return
              }}
              func.func @f(%x: tensor<f32>) {{ return }}
            }}"#
        );
        refused(&["--tf-tpu-rewrite"], &text, "limits of 1048576 devices");
    }
}
