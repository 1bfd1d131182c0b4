//! What the TPU dialect's verifiers accept and refuse.

use atoll_ir_core::parse_module;

/// The error for a function that holds `op`, or "ok".
fn verdict(op: &str) -> String {
    let text = format!(
        "!t = tensor<f32>\n!r = tensor<!tf_type.resource<!t>>\n!k = tensor<3x!tf_type.string>
        func.func @f(%x: !t, %v: !r, %key: !k) {{ {op} \n return }}"
    );
    let module = parse_module(text.as_bytes(), "in", &atoll_dialect_tpu::registry()).unwrap();
    module.verify().map_or_else(|error| error.message().to_owned(), |()| "ok".to_owned())
}

#[test]
fn a_partitioned_input_has_an_operand_for_each_part() {
    let input = |attrs| {
        verdict(&format!(r#"%0 = "tf.TPUPartitionedInputV2"(%x, %x) {{{attrs}}} : (!t, !t) -> !t"#))
    };
    assert_eq!(input("partition_dims = [1, 2]"), "ok");
    assert_eq!(input("partition_dims = []"), "ok");
    assert!(input("partition_dims = [2, 2]").ends_with("has 2 operand(s), but needs 4"));
    assert!(
        input("partition_dims = [], is_packed = true").ends_with("has 2 operand(s), but needs 1")
    );
}

#[test]
fn an_execution_has_indices_for_each_variable() {
    let execute = |reads, updates| {
        verdict(&format!(
            r#""tf.TPUExecuteAndUpdateVariables"(%x, %v, %key) {{device_var_reads_indices = {reads},
              device_var_updates_indices = {updates}}} : (!t, !r, !k) -> ()"#
        ))
    };
    assert_eq!(execute("[1]", "[-1]"), "ok");
    assert!(
        execute("[]", "[0]").ends_with("0 item(s) in `device_var_reads_indices` for 1 variable(s)")
    );
    assert!(execute("[1]", "[-2]").ends_with("an index below -1 in `device_var_updates_indices`"));
}

#[test]
fn a_host_module_fits_its_call() {
    let call = |module| {
        verdict(&format!(
            r#""tf._XlaHostComputeMlir"(%x) {{send_key = "", recv_key = "", host_mlir_module = "{module}"}} : (!t) -> ()"#
        ))
    };
    assert_eq!(call(""), "ok");
    assert_eq!(call("func.func @host_func(%a: tensor<f32>) { return }"), "ok");
    assert!(
        call("func.func @host_func() { return }").ends_with("1 operand(s), but `@host_func` has 0")
    );
    assert!(call("func.func @g() { return }").contains("has no function `@host_func`"));
    assert!(call("func").contains("has no readable module"));
}
