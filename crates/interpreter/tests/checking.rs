//! What `check` tells apart, and what it admits to not having run.

use crate::{parse, verdict};
use atoll_interpreter::{Options, Program, Tensor, Verdict, check};
use insta::assert_snapshot;

const ARITHMETIC: &str = r#"func.func @main(%x: !f, %y: !f) -> !f {
  %a = "tf.Exp"(%x) : (!f) -> !f
  %root = "tf.Sqrt"(%a) : (!f) -> !f
  %b = "tf.RealDiv"(%y, %root) : (!f, !f) -> !f loc("ratio"("model.py":12:3))
  %c = "tf.Square"(%b) : (!f) -> !f
  return %c : !f
}"#;

#[test]
fn the_first_value_that_differs_is_named() {
    assert_snapshot!(verdict(ARITHMETIC, "RealDiv", "Mul"), @r#"
    error: the result `result0` differs: it is 0.65247333 in the original, and 10.210608 in the other program
    model.py:12:3: node "ratio": note: the first value that differs is that of `tf.RealDiv` (node `ratio`)
    different: 1 finding
    "#);
}

#[test]
fn rounding_is_no_difference() {
    let report = verdict(ARITHMETIC, r#""tf.Square"(%b) : (!f)"#, r#""tf.Mul"(%b, %b) : (!f, !f)"#);
    assert!(report.starts_with("the same on 2 sets"), "{report}");
    let scaled = r#"func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
      %k = "tf.Const"() {value = dense<3.0> : !f} : () -> !f
      %y = "tf.RealDiv"(%x, %k) : (tensor<64xf32>, !f) -> tensor<64xf32>
      %z = "tf.Custom"(%y) : (tensor<64xf32>) -> tensor<64xf32>
      return %z : tensor<64xf32>
    }"#;
    assert_snapshot!(verdict(scaled, "3.0>", "3.0000002>"), @r"
    the same in what was run, on 2 sets of inputs: 1 result, 0 variables and 1 effect agree within rounding, and there is no new race
    stand-in, for want of a kernel: `tf.Custom` at a.mlir:5
    ");
    assert!(verdict(scaled, "tf.Custom", "tf.CustomV2").contains("undecided: "));
    assert!(verdict(scaled, "3.0>", "3.001>").contains("different: "));
}

const WRITE_THEN_READ: &str = r#"func.func @main(%v: !v, %x: !f) -> !f {
  %y = tf_executor.graph {
    %write = island wraps "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
    %between = island(%write) wraps "tf.NoOp"() : () -> ()
    %value, %read = island(%between) wraps "tf.ReadVariableOp"(%v) : (!v) -> !f
    tf_executor.fetch %value, %write : !f, !c
  }
  return %y : !f
}"#;

#[test]
fn a_race_is_found_although_the_values_agree() {
    assert_snapshot!(verdict(WRITE_THEN_READ, "island(%write)", "island"), @r"
    b.mlir:6:56: error: race on `arg0`: nothing orders this read, by `tf.ReadVariableOp`, with a write
    b.mlir:4:39: note: the write is by `tf.AssignVariableOp`
    help: the original orders its accesses
    different: 1 finding
    ");
}

#[test]
fn another_path_of_edges_is_no_race() {
    assert!(
        verdict(WRITE_THEN_READ, "island(%between)", "island(%write)").starts_with("the same on")
    );
}

#[test]
fn what_a_race_of_the_original_decides_is_left_open() {
    let write = r#"%write = island wraps "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()"#;
    let read = r#"%value, %read = island wraps "tf.ReadVariableOp"(%v) : (!v) -> !f"#;
    let text = format!(
        r#"func.func @main(%v: !v, %x: !f) -> (!f, !f) {{
          %y:2 = tf_executor.graph {{
            {write} {read}
            %other, %c = island wraps "tf.Neg"(%x) : (!f) -> !f
            tf_executor.fetch %value, %other, %write : !f, !f, !c
          }}
          return %y#0, %y#1 : !f, !f
        }}"#
    );
    assert_snapshot!(verdict(&text, &format!("{write} {read}"), &format!("{read} {write}")), @r"
    error: the result `result0` differs: it is -1.6065845 in the original, and 0.85161144 in the other program
    error: the result `result0` differs: it is 0.46917248 in the original, and -0.13794446 in the other program
    undecided: 2 findings, which races in the original may explain
    the original has races of its own, on `arg0`
    ");
    assert!(verdict(&text, "Neg", "Square").contains("different: "));
}

#[test]
fn a_small_step_of_a_variable_counts() {
    let text = r#"func.func @main(%v: !v) {
      %step = "tf.Const"() {value = dense<2.0e-6> : !f} : () -> !f
      "tf.AssignAddVariableOp"(%v, %step) : (!v, !f) -> ()
      return
    }"#;
    assert_snapshot!(verdict(text, r#""tf.AssignAdd"#, "// "), @r"
    error: the variable `arg0` differs: it is 0.85161346 in the original, and 0.85161144 in the other program
    a.mlir:4:7: note: only the original writes it, with `tf.AssignAddVariableOp`
    a.mlir:4:7: note: the first value that differs is that of `tf.AssignAddVariableOp`
    different: 1 finding
    ");
}

const PRINTS: &str = r#"func.func @main(%a: !s, %b: !s) {
  tf_executor.graph {
    %first = island wraps "tf.PrintV2"(%a) : (!s) -> ()
    %second = island(%first) wraps "tf.PrintV2"(%b) : (!s) -> ()
    tf_executor.fetch %first, %second : !c, !c
  }
  return
}"#;

#[test]
fn effects_must_stay_and_keep_their_order() {
    assert_snapshot!(verdict(PRINTS, "island(%first)", "island"), @r"
    a.mlir:5:48: error: `tf.PrintV2` no longer waits for an effect that it follows in the original
    a.mlir:4:39: note: that is the effect of `tf.PrintV2`
    different: 1 finding
    ");
    assert_snapshot!(verdict(PRINTS, "%first, %second : !c, !c", "%first : !c"), @r"
    a.mlir:5:48: error: `tf.PrintV2` has an effect that the other program lacks
    different: 1 finding
    ");
    assert_snapshot!(verdict(PRINTS, "(%b)", "(%a)"), @r#"
    a.mlir:5:48: error: `tf.PrintV2` has an operand that differs: it is "-1.607" in the original, and "1.375" in the other program
    different: 1 finding
    "#);
}

#[test]
fn a_branch_that_no_input_takes_is_reported() {
    let text = r#"func.func @main(%x: !f) -> !f {
      %limit = "tf.Const"() {value = dense<100.0> : !f} : () -> !f
      %p = "tf.Less"(%x, %limit) : (!f, !f) -> !b
      %y = "tf.IfRegion"(%p) ({
        "tf.Yield"(%x) : (!f) -> ()
      }, {
        %z = "tf.Neg"(%x) : (!f) -> !f
        "tf.Yield"(%z) : (!f) -> ()
      }) {is_stateless = true} : (!b) -> !f
      return %y : !f
    }"#;
    assert_snapshot!(verdict(text, "Neg", "Square"), @r"
    the same in what was run, on 2 sets of inputs: 1 result, 0 variables and 0 effects agree bit for bit, and there is no new race
    not run: the false branch of `tf.IfRegion` at a.mlir:5
    ");
    assert!(verdict(&text.replace("100.0", "0.0"), "Neg", "Square").contains("different: "));
}

#[test]
fn random_ops_keep_their_numbers_when_they_move() {
    let draw = |name: &str| {
        format!(r#"%{name} = "tf.RandomUniform"(%shape) : (tensor<0xi32>) -> !f loc("{name}")"#)
    };
    let (a, b) = (draw("a"), draw("b"));
    let text = format!(
        r#"func.func @main() -> (!f, !f) {{
          %shape = "tf.Const"() {{value = dense<> : tensor<0xi32>}} : () -> tensor<0xi32>
          {a} {b}
          return %a, %b : !f, !f
        }}"#
    );
    assert_snapshot!(verdict(&text, &format!("{a} {b}"), &format!("{b} {a}")), @"the same on 2 sets of inputs: 2 results, 0 variables and 0 effects agree bit for bit, and there is no new race");
    assert!(verdict(&text, "return %a, %b", "return %a, %a").contains("different: "));
}

/// Each tensor here would take 40 GB.
#[test]
fn a_huge_program_is_sampled_and_says_so() {
    let text = r#"!m = tensor<100000x100000xf32>
    func.func @main(%x: !m, %y: !m) -> !m {
      %p = "tf.MatMul"(%x, %y) : (!m, !m) -> tensor<*xf32>
      %q = "tf.Square"(%p) : (tensor<*xf32>) -> !m
      return %q : !m
    }"#;
    let product = r#""tf.Mul"(%p, %p) : (tensor<*xf32>, tensor<*xf32>)"#;
    assert_snapshot!(verdict(text, r#""tf.Square"(%p) : (tensor<*xf32>)"#, product), @r"
    the same in what was run, on 2 sets of inputs: 1 result, 0 variables and 0 effects agree bit for bit, and there is no new race
    sampled, for their size: tensors of more than 16384 elements, by 8 numbers each; --exact computes them
    stand-ins on such tensors: `tf.MatMul`
    ");
    assert!(verdict(text, "(%x, %y)", "(%y, %x)").contains("different: "));
    assert!(verdict(text, "(%x, %y)", "(%x, %y) {transpose_a = true}").contains("different: "));
}

#[test]
fn the_sample_of_a_sparse_input_is_not_all_zeros() {
    let text = r#"!m = tensor<20000xf32>
    func.func @main(%x: !m) -> !m {
      %y = "tf.Abs"(%x) : (!m) -> !m
      return %y : !m
    }"#;
    let mut values = vec![0.0f32; 20000];
    values[7] = 5000.0;
    let mut options = Options::default();
    options.inputs.insert("arg0".into(), Tensor::vector(values));
    let (a, b) = (parse("a.mlir", text), parse("b.mlir", &text.replace("Abs", "Neg")));
    let report = check(&Program::new(&a).unwrap(), &Program::new(&b).unwrap(), &options).unwrap();
    assert!(report.verdict() == Verdict::Different, "{report}");
}

#[test]
fn a_lock_lets_one_update_in_at_a_time() {
    let update = |name: &str| {
        r#"%lock_N, %locked_N = island wraps "tf.MutexLock"(%mutex) : (!m) -> !l
           %old_N, %read_N = island(%locked_N) wraps "tf.ReadVariableOp"(%v) : (!v) -> !f
           %new_N, %c_N = island wraps "tf.AddV2"(%old_N, %x) : (!f, !f) -> !f
           %write_N = island wraps "tf.AssignVariableOp"(%v, %new_N) : (!v, !f) -> ()
           %free_N = island(%write_N) wraps "tf.ConsumeMutexLock"(%lock_N) : (!l) -> ()
        "#
        .replace("_N", name)
    };
    let text = format!(
        r#"!m = tensor<!tf_type.resource> !l = tensor<!tf_type.variant>
        func.func @main(%v: !v, %x: !f) {{
          tf_executor.graph {{
            %mutex, %c = island wraps "tf.MutexV2"() : () -> !m
            {} {}
            tf_executor.fetch %free1, %free2 : !c, !c
          }}
          return
        }}"#,
        update("1"),
        update("2")
    );
    let table = crate::outcome(&text, &[("arg0", 1.0), ("arg1", 3.0)]);
    assert_eq!(table, "variables that changed\n  arg0  float32[]  7.0\n");
    let report = verdict(&text, "%old2, %x", "%x, %old2");
    assert!(report.starts_with("the same on"), "{report}");
}

#[test]
fn an_argument_without_a_name_is_paired_by_its_place() {
    let text = r#"func.func @main(%x: !f, %y: !f) -> !f attributes {tf.entry_function = {inputs = "x,y"}} {
      %z = "tf.Sub"(%x, %y) : (!f, !f) -> !f
      return %z : !f
    }"#;
    assert!(verdict(text, "x,y", ",y").starts_with("the same on"));
    assert!(verdict(text, "x,y", "a,b").starts_with("the same on"));
    assert!(verdict(text, "x,y", "y,x").contains("different: "));
    assert!(verdict(text, "x,y", "a,y").contains("different: "));
}

#[test]
fn a_sampled_product_may_be_widened() {
    let product = r#"%p = "tf.MatMul"(%x, %x) : (!m, !m) -> !m"#;
    let widened = r#"%w = "tf.Cast"(%x) : (!m) -> !w
      %q = "tf.MatMul"(%w, %w) : (!w, !w) -> !w
      %p = "tf.Cast"(%q) : (!w) -> !m"#;
    let text = format!(
        "!m = tensor<100000x100000xbf16> !w = tensor<100000x100000xf32>
        func.func @main(%x: !m) -> !m {{ {product} return %p : !m }}"
    );
    assert!(verdict(&text, product, widened).starts_with("the same in what was run"));
}

#[test]
fn unequal_copies_leave_a_variable_open_though_no_branch_uses_it() {
    let text = r#"func.func @main(%v: !v, %w: !v, %c: !b) {
      %x = "tf.Const"() {value = dense<7.0> : !f} : () -> !f
      "tf.AssignVariableOp"(%w, %x) : (!v, !f) -> ()
      %both = "tf.TPUPartitionedInputV2"(%v, %w) {partition_dims = []} : (!v, !v) -> !v
      "tf.If"(%c, %both) {then_branch = @idle, else_branch = @idle, is_stateless = false} : (!b, !v) -> ()
      return
    }
    func.func private @idle(%v: !v) { return }"#;
    let report = verdict(text, "7.0", "8.0");
    assert!(report.contains("undecided: ") && report.contains("unequal copies"), "{report}");
    let equal =
        text.replace("%both =", r#""tf.AssignVariableOp"(%v, %x) : (!v, !f) -> () %both ="#);
    assert!(verdict(&equal, "7.0", "8.0").contains("different: "));
}
