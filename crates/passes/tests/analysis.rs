//! The public analyses: what they find, and that they are computed once for each state of a module.

use atoll_dialect_executor::Graph;
use atoll_ir_core::prelude::*;
use atoll_passes::analysis::{ResourceAliases, SideEffects};
use atoll_passes::{Context, Pass, Pipeline, Runner};
use std::sync::Arc;

/// A module whose first function takes two variables, a value and a condition, and holds `body`.
fn module(body: &str) -> Module {
    let text = format!(
        r#"!t = tensor<f32>
        !r = tensor<!tf_type.resource<!t>>
        func.func @main(%v: !r, %w: !r, %x: !t, %p: tensor<i1>) {{
          {body}
          return
        }}
        func.func @second(%a: !r, %b: !r) -> !r {{ return %b : !r }}
        func.func @write(%a: !r, %x: !t) {{
          "tf.AssignVariableOp"(%a, %x) : (!r, !t) -> ()
          return
        }}"#
    );
    let module =
        atoll_ir_core::parse_module(text.as_bytes(), "test.mlir", &atoll_passes::registry());
    let module = module.unwrap();
    module.verify().unwrap();
    module
}

/// For each op of `body`, or of the graph in it, the indices of those that it must directly follow.
fn predecessors(body: &str) -> Vec<Vec<usize>> {
    let module = module(body);
    let (effects, main) = (SideEffects::new(&module), module.funcs()[0]);
    let ir = &module[main];
    let owner = ir.snapshot::<Graph>().pop().map_or(ir.root(), Op::from);
    let ops: Vec<Op> = ir.ops_without_terminator(ir.body(owner)).collect();
    let index = |op: &Op| ops.iter().position(|other| other == op).unwrap();
    ops.iter().map(|&op| effects[main].predecessors(op).iter().map(index).collect()).collect()
}

#[test]
fn aliases_follow_identities_calls_and_regions() {
    let module = module(
        r#"%same = "tf.Identity"(%v) : (!r) -> !r
        %called = func.call @second(%v, %w) : (!r, !r) -> !r
        %either = "tf.IfRegion"(%p) ({ "tf.Yield"(%v) : (!r) -> () }, { "tf.Yield"(%w) : (!r) -> () })
          {is_stateless = true} : (tensor<i1>) -> !r
        %unknown = "tf.Mystery"() : () -> !r"#,
    );
    let (aliases, main) = (ResourceAliases::new(&module), module.funcs()[0]);
    let (aliases, ir) = (&aliases[main], &module[main]);
    let handles = ir.ops_without_terminator(ir.body(ir.root())).map(|op| ir.result(op, 0));
    let (v, w) = (ir.func_args()[0], ir.func_args()[1]);
    let facts = |it| (aliases.may_alias(it, v), aliases.may_alias(it, w), aliases.is_unknown(it));
    assert_eq!(
        handles.map(facts).collect::<Vec<_>>(),
        [(true, false, false), (false, true, false), (true, true, false), (true, true, true)]
    );
}

#[test]
fn only_accesses_to_one_resource_are_ordered() {
    let found = predecessors(
        r#"%a = "tf.ReadVariableOp"(%v) : (!r) -> !t
        %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
        "tf.AssignVariableOp"(%w, %x) : (!r, !t) -> ()
        "tf.AssignVariableOp"(%v, %x) : (!r, !t) -> ()
        "tf.Mystery"() : () -> ()"#,
    );
    assert_eq!(found, [vec![], vec![], vec![], vec![0, 1], vec![2, 3]]);
}

#[test]
fn effects_follow_calls_and_regions() {
    let found = predecessors(
        r#""tf_device.launch"() ({
          "tf.AssignVariableOp"(%w, %x) : (!r, !t) -> ()
          tf_device.return
        }) {device = "CPU"} : () -> ()
        %same = func.call @second(%v, %w) : (!r, !r) -> !r
        %a = "tf.ReadVariableOp"(%same) : (!r) -> !t
        func.call @write(%w, %x) : (!r, !t) -> ()"#,
    );
    assert_eq!(found[..3], [vec![], vec![], vec![0]]);
    assert!(found[3].contains(&2), "{found:?}");
}

#[test]
fn islands_of_parallel_branches_are_not_ordered() {
    let found = predecessors(
        r#"tf_executor.graph {
          %a = tf_executor.island wraps "tf.A"() {_parallel_execution_ids = "p0:0"} : () -> ()
          %b = tf_executor.island wraps "tf.B"() {_parallel_execution_ids = "p0:1"} : () -> ()
          %c = tf_executor.island wraps "tf.C"() : () -> ()
          tf_executor.fetch
        }"#,
    );
    assert_eq!(found, [vec![], vec![], vec![0, 1]]);
}

#[test]
fn analyses_are_kept_until_the_module_changes() {
    static CHECK: Pass = Pass::per_module("check", "Asks for each analysis three times.", check);

    fn check(module: &mut Module, cx: &Context<'_>) -> Result {
        let (effects, aliases) = (SideEffects::of(module, cx), ResourceAliases::of(module, cx));
        assert!(Arc::ptr_eq(&effects, &SideEffects::of(module, cx)));
        assert!(Arc::ptr_eq(&aliases, &ResourceAliases::of(module, cx)));

        let main = module.funcs()[0];
        let ir = &mut module[main];
        ir.erase(ir.first_op(ir.body(ir.root())).unwrap());
        assert!(!effects.is_pure(main) && SideEffects::of(module, cx).is_pure(main));
        assert!(!Arc::ptr_eq(&aliases, &ResourceAliases::of(module, cx)));
        Ok(())
    }

    let mut module = module(r#""tf.Mystery"() : () -> ()"#);
    Runner::new().run(&Pipeline::of(&CHECK), &mut module).unwrap();
    assert!(!module.to_string().contains("Mystery"));
}

#[test]
fn a_copy_behind_a_replicated_input_keeps_its_own_order() {
    let shared = r#"%all = "tf.TPUReplicatedInput"(%v, %w) : (!r, !r) -> !r
        %0 = "tf.ReadVariableOp"(%all) : (!r) -> !t
        "tf.AssignVariableOp"(%all, %x) : (!r, !t) -> ()"#;
    let alone = format!(r#"{shared} %1 = "tf.ReadVariableOp"(%w) : (!r) -> !t"#);
    assert_eq!(predecessors(&alone), [vec![], vec![], vec![1], vec![2]]);
}
