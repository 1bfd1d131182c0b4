//! Runs StableHLO. `tests/stablehlo/compare.py` holds the kernels to XLA's results.

use crate::{outcome, verdict};
use insta::assert_snapshot;

/// The outcome of a `main` with this body, in which a type in backticks is a tensor.
fn run(signature: &str, body: &str) -> String {
    outcome(&spelled(&format!("func.func @main{signature} {{\n{body}\n}}")), &[])
}

fn spelled(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("tensor<{part}>") } else { part.to_owned() }
    };
    text.split('`').enumerate().map(part).collect()
}

#[test]
fn a_check_fails_the_run_beyond_its_tolerance() {
    let passes = |target: &str, got: &str, wanted: &str, ty: &str| {
        let body = format!(
            "%a = stablehlo.constant dense<{got}> : `{ty}`  %b = stablehlo.constant dense<{wanted}> : `{ty}`
             stablehlo.custom_call @check.{target}(%a, %b) {{has_side_effect = true}} : (`{ty}`, `{ty}`) -> ()
             return"
        );
        let outcome = run("()", &body);
        assert!(
            outcome.starts_with("no results") || outcome.contains("the check fails"),
            "{outcome}"
        );
        outcome.starts_with("no results")
    };
    assert!(
        passes("expect_close", "0x3C03", "0x3C00", "f16")
            && !passes("expect_close", "0x3C04", "0x3C00", "f16")
    );
    assert!(
        passes("expect_close", "0x8001", "0x0002", "f16")
            && !passes("expect_close", "0x7BFF", "0x7C00", "f16")
    );
    assert!(
        passes("expect_eq", "0x7E00", "0xFE01", "f16")
            && !passes("expect_eq", "0x3C01", "0x3C00", "f16")
    );
    assert!(
        passes("expect_almost_eq", "1.0009", "1.0", "f32")
            && !passes("expect_almost_eq", "1.002", "1.0", "f32")
    );
    assert!(!passes("expect_close", "(1.0, 2.0)", "(1.0, 2.1)", "complex<f32>"));
    assert!(!passes("expect_close", "[1, 2]", "[1, 3]", "2xi64"));
}

#[test]
fn dynamic_sizes_come_from_the_operands() {
    let body = "%size = stablehlo.reshape %n : (`i32`) -> `1xi32`
        %steps = stablehlo.dynamic_iota %size, dim = 0 : (`1xi32`) -> `?xf32`
        %zeros = stablehlo.subtract %x, %x : `?xf32`
        %sum = stablehlo.add %zeros, %steps : `?xf32`
        %both = stablehlo.concatenate %sum, %sum, dim = 0 : (`?xf32`, `?xf32`) -> `?xf32`
        return %both : `?xf32`";
    assert_snapshot!(run("(%n: `i32`, %x: `?xf32`) -> `?xf32`", body), @"
    results
      result0  float32[8]  0.0, 1.0, 2.0, 3.0, ...
    ");
    let wrong = "%size = stablehlo.constant dense<7> : `1xi32`
        %steps = stablehlo.dynamic_iota %size, dim = 0 : (`1xi32`) -> `?xf32`
        %sum = stablehlo.add %x, %steps : `?xf32`
        return %sum : `?xf32`";
    assert_snapshot!(run("(%x: `?xf32`) -> `?xf32`", wrong), @"in.mlir:5:16: error: `stablehlo.add`: has operand 1 of type `tensor<7xf32>`, but needs the shape [4]");
}

#[test]
fn loops_carry_tuples_and_regions_capture_values() {
    let body = "%one = mhlo.constant dense<1> : `i32`  %four = mhlo.constant dense<4> : `i32`
        %rows = mhlo.constant dense<[7, 0, 0, 0]> : `4xi32`
        %last:2 = mhlo.while(%i = %one, %all = %rows) : `i32`, `4xi32`
        cond { %more = mhlo.compare LT, %i, %four : (`i32`, `i32`) -> `i1`  mhlo.return %more : `i1` }
        do {
          %row = mhlo.reshape %i : (`i32`) -> `1xi32`
          %new = mhlo.dynamic_update_slice %all, %row, %i : (`4xi32`, `1xi32`, `i32`) -> `4xi32`
          %next = mhlo.add %i, %one : `i32`
          mhlo.return %next, %new : `i32`, `4xi32`
        }
        %pair = mhlo.tuple %rows, %last#1 : tuple<`4xi32`, `4xi32`>
        %filled = mhlo.get_tuple_element %pair[1] : (tuple<`4xi32`, `4xi32`>) -> `4xi32`
        %digits = mhlo.reduce(%filled init: %one) across dimensions = [0] : (`4xi32`, `i32`) -> `i32`
        reducer(%a: `i32`, %b: `i32`) {
          %moved = mhlo.shift_left %a, %four : `i32`  %c = mhlo.or %moved, %b : `i32`  mhlo.return %c : `i32`
        }
        return %rows, %filled, %digits : `4xi32`, `4xi32`, `i32`";
    // The last is 0x17123.
    assert_snapshot!(run("() -> (`4xi32`, `4xi32`, `i32`)", body), @"
    results
      result0  int32[4]  7, 0, 0, 0
      result1  int32[4]  7, 1, 2, 3
      result2  int32[]   94499
    ");
}

#[test]
fn quantized_numbers_stay_on_their_grid() {
    let body = "%x = stablehlo.constant dense<[0.3, -9.0, 100.0]> : `3xf32`
        %q = stablehlo.uniform_quantize %x : (`3xf32`) -> `3xQ`
        %c = stablehlo.constant() <{value = dense<-1> : `3xi8`}> : () -> `3xQ`
        %sum = stablehlo.subtract %c, %q : `3xQ`
        %y = stablehlo.uniform_dequantize %sum : (`3xQ`) -> `3xf32`
        return %y : `3xf32`";
    // The grid runs from -2.5 to 61.25, and the constant is its last value.
    let body = body.replace('Q', "!quant.uniform<u8:f32, 0.25:10>");
    let text = spelled(&format!("func.func @main() -> `3xf32` {{ {body} }}"));
    assert_snapshot!(outcome(&text, &[]), @"
    results
      result0  float32[3]  61.0, 61.25, 0.0
    ");
}

#[test]
fn a_size_and_its_variable_are_guessed_together() {
    // The size is `2*b + 1`.
    let body =
        "%two = stablehlo.add %b, %b : `i32`  %size = stablehlo.reshape %two : (`i32`) -> `1xi32`
        %steps = stablehlo.dynamic_iota %size, dim = 0 : (`1xi32`) -> `?xi32`
        %one = stablehlo.constant dense<1> : `1xi32`
        %all = stablehlo.concatenate %steps, %one, dim = 0 : (`?xi32`, `1xi32`) -> `?xi32`
        %zeros = stablehlo.xor %x, %x : `?xi32`  %sum = stablehlo.add %all, %zeros : `?xi32`
        return %sum : `?xi32`";
    assert_snapshot!(run("(%b: `i32`, %x: `?xi32`) -> `?xi32`", body), @"
    results
      result0  int32[3]  0, 1, 1
    ");
}

#[test]
fn tuples_tokens_and_narrow_numbers_come_and_go() {
    let text = spelled(
        "func.func @main(%t: !mhlo.token, %in: tuple<`f8E3M4`, `i4`>) -> tuple<tuple<`f8E3M4`, `i4`>> {
          %copy = mhlo.copy %in : tuple<`f8E3M4`, `i4`>
          %out = mhlo.tuple %copy : tuple<tuple<`f8E3M4`, `i4`>>
          return %out : tuple<tuple<`f8E3M4`, `i4`>>
        }",
    );
    // The steps of `f8E3M4` are 1/16 here.
    assert_snapshot!(outcome(&text, &[("arg1/0", 1.3), ("arg1/1", -8.0)]), @"
    results
      result0/0/0  float32[]  1.3125
      result0/0/1  int8[]     -8
    ");
    assert_snapshot!(outcome(&text, &[("arg1/1", 8.0)]), @"in.mlir:2:1: error: the program needs `arg1/1` to be a tensor<i4>, but it has numbers beyond that type");
}

#[test]
fn matrices_are_factored() {
    let body = "%a = stablehlo.constant dense<[[3.0, 4.0], [4.0, -3.0]]> : `2x2xf32`
        %lu:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a) : (`2x2xf32`) -> (`2x2xf32`, `2xi32`, `i32`)
        %qr:2 = stablehlo.custom_call @Qr(%a) : (`2x2xf32`) -> (`2x2xf32`, `2xf32`)
        %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%qr#0, %qr#1) : (`2x2xf32`, `2xf32`) -> `2x2xf32`
        %e:2 = stablehlo.custom_call @Eigh(%a) : (`2x2xf32`) -> (`2x2xf32`, `2xf32`)
        %b = stablehlo.constant dense<[[3.0, 0.0], [4.0, 5.0]]> : `2x2xf32`
        %s:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%b) {mhlo.backend_config = {mode = 65 : ui8}}
          : (`2x2xf32`) -> (`2x2xf32`, `2xf32`, `2x2xf32`, `2x2xf32`, `i32`)
        return %lu#0, %lu#1, %q, %e#1, %s#1 : `2x2xf32`, `2xi32`, `2x2xf32`, `2xf32`, `2xf32`";
    // The singular values are the roots of 45 and 5.
    assert_snapshot!(run("() -> (`2x2xf32`, `2xi32`, `2x2xf32`, `2xf32`, `2xf32`)", body), @"
    results
      result0  float32[2,2]  4.0, -3.0, 0.75, 6.25
      result1  int32[2]      2, 2
      result2  float32[2,2]  -0.6, -0.8, -0.8, 0.6
      result3  float32[2]    -5.0, 5.0
      result4  float32[2]    6.708204, 2.236068
    ");
}

#[test]
fn complex_functions_hold_far_from_one() {
    let cases = [
        ("stablehlo.tanh %z : `C`", "(-900.0, 1.0)", "(-1.0, 0.0)"),
        ("chlo.asinh %z : `C` -> `C`", "(-1.0e8, 0.0)", "(-19.113828, 0.0)"),
        ("chlo.atanh %z : `C` -> `C`", "(1.0e-20, -1.0e-30)", "(1.0e-20, -1.0e-30)"),
    ];
    for (op, z, wanted) in cases {
        let body = format!(
            "%z = stablehlo.constant dense<{z}> : `C`  %got = {op}  %wanted = stablehlo.constant dense<{wanted}> : `C`
             stablehlo.custom_call @check.expect_close(%got, %wanted) : (`C`, `C`) -> ()  return"
        );
        let outcome = run("()", &body.replace('C', "complex<f32>"));
        assert!(outcome.starts_with("no results"), "{outcome}");
    }
}

#[test]
fn a_scan_may_run_backward() {
    let body = "%x = stablehlo.constant dense<[1, 2, 3]> : `3xi32`  %start = stablehlo.constant dense<10> : `i32`
        %r:2 = chlo.scan(%x) inits (%start) dimension=0 { ^bb0(%item: `i32`, %sum: `i32`):
          %next = stablehlo.add %item, %sum : `i32`  stablehlo.return %sum, %next : `i32`, `i32`
        } {is_reverse = true} : (`3xi32`, `i32`) -> (`3xi32`, `i32`)
        return %r#0, %r#1 : `3xi32`, `i32`";
    assert_snapshot!(run("() -> (`3xi32`, `i32`)", body), @"
    results
      result0  int32[3]  15, 13, 10
      result1  int32[]   16
    ");
}

#[test]
fn what_cannot_run_is_named() {
    let call = "stablehlo.custom_call @tpu_custom_call() : () -> ()  return";
    assert_snapshot!(run("()", call), @r#"in.mlir:3:1: error: `stablehlo.custom_call`: has no kernel for the target "tpu_custom_call""#);
    let assertion = r#"%no = stablehlo.constant dense<false> : `i1`  %n = stablehlo.constant dense<3> : `i32`
        stablehlo.custom_call @shape_assertion(%no, %n) {error_message = "b is {0}"} : (`i1`, `i32`) -> ()  return"#;
    assert_snapshot!(run("()", assertion), @"in.mlir:4:9: error: `stablehlo.custom_call`: an assertion about shapes fails: b is 3");
}

#[test]
fn check_tells_programs_on_large_tensors_apart() {
    let text = spelled(
        "func.func @main(%x: `8192x8192xf32`, %zero: `f32`) -> `8192xf32` {
          %y = stablehlo.dot %x, %x : (`8192x8192xf32`, `8192x8192xf32`) -> `8192x8192xf32`
          %z = stablehlo.add %y, %x : `8192x8192xf32`
          %r = stablehlo.reduce(%z init: %zero) applies stablehlo.maximum across dimensions = [1] : (`8192x8192xf32`, `f32`) -> `8192xf32`
          return %r : `8192xf32`
        }",
    );
    assert!(verdict(&text, "%y, %x :", "%x, %y :").starts_with("the same"));
    let reshaped = "%w = stablehlo.reshape %y : (tensor<8192x8192xf32>) -> tensor<8192x8192xf32>
        %z = stablehlo.add %w,";
    assert!(verdict(&text, "%z = stablehlo.add %y,", reshaped).starts_with("the same"));
    assert!(!verdict(&text, "maximum", "minimum").starts_with("the same"));
    assert!(!verdict(&text, "stablehlo.add", "stablehlo.subtract").starts_with("the same"));
}
