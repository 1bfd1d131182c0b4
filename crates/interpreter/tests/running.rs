//! What `run` computes, and how it fails.

use crate::outcome;
use insta::assert_snapshot;

/// Adds up 1 to `arg0` with `Enter`, `Switch` and `Merge`.
#[test]
fn a_frame_runs_until_its_switch_goes_the_other_way() {
    let text = r#"func.func @main(%n: !f) -> !f {
      %r = tf_executor.graph {
        %zero, %c0 = island wraps "tf.Const"() {value = dense<0.0> : !f} : () -> !f
        %one, %c1 = island wraps "tf.Const"() {value = dense<1.0> : !f} : () -> !f
        %step:2 = tf_executor.Enter %one frame "f" constant : !f
        %n0:2 = tf_executor.Enter %n frame "f" : !f
        %s0:2 = tf_executor.Enter %zero frame "f" : !f
        %n1:3 = tf_executor.NextIteration.Source : !f
        %s1:3 = tf_executor.NextIteration.Source : !f
        %nm:3 = tf_executor.Merge %n0#0, %n1#0 : !f
        %sm:3 = tf_executor.Merge %s0#0, %s1#0 : !f
        %more, %c2 = island wraps "tf.GreaterEqual"(%nm#0, %step#0) : (!f, !f) -> !b
        %cond:2 = tf_executor.LoopCond %more : !b
        %ns:3 = tf_executor.Switch %nm#0, %cond#0 : !f
        %ss:3 = tf_executor.Switch %sm#0, %cond#0 : !f
        %n2, %c3 = island wraps "tf.Sub"(%ns#1, %step#0) : (!f, !f) -> !f
        %s2, %c4 = island wraps "tf.AddV2"(%ss#1, %ns#1) : (!f, !f) -> !f
        tf_executor.NextIteration.Sink [%n1#1] %n2 : !f
        tf_executor.NextIteration.Sink [%s1#1] %s2 : !f
        %sum:2 = tf_executor.Exit %ss#0 : !f
        tf_executor.fetch %sum#0 : !f
      }
      return %r : !f
    }"#;
    assert_snapshot!(outcome(text, &[("arg0", 100.0)]), @r"
    results
      result0  float32[]  5050.0
    ");
    assert_snapshot!(outcome(text, &[("arg0", 0.0)]), @r"
    results
      result0  float32[]  0.0
    ");
    assert_snapshot!(outcome(text, &[("arg0", 1e30)]), @r"
    in.mlir:18:45: error: `tf.AddV2` is past the limit of 100000 ops for one run
    help: if no loop is endless, raise --max-steps
    ");
}

#[test]
fn dead_and_unfetched_nodes_have_no_effect() {
    let text = r#"func.func @main(%v: !v, %w: !v, %u: !v, %x: !f) {
      tf_executor.graph {
        %no, %c0 = island wraps "tf.Less"(%x, %x) : (!f, !f) -> !b
        %s:3 = tf_executor.Switch %x, %no : !f
        %live = island wraps "tf.AssignVariableOp"(%v, %s#0) : (!v, !f) -> ()
        %dead = island wraps "tf.AssignVariableOp"(%w, %s#1) : (!v, !f) -> ()
        %unfetched = island wraps "tf.AssignVariableOp"(%u, %x) : (!v, !f) -> ()
        tf_executor.fetch %live, %dead : !c, !c
      }
      return
    }"#;
    assert_snapshot!(outcome(text, &[("arg3", 7.0)]), @r"
    variables that changed
      arg0  float32[]  7.0
    ");
}

#[test]
fn marked_ops_run_once_for_each_replica() {
    let text = r#"func.func @main(%x: !f, %y: !f, %v: !v {tf._composite_device = "c"}) -> (!f, !f) {
      "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2 : i64} : () -> ()
      %in = "tf.TPUReplicatedInput"(%x, %y) : (!f, !f) -> !f
      %own = "tf.TPUReplicatedInput"(%v) {is_packed = true} : (!v) -> !v
      %all = "tf.Const"() {value = dense<[[0, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
      %sum = "tf.CrossReplicaSum"(%in, %all) {_tpu_replicate = "c"} : (!f, tensor<1x2xi32>) -> !f
      %rest = "tf.Sub"(%sum, %in) {_tpu_replicate = "c"} : (!f, !f) -> !f
      "tf.AssignAddVariableOp"(%own, %in) {_tpu_replicate = "c"} : (!v, !f) -> ()
      %out:2 = "tf.TPUReplicatedOutput"(%rest) : (!f) -> (!f, !f)
      return %out#0, %out#1 : !f, !f
    }"#;
    assert_snapshot!(outcome(text, &[("arg0", 1.0), ("arg1", 2.0), ("arg2", 10.0)]), @r"
    results
      result0         float32[]  2.0
      result1         float32[]  1.0
    variables that changed
      arg2            float32[]  11.0
      arg2/replica_1  float32[]  12.0
    ");
}

/// Only a replica whose input is not zero comes to the sum.
#[test]
fn a_replica_that_stays_away_is_a_deadlock() {
    let text = r#"func.func @main(%x: !f, %y: !f) -> (!f, !f) {
      %r:2 = tf_device.replicate([%x, %y] as %in: !f) {n = 2 : i32} {
        %out = "tf_device.cluster"() ({
          %p = "tf.ToBool"(%in) : (!f) -> !b
          %z = "tf.IfRegion"(%p) ({
            %all = "tf.Const"() {value = dense<[[0, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
            %sum = "tf.CrossReplicaSum"(%in, %all) : (!f, tensor<1x2xi32>) -> !f
            "tf.Yield"(%sum) : (!f) -> ()
          }, {
            "tf.Yield"(%in) : (!f) -> ()
          }) {is_stateless = false} : (!b) -> !f
          tf_device.return %z : !f
        }) : () -> !f
        tf_device.return %out : !f
      }
      return %r#0, %r#1 : !f, !f
    }"#;
    assert_snapshot!(outcome(text, &[("arg0", 1.0), ("arg1", 2.0)]), @r"
    results
      result0  float32[]  3.0
      result1  float32[]  3.0
    ");
    assert_snapshot!(outcome(text, &[("arg0", 1.0), ("arg1", 0.0)]), @"in.mlir:8:20: error: deadlock: `tf.CrossReplicaSum` in replica 0 waits for replica 1");
}

#[test]
fn a_host_and_a_device_take_turns() {
    let text = r#"!k = tensor<3x!tf_type.string>
    func.func @main(%x: !f) -> !f {
      %r = "tf_device.parallel_execute"() ({
        %key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> !k
        %a = "tf._XlaRecvAtHost"(%key) {key = "up", device_ordinal = 0 : i64} : (!k) -> !f
        %b = "tf.Square"(%a) : (!f) -> !f
        "tf._XlaSendFromHost"(%b, %key) {key = "down", device_ordinal = 0 : i64} : (!f, !k) -> ()
        tf_device.return
      }, {
        %y = "tf_device.cluster"() ({
          %z = "tf._XlaHostComputeMlir"(%x) {send_key = "up", recv_key = "down", host_mlir_module = ""} : (!f) -> !f
          tf_device.return %z : !f
        }) : () -> !f
        tf_device.return %y : !f
      }) : () -> !f
      return %r : !f
    }"#;
    assert_snapshot!(outcome(text, &[("arg0", 3.0)]), @r"
    results
      result0  float32[]  9.0
    ");
    assert_snapshot!(outcome(&text.replace(r#"{key = "up""#, r#"{key = "aside""#), &[]), @r"
    in.mlir:6:14: error: deadlock: `tf._XlaRecvAtHost` waits for the program on /task:0/device:TPU:0 to send on `aside`
    in.mlir:12:16: note: `tf._XlaHostComputeMlir` in replica 0 waits for its host to send on `down`
    ");
}

#[test]
fn endless_recursion_is_an_error_and_no_crash() {
    let text = "func.func @main() {\n func.call @main() : () -> ()\n return\n }";
    assert_snapshot!(outcome(text, &[]), @"in.mlir:3:2: error: `func.call` is more than 10000 calls deep");
}

#[test]
fn an_op_without_a_kernel_is_named_with_its_node() {
    let text = r#"func.func @main(%x: !f) -> !f {
      %y = "tf.Mystery"(%x) : (!f) -> !f loc("layer/op")
      return %y : !f
    }"#;
    assert_snapshot!(outcome(text, &[]), @r#"
    node "layer/op": error: `tf.Mystery` (node `layer/op`): has no kernel
    "#);
}

#[test]
fn inputs_must_be_known_and_fit() {
    let text = "func.func @main(%x: !i) -> !i { return %x : !i }";
    assert_snapshot!(outcome(text, &[("arg0", 2.0)]), @r"
    results
      result0  int32[]  2
    ");
    assert_snapshot!(outcome(text, &[("arg0", 2.5)]), @"in.mlir:2:1: error: the program needs `arg0` to be a tensor<i32>, but it is float32 of shape []");
    assert_snapshot!(outcome(text, &[("x", 2.0)]), @r"
    error: the program takes no input called `x`
    help: it takes `arg0`
    ");
}

/// The first guess has indices up to 3.
#[test]
fn drawn_indices_shrink_until_they_are_valid() {
    let text = r#"func.func @main(%i: tensor<64xi32>) -> tensor<64xf32> {
      %table = "tf.Const"() {value = dense<[5.0]> : tensor<1xf32>} : () -> tensor<1xf32>
      %axis = "tf.Const"() {value = dense<0> : !i} : () -> !i
      %y = "tf.GatherV2"(%table, %i, %axis) : (tensor<1xf32>, tensor<64xi32>, !i) -> tensor<64xf32>
      return %y : tensor<64xf32>
    }"#;
    assert_snapshot!(outcome(text, &[]), @r"
    results
      result0  float32[64]  5.0, 5.0, 5.0, 5.0, ...
    ");
}

#[test]
fn an_empty_transfer_that_no_host_awaits_is_not_taken_for_the_next() {
    let text = r#"func.func @main(%x: !f, %key: tensor<3x!tf_type.string>) -> !f {
      "tf._XlaHostComputeMlir"() {send_key = "args", recv_key = "retvals"} : () -> ()
      "tf._XlaHostComputeMlir"(%x) {send_key = "args", recv_key = "retvals"} : (!f) -> ()
      %y = "tf._XlaRecvAtHost"(%key) {key = "args", device_ordinal = 0} : (tensor<3x!tf_type.string>) -> !f
      return %y : !f
    }"#;
    assert_eq!(outcome(text, &[("arg0", 3.0)]), "results\n  result0  float32[]  3.0\n");
}
