//! The syntax of the ops, and what their verifier says.

use crate::{CALLS, MHLO, STABLEHLO, generic, load};
use atoll_dialect_stablehlo::Code;

#[test]
fn each_op_prints_as_it_was_read() {
    for text in [STABLEHLO, MHLO, CALLS] {
        let module = load(text).unwrap();
        assert_eq!(module.to_string().trim(), text.trim());
        assert_eq!(load(&generic(&module)).unwrap().to_string().trim(), text.trim());
    }
}

#[test]
fn the_file_has_every_op_of_stablehlo() {
    let module = load(STABLEHLO).unwrap();
    let lacks = |code: &&Code| code.def().dialect() == "stablehlo" && !module.contains(code.def());
    assert_eq!(Vec::from_iter(Code::ALL.iter().filter(lacks)), [&Code::Add; 0]);
}

/// A function around `op`, in which a type in backticks is a tensor.
fn function(args: &str, op: &str) -> String {
    let text = format!("func.func @f({args}) {{\n{op}\nreturn }}");
    let spelled = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("tensor<{part}>") } else { part.to_string() }
    };
    text.split('`').enumerate().map(spelled).collect()
}

#[test]
fn other_spellings_are_read() {
    let conv = "stablehlo.convolution(%a, %a) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {FLAG} \
                {batch_group_count = 1, feature_group_count = 1} : (`1x1x1xf32`, `1x1x1xf32`) -> `1x1x1xf32`";
    let pairs = [
        ("%a: `1x1x1xf32`", &conv.replace("FLAG", "reverse = [1]")[..], "reverse = [true]"),
        ("%a: `?xf32, #stablehlo.type_extensions<bounds = [4]>`", "", "#stablehlo.bounds<4>"),
        (
            "%a: `f32`",
            "stablehlo.dynamic_slice %a, , sizes = [] : (`f32`) -> `f32`",
            "%arg0, sizes = []",
        ),
        ("%a: `f32`", "stablehlo.negate %a : (`f32`) -> `f32`", "negate %arg0 : tensor<f32>"),
        ("%a: `*xf32`", "mhlo.negate %a : `*xf32`", "negate %arg0 : tensor<*xf32>"),
        ("%a: `f32`", r#""mhlo.copy"(%a) : (`f32`) -> `f32`"#, "mhlo.copy %arg0 : tensor<f32>"),
        ("%a: `f32`", "mhlo.erf %a : `f32`", "mhlo.erf %arg0 : tensor<f32>"),
        ("%a: `f32`", r#""mhlo.bitcast"(%a) : (`f32`) -> `f32`"#, r#""mhlo.bitcast"(%arg0)"#),
        ("%a: `f32`", r#""mhlo.exp"(%a) : (`f32`) -> `f32`"#, "mhlo.exponential %arg0"),
        (
            "%a: `f32`",
            r#""mhlo.compare"(%a, %a) {comparison_direction = "LT", compare_type = #mhlo<"comparison_type FLOAT">}
               : (`f32`, `f32`) -> `i1`"#,
            "LT, %arg0, %arg0,  FLOAT",
        ),
        (
            "%a: `2xf32`",
            r#""mhlo.dot_general"(%a, %a) {precision_config = ["HIGH", "HIGH"], dot_dimension_numbers = {
                 lhs_batching_dimensions = dense<> : `0xi64`, lhs_contracting_dimensions = dense<0> : `1xi64`,
                 rhs_contracting_dimensions = dense<0> : `1xi64`}} : (`2xf32`, `2xf32`) -> `f32`"#,
            "#mhlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, precision_config = [#mhlo<precision HIGH>",
        ),
        (
            "%a: `2xf32`",
            r#""stablehlo.reverse"(%a) {dimensions = dense<0> : `1xi64`} : (`2xf32`) -> `2xf32`"#,
            "dims = [0]",
        ),
        (
            "%a: `3xf32`, %b: `f32`",
            "chlo.scan(%a) inits (%b) dimension=0 { ^bb0(%x: `f32`, %y: `f32`): \
             stablehlo.return %x, %y : `f32`, `f32` } : (`3xf32`, `f32`) -> (`3xf32`, `f32`)",
            "resultSegmentSizes = array<i32: 1, 1>",
        ),
    ];
    for (args, op, printed) in pairs {
        let text = load(&function(args, op)).unwrap().to_string();
        assert!(text.contains(printed), "{text}");
    }
}

#[test]
fn shardings_are_read_as_jax_prints_them() {
    let custom = r#"sdy.mesh @m = <["a"=2]>
      func.func @f(%x: tensor<4xf32>) {
        %y = sdy.sharding_constraint %x <@m, [{"a"}]> : tensor<4xf32>
        sdy.sharding_group %y group_id=3 : tensor<4xf32>
        %z = sdy.manual_computation(%y) in_shardings=[<@m, [{"a"}]>] out_shardings=[<@m, [{}]>] manual_axes={"a"}
          (%part: tensor<2xf32> loc("shard_map")) { sdy.return %part : tensor<2xf32> } : (tensor<4xf32>) -> tensor<2xf32>
        return
      }"#;
    let generic = r#""sdy.mesh"() <{mesh = #sdy.mesh<["a"=2]>, sym_name = "m"}> : () -> ()
      func.func @f(%x: tensor<4xf32>) {
        %y = "sdy.sharding_constraint"(%x) <{sharding = #sdy.sharding<@m, [{"a"}]>}> : (tensor<4xf32>) -> tensor<4xf32>
        "sdy.sharding_group"(%y) <{group_id = 3 : i64}> : (tensor<4xf32>) -> ()
        %z = "sdy.manual_computation"(%y) <{in_shardings = #sdy.sharding_per_value<[<@m, [{"a"}]>]>,
          manual_axes = #sdy<manual_axes{"a"}>, out_shardings = #sdy.sharding_per_value<[<@m, [{}]>]>}> ({
          ^bb0(%part: tensor<2xf32>): "sdy.return"(%part) : (tensor<2xf32>) -> () }) : (tensor<4xf32>) -> tensor<2xf32>
        return
      }"#;
    let text = load(generic).unwrap().to_string();
    assert_eq!(load(custom).unwrap().to_string(), text);
    assert_eq!(load(&text).unwrap().to_string(), text);
    assert!(
        text.contains(r#"sdy.sharding_constraint %arg0 <@m, [{"a"}]> : tensor<4xf32>"#),
        "{text}"
    );
}

#[test]
fn a_reducer_with_attributes_keeps_its_long_form() {
    let op = "stablehlo.reduce(%a init: %b) across dimensions = [0] : (`2xf32`, `f32`) -> `f32`
        reducer(%x: `f32`, %y: `f32`) { %z = stablehlo.add %x, %y {note} : `f32` stablehlo.return %z : `f32` }";
    let printed = |op: &str| load(&function("%a: `2xf32`, %b: `f32`", op)).unwrap().to_string();
    assert!(printed(op).contains("{note}"));
    assert!(printed(&op.replace("{note}", "")).contains("applies stablehlo.add"));
}

#[test]
fn errors_say_what_is_wrong() {
    const ARGS: &str = "%s: `f32`, %v: `4xf32`, %m: `2x3xf32`, %k: `2x3xf16`, %n: `2xi32`, %i: `i32`, %t: !stablehlo.token";
    const SUM: &str = "({ ^bb0(%x: `f32`, %y: `f32`): stablehlo.return %x : `f32` })";
    let ops = [
        "stablehlo.frobnicate %s : `f32`",
        "linalg.abs ins(%s : `f32`)",
        "stablehlo.compare ABOUT, %s, %s : (`f32`, `f32`) -> `i1`",
        "stablehlo.transpose %m : (`2x3xf32`) -> `3x2xf32`",
        "stablehlo.reduce_precision %s, format = e5 : `f32`",
        "stablehlo.convolution(%m, %m) dim_numbers = [b, b]x[i, o]->[b, f]",
        "stablehlo.reduce(%v init: %s) applies stablehlo.subtract across dimensions = [0] : (`4xf32`, `f32`) -> `f32`",
        r#""stablehlo.gather"(%v, %n) {dimension_numbers = #stablehlo.gather<offsets = [0]>} : (`4xf32`, `2xi32`) -> `2xf32`"#,
        r#""stablehlo.reverse"(%v) {dimensions = [0]} : (`4xf32`) -> `4xf32`"#,
        "stablehlo.sine %n : `2xi32`",
        "stablehlo.add %v, %m : (`4xf32`, `2x3xf32`) -> `4xf32`",
        "stablehlo.negate %v : (`4xf32`) -> `4xf32, #stablehlo.bounds<9>`",
        "stablehlo.transpose %m, dims = [1, 1] : (`2x3xf32`) -> `3x2xf32`",
        "stablehlo.transpose %m, dims = [1, 0] : (`2x3xf32`) -> `2x3xf32`",
        "stablehlo.reshape %m : (`2x3xf32`) -> `5xf32`",
        "stablehlo.slice %v [1:5] : (`4xf32`) -> `4xf32`",
        "stablehlo.pad %v, %s, low = [0], high = [0], interior = [9223372036854775807] : (`4xf32`, `f32`) -> `4xf32`",
        "stablehlo.broadcast_in_dim %v, dims = [1] : (`4xf32`) -> `4x3xf32`",
        "stablehlo.dynamic_slice %m, %i, sizes = [1, 1] : (`2x3xf32`, `i32`) -> `1x1xf32`",
        "stablehlo.dot_general %m, %m, contracting_dims = [0] x [1] : (`2x3xf32`, `2x3xf32`) -> `3x2xf32`",
        "stablehlo.convolution(%m, %k) dim_numbers = [b, f]x[o, i]->[b, f], window = {} \
         {batch_group_count = 1, feature_group_count = 1} : (`2x3xf32`, `2x3xf16`) -> `2x2xf32`",
        "stablehlo.fft %v, type = RFFT, length = [6] : (`4xf32`) -> `4xcomplex<f32>`",
        "stablehlo.cholesky %m : `2x3xf32`",
        r#""stablehlo.reduce"(%n, %i) SUM {dimensions = array<i64: 0>} : (`2xi32`, `i32`) -> `f32`"#,
        r#""stablehlo.sort"(%v) SUM : (`4xf32`) -> `4xf32`"#,
        r#""stablehlo.all_reduce"(%v) SUM {replica_groups = dense<[[0, 0]]> : `1x2xi64`} : (`4xf32`) -> `4xf32`"#,
        r#""stablehlo.outfeed"(%t, %v) : (!stablehlo.token, `4xf32`) -> !stablehlo.token"#,
        r#"stablehlo.composite "my.op" %s {decomposition = @f} : (`f32`) -> `f32`"#,
        "chlo.broadcast_add %v, %m : (`4xf32`, `2x3xf32`) -> `2x3xf32`",
    ];
    let error =
        |op: &str| load(&function(ARGS, &op.replace("SUM", SUM))).expect_err(op).to_string();
    insta::assert_snapshot!(ops.map(error).join("\n"));
}
