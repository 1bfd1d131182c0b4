//! The stock passes on a dialect that they have never heard of.

use atoll_ir_core::{Module, Registry, parse_module};
use atoll_passes::{Catalog, Runner};
use library_user::kit;

fn read(text: &str) -> atoll_ir_core::Result<Module> {
    let module =
        parse_module(text.as_bytes(), "kit.mlir", &Registry::new().with(&[&kit::DIALECT]))?;
    module.verify().map(|()| module)
}

#[track_caller]
fn check(passes: &str, before: &str, after: &str) {
    let (mut module, pipeline) = (read(before).unwrap(), Catalog::new().parse(passes).unwrap());
    Runner::new().verify_each(true).self_check_each(true).run(&pipeline, &mut module).unwrap();
    assert_eq!(module.to_string(), read(after).unwrap().to_string());
}

#[test]
fn types_attributes_and_syntax_are_read_and_written() {
    let text = r#"module {
  func.func @f(%arg0: !kit.counter<"steps">, %arg1: tensor<2xi32>) {
    %0 = kit.scale %arg1 by #kit.factor<-3> : tensor<2xi32> to tensor<?xi32>
    return
  }
}
"#;
    assert_eq!(read(text).unwrap().to_string(), text);
    let error = |old, new| read(&text.replace(old, new)).unwrap_err().to_string();
    assert_eq!(
        error("\"steps\"", "7"),
        "kit.mlir:2:36: error: expected a quoted string, found `7`"
    );
    assert!(
        error("#kit.factor<-3>", "unit").ends_with("needs a `#kit.factor` as its attribute `by`")
    );
}

#[test]
fn the_canonicalizer_folds_and_simplifies() {
    check(
        "canonicalize",
        r#"func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
          %c = "kit.constant"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
          %d = kit.scale %c by #kit.factor<3> : tensor<2xi32> to tensor<2xi32>
          %y = kit.scale %x by #kit.factor<-1> : tensor<2xi32> to tensor<2xi32>
          %z = kit.scale %y by #kit.factor<-1> : tensor<2xi32> to tensor<2xi32>
          return %d, %z : tensor<2xi32>, tensor<2xi32>
        }"#,
        r#"func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
          %d = "kit.constant"() {value = dense<[3, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
          return %d, %x : tensor<2xi32>, tensor<2xi32>
        }"#,
    );
}

#[test]
fn effects_decide_what_is_repeated_and_what_is_dead() {
    check(
        "cse,canonicalize",
        r#"func.func @f(%c: !kit.counter<"n">, %i: i32) -> (i32, i32, i32) {
          %first = "kit.read"(%c) : (!kit.counter<"n">) -> i32
          "kit.choose"(%i) ({
            %unused = "kit.read"(%c) : (!kit.counter<"n">) -> i32
            "kit.yield"() : () -> ()
          }) : (i32) -> ()
          %same = "kit.read"(%c) : (!kit.counter<"n">) -> i32
          "kit.choose"(%i) ({
            "kit.tick"(%c) : (!kit.counter<"n">) -> ()
            "kit.yield"() : () -> ()
          }) : (i32) -> ()
          %later = "kit.read"(%c) : (!kit.counter<"n">) -> i32
          return %first, %same, %later : i32, i32, i32
        }"#,
        r#"func.func @f(%c: !kit.counter<"n">, %i: i32) -> (i32, i32, i32) {
          %first = "kit.read"(%c) : (!kit.counter<"n">) -> i32
          "kit.choose"(%i) ({
            "kit.tick"(%c) : (!kit.counter<"n">) -> ()
            "kit.yield"() : () -> ()
          }) : (i32) -> ()
          %later = "kit.read"(%c) : (!kit.counter<"n">) -> i32
          return %first, %first, %later : i32, i32, i32
        }"#,
    );
}

#[test]
fn the_inliner_takes_a_call_inside_a_region_and_casts_its_types() {
    check(
        "inline",
        r#"func.func private @triple(%x: tensor<?xi32>) -> tensor<2xi32> {
          %y = kit.scale %x by #kit.factor<3> : tensor<?xi32> to tensor<2xi32>
          return %y : tensor<2xi32>
        }
        func.func @f(%i: i32, %x: tensor<2xi32>) -> tensor<2xi32> {
          %r = "kit.choose"(%i) ({
            %y = "kit.call"(%x) {callee = @triple} : (tensor<2xi32>) -> tensor<2xi32>
            "kit.yield"(%y) : (tensor<2xi32>) -> ()
          }) : (i32) -> tensor<2xi32>
          return %r : tensor<2xi32>
        }"#,
        r#"func.func @f(%i: i32, %x: tensor<2xi32>) -> tensor<2xi32> {
          %r = "kit.choose"(%i) ({
            %cast = tensor.cast %x : tensor<2xi32> to tensor<?xi32>
            %y = kit.scale %cast by #kit.factor<3> : tensor<?xi32> to tensor<2xi32>
            "kit.yield"(%y) : (tensor<2xi32>) -> ()
          }) : (i32) -> tensor<2xi32>
          return %r : tensor<2xi32>
        }"#,
    );
}

#[test]
fn symbol_dce_follows_its_symbols() {
    let kept = r#""kit.hook"() {sym_name = "start", runs = @hooked} : () -> ()
        func.func private @hooked() { "kit.call"() {callee = @called} : () -> ()  return }
        func.func private @called() { return }"#;
    let dead = r#""kit.hook"() {sym_name = "idle", sym_visibility = "private", runs = @lost} : () -> ()
        func.func private @lost() { return }"#;
    check("symbol-dce", &format!("{kept}\n{dead}"), kept);
}

#[test]
fn shapes_flow_through_its_calls_regions_and_constants() {
    let program = |shape: &str, zeros: &str, cast: &str, exact: &str| {
        format!(
            r#"func.func private @zeros(%shape: {shape}) -> {zeros} {{
              %twice = kit.scale %shape by #kit.factor<2> : {shape} to {shape}
              %zeros = "kit.zeros"(%twice) : ({shape}) -> {zeros}
              return %zeros : {zeros}
            }}
            func.func @main(%i: i32) -> ({zeros}, tensor<*xi32>) {{
              %shape = "kit.constant"() {{value = dense<[1, 3]> : tensor<2xi32>}} : () -> tensor<2xi32>
              %zeros = "kit.call"(%shape) {{callee = @zeros}} : (tensor<2xi32>) -> {zeros}
              %r = "kit.choose"(%i, %zeros) ({{
              ^bb0(%x: {zeros}):
                "kit.yield"(%x) : ({zeros}) -> ()
              }}, {{
              ^bb0(%x: {zeros}):
                %y = kit.scale %x by #kit.factor<5> : {zeros} to {zeros}
                "kit.yield"(%y) : ({zeros}) -> ()
              }}) : (i32, {zeros}) -> {zeros}
              {cast}
              %e = "kit.exact"({exact}) : (tensor<*xi32>) -> tensor<*xi32>
              return %r, %e : {zeros}, tensor<*xi32>
            }}"#
        )
    };
    let before = program("tensor<*xi32>", "tensor<*xi32>", "", "%r");
    let cast = "%cast = tensor.cast %r : tensor<2x6xi32> to tensor<*xi32>";
    let after = program("tensor<2xi32>", "tensor<2x6xi32>", cast, "%cast");
    check("infer-shapes", &before, &after);

    let versioned =
        |text| format!("module attributes {{tf.versions = {{producer = 1}}}} {{ {text} }}");
    check("tf-shape-inference", &versioned(before), &versioned(after));
}
