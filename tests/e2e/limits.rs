//! Past each limit of `docs/limits.md` comes a clear refusal; below them, large inputs are fine.

use crate::harness::{ATOLL, Folder, atoll, optimized};

#[track_caller]
pub(crate) fn refused(flags: &[&str], text: &str, reason: &str) {
    let errors = atoll(&[&["opt"], flags].concat(), text).errors(1);
    assert!(errors.contains(reason) && errors.contains("<stdin>"), "{errors}");
    assert!(errors.len() < 4000, "the message is {} bytes long", errors.len());
}

fn with_attr(attr: &str) -> String {
    format!("module attributes {{a.b = {attr}}} {{}}")
}

#[test]
fn nesting_of_every_kind_is_bounded() {
    let deep = |open: &str| open.repeat(200_000);
    for attr in ["[", "{a = ", "tuple<", "(", "tensor<!tf_type.variant<", "#tf_type.func<@f, {a = "]
    {
        refused(&[], &with_attr(&deep(attr)), "deeper than the limit of 256");
    }
    for text in [
        with_attr(&format!("dense<{}", deep("["))),
        with_attr(&format!("loc({}", deep("callsite("))),
        deep("module {"),
        deep("\"tf.A\"() ({"),
        deep("tf_executor.graph { tf_executor.island {"),
    ] {
        refused(&[], &text, "deeper than the limit of 256");
    }
    let messages = deep(r#"attr { key: "f" value { func { "#);
    refused(&[], &format!("node {{ {messages}"), "deeper than the limit of 100");
}

#[test]
fn nesting_up_to_the_limit_is_read_and_written() {
    let text = "\"tf.A\"() ({".repeat(250) + &"}) : () -> ()\n".repeat(250);
    let output = atoll(&["opt", "--canonicalize", "--cse"], &text).output();
    assert_eq!(output.matches("tf.A").count(), 250);
}

#[test]
fn a_pipeline_and_aliases_of_locations_nest_within_limits() {
    let pipeline =
        format!("--pass-pipeline={}cse{}", "builtin.module(".repeat(5_000), ")".repeat(5_000));
    assert!(atoll(&["opt", &pipeline], "").errors(2).contains("the limit of 64"));
    let link = |i| format!("#l{i} = loc(callsite(#l{} at \"f\"))\n", i + 1);
    let aliases: String = (0..200_000).rev().map(link).collect();
    refused(&[], &format!("module {{}} loc(#l0)\n#l200000 = loc(\"f\")\n{aliases}"), "limit");
}

#[test]
fn embedded_modules_nest_within_a_limit() {
    let nested = |depth: usize| {
        let embed = |inner: String, _| {
            let text = inner.replace('\\', "\\5C").replace('"', "\\22");
            format!(
                r#"func.func @host_func(%x: T) -> T {{ %y = "tf._XlaHostComputeMlir"(%x) {{host_mlir_module = "{text}", send_key = "", recv_key = ""}} : (T) -> T return %y : T }}"#
            )
        };
        let innermost = "func.func @host_func(%x: T) -> T { return %x : T }".to_owned();
        let function = (0..depth).fold(innermost, embed).replace(" T", " tensor<*xf32>");
        let function = function.replace("(T)", "(tensor<*xf32>)");
        format!("module attributes {{tf.versions = {{producer = 1 : i32}}}} {{ {function} }}")
    };
    let flag = "--tf-shape-inference";
    assert!(atoll(&["opt", flag], &nested(8)).output().contains("host_mlir_module"));
    for depth in [9, 100] {
        refused(&[flag], &nested(depth), "deeper than the limit of 8");
    }
}

#[test]
fn aliases_that_double_are_refused() {
    let doubling = |first: &str, next: &str| {
        let line = |i: usize| next.replace('N', &(i + 1).to_string()).replace('P', &i.to_string());
        format!("{first}\n{}", Vec::from_iter((0..100).map(line)).join("\n"))
    };
    for text in [
        doubling("#a0 = 1", "#aN = [#aP, #aP]"),
        doubling("!t0 = i1", "!tN = tuple<!tP, !tP>"),
        doubling("#l0 = loc(\"a\")", "#lN = loc(callsite(#lP at #lP))"),
    ] {
        refused(&[], &text, "more text than the limit of 64 MiB");
    }
}

fn replicate(n: u64, body: &str) -> String {
    format!(
        "func.func @main() {{ tf_executor.graph {{
           %done = tf_executor.island {{
             tf_device.replicate {{n = {n} : i32}} {{ {body} tf_device.return }}
             tf_executor.yield
           }}
           tf_executor.fetch %done : !tf_executor.control
         }}
         return }}"
    )
}

#[test]
fn replicas_are_bounded_at_65536() {
    let op = "\"tf.A\"() : () -> ()\n";
    let flags = ["--tf-replicate-to-island"];
    let output = atoll(&["opt", flags[0]], &replicate(65_536, op)).output();
    assert_eq!(output.matches("tf.A").count(), 65_536);
    refused(&flags, &replicate(2_000_000_000, op), "more than the limit of 65536");
    refused(&flags, &replicate(65_536, &op.repeat(600)), "past the limit of 33554432");
}

#[test]
fn results_are_bounded() {
    refused(&[], "%0:2000000000 = \"tf.A\"() : () -> ()", "between 1 and 16777216 results");
    let graph = r#"node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "Unpack" input: "x" attr { key: "T" value { type: DT_FLOAT } }
               attr { key: "num" value { i: 2000000000 } } }"#;
    refused(&[], graph, "1048576");
}

#[test]
fn a_graph_pads_a_constant_within_a_limit() {
    let graph = r#"node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
        attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 1 float_val: 2
               tensor_shape { dim { size: 1000000000000 } } } } } }"#;
    refused(&[], graph, "past the limit of 1073741824 bytes");
}

#[test]
fn a_splat_of_a_trillion_elements_is_never_spelled_out() {
    let text = r#"func.func @main() -> (T, tensor<f32>, tensor<2x1000000x1000000xf32>) {
      %one = "tf.Const"() {value = dense<1.0> : T} : () -> T
      %two = "tf.Const"() {value = dense<2.0> : T} : () -> T
      %axes = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
      %add = "tf.AddV2"(%one, %two) : (T, T) -> T
      %sum = "tf.Sum"(%one, %axes) : (T, tensor<2xi32>) -> tensor<f32>
      %pack = "tf.Pack"(%one, %two) : (T, T) -> tensor<2x1000000x1000000xf32>
      return %add, %sum, %pack : T, tensor<f32>, tensor<2x1000000x1000000xf32>
    }"#;
    let text = text.replace('T', "tensor<1000000x1000000xf32>");
    let output = atoll(&["opt", "--canonicalize"], &text).output();
    assert!(output.contains("tf.Pack") && output.len() < 2000, "{output}");
}

#[test]
fn a_cycle_in_a_graph_is_refused() {
    let graph =
        r#"node { name: "a" op: "NoOp" input: "^b" } node { name: "b" op: "NoOp" input: "^a" }"#;
    refused(&[], graph, "cycle");
    let text = r#"func.func @f() { tf_executor.graph {
      %a = tf_executor.island(%b) wraps "tf.NoOp"() : () -> ()
      %b = tf_executor.island(%a) wraps "tf.NoOp"() : () -> ()
      tf_executor.fetch }
      return }"#;
    refused(&[], text, "not yet defined");
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::new();
    // The file has no content, so it takes no room.
    std::fs::File::create(folder.path("huge")).unwrap().set_len(4 << 30).unwrap();
    assert!(folder.run(&["opt", "huge"]).errors(1).contains("the limit of 4 GiB"));
}

#[cfg(unix)]
#[test]
fn an_endless_pipe_is_refused() {
    let mut command = std::process::Command::new(ATOLL);
    let output = command.arg("opt").stdin(std::fs::File::open("/dev/zero").unwrap()).output();
    let (status, errors) = output.map(|it| (it.status.code(), it.stderr)).unwrap();
    assert!(String::from_utf8(errors).unwrap().contains("the limit of 1 GiB for a pipe"));
    assert_eq!(status, Some(1));
}

#[test]
fn shapes_cross_a_long_chain_of_calls() {
    const DEPTH: usize = 20_000;
    let function = |level: usize| {
        let input = if level == 0 { "tensor<7xf32>" } else { "tensor<*xf32>" };
        let op = match level + 1 {
            DEPTH => "\"tf.Neg\"(%x)".to_owned(),
            next => format!("\"tf.PartitionedCall\"(%x) {{f = @f{next}}}"),
        };
        format!(
            "func.func @f{level}(%x: {input}) -> tensor<*xf32> {{
               %y = {op} : ({input}) -> tensor<*xf32>
               return %y : tensor<*xf32>
             }}\n"
        )
    };
    let functions: String = (0..DEPTH).map(function).collect();
    let text =
        format!("module attributes {{tf.versions = {{producer = 1 : i32}}}} {{{functions}}}");
    let flags = ["opt", "--tf-guarantee-all-funcs-one-use", "--tf-shape-inference"];
    let output = atoll(&flags, &text).output();
    assert_eq!(output.matches("(tensor<7xf32>) -> tensor<7xf32>").count(), DEPTH);
}

#[test]
fn an_optional_crosses_a_long_row_of_calls() {
    const COUNT: usize = 5_000;
    let call = |i| format!("%{} = call @f{i}(%{i}) : (!o) -> !o\n", i + 1);
    let callee = |i| format!("func.func private @f{i}(%o: !o) -> !o {{ return %o : !o }}\n");
    let calls: String = (0..COUNT).map(call).collect();
    let callees: String = (0..COUNT).map(callee).collect();
    let text = format!(
        r#"!o = tensor<!tf_type.variant<tensor<f32>>>
        func.func @main(%x: tensor<f32>) -> tensor<f32> {{
          %0 = "tf.OptionalFromValue"(%x) : (tensor<f32>) -> !o
          {calls}
          %y = "tf.OptionalGetValue"(%{COUNT}) : (!o) -> tensor<f32>
          return %y : tensor<f32>
        }}
        {callees}"#
    );
    let output = atoll(&["opt", "--tf-decompose-optionals"], &text).output();
    assert_eq!(output.matches(": (tensor<f32>) -> tensor<f32>").count(), COUNT + 1);
    assert!(!output.contains("variant"));
}

#[test]
fn the_bridge_refuses_two_billion_replicas_and_functions_that_call_each_other() {
    let bridge = ["--tf-replicated-clustering-bridge-v2"];
    let text = r#"func.func @main() {
      "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2000000000} : () -> ()
      "tf.A"() {_tpu_replicate = "c"} : () -> ()
      return
    }"#;
    refused(&bridge, text, "needs 1 to 65536 replicas");
    let text = "func.func @main() { call @f() : () -> () return }
      func.func private @f() { call @g() : () -> () return }
      func.func private @g() { call @f() : () -> () return }";
    refused(&bridge, text, "is recursive");
}

#[test]
fn a_long_chain_needs_no_stack() {
    // A million ops take an unoptimized build too long, and these would overflow any recursion.
    let count = if optimized().is_some() { 1_000_000 } else { 60_000 };
    let link = |i| format!("%{} = \"tf.Sin\"(%{i}) : (tensor<f32>) -> tensor<f32>\n", i + 1);
    let chain: String = (0..count).map(link).collect();
    let text = format!(
        "func.func @main(%0: tensor<f32>) -> tensor<f32> {{\n{chain}return %{count} : tensor<f32> }}"
    );
    let output = Folder::new().write("in", text).run(&["compile", "in"]).output();
    assert_eq!(output.matches("tf.Sin").count(), count);
}
