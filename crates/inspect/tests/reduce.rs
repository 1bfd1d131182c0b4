use crate::{load, parse};
use atoll_inspect::reduce::{Size, reduce};
use atoll_ir_core::Module;
use atoll_passes::Runner;
use atoll_passes::pipelines::{Stage, bridge};
use insta::assert_snapshot;

/// Reduces `module` while its text has all of `words`, and checks each candidate on the way.
fn keeping(module: Module, words: &[&str]) -> String {
    let mut test = |candidate: &Module| {
        candidate.self_check().unwrap();
        let text = candidate.to_string();
        parse("candidate.mlir", &text);
        words.iter().all(|word| text.contains(word))
    };
    reduce(module, &mut test).to_string()
}

fn after(name: &str, stage: Stage) -> Module {
    let mut module = load(name);
    Runner::new().run(&bridge(&module, stage), &mut module).unwrap();
    module
}

#[test]
fn one_op_is_left_of_a_graph() {
    assert_snapshot!(keeping(load("outside.mlir"), &["tf.StringFormat"]));
}

#[test]
fn regions_stay_only_if_they_matter() {
    let module = after("outside.mlir", Stage::Clustering);
    assert_snapshot!(keeping(module, &["tf_device.replicate", "tf.IfRegion", "loss diverged"]));
}

#[test]
fn replicas_go() {
    let before = keeping(load("mlp.mlir"), &["num_replicas", "TPUReplicatedOutput"]);
    assert!(before.contains("num_replicas = 1 ") && !before.contains(":8 ="), "{before}");
    let formed = keeping(after("mlp.mlir", Stage::Clustering), &["tf_device.replicate"]);
    assert!(formed.contains("n = 2 "), "{formed}");
}

#[test]
fn a_loop_loses_the_values_that_it_only_carries() {
    let text = r#"
      func.func @main(%a: tensor<i32>, %b: tensor<f32>) -> tensor<i32> {
        %0:2 = "tf.While"(%a, %b) {cond = @cond, body = @body, is_stateless = true}
          : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
        return %0#0 : tensor<i32>
      }
      func.func private @cond(%a: tensor<i32>, %b: tensor<f32>) -> tensor<i1> {
        %0 = "tf.Less"(%a, %a) : (tensor<i32>, tensor<i32>) -> tensor<i1>
        return %0 : tensor<i1>
      }
      func.func private @body(%a: tensor<i32>, %b: tensor<f32>) -> (tensor<i32>, tensor<f32>) {
        %0 = "tf.Neg"(%a) : (tensor<i32>) -> tensor<i32>
        %1 = "tf.Sin"(%b) : (tensor<f32>) -> tensor<f32>
        return %0, %1 : tensor<i32>, tensor<f32>
      }"#;
    assert_snapshot!(keeping(parse("loop.mlir", text), &["tf.While", "tf.Sin"]));
}

#[test]
fn nested_modules_and_unknown_dialects_shrink_too() {
    let text =
        format!("module {{ module @a {{ {0} }} module @b {{ {0} }} }}", crate::text("names.mlir"));
    assert_snapshot!(keeping(parse("nested.mlir", &text), &["toy.shift"]));
}

#[test]
fn tests_grow_with_the_logarithm_of_the_size() {
    let line = |index: usize| {
        let name = if index == 1234 { "Cos" } else { "Sin" };
        format!("%{} = \"tf.{name}\"(%{index}) : (tensor<f32>) -> tensor<f32>\n", index + 1)
    };
    let body = String::from_iter((0..4000).map(line));
    let text = format!(
        "func.func @f(%0: tensor<f32>) -> tensor<f32> {{ {body} return %4000 : tensor<f32> }}"
    );
    let mut tests = 0;
    let small = reduce(parse("chain.mlir", &text), &mut |module: &Module| {
        tests += 1;
        module.to_string().contains("tf.Cos")
    });
    assert_eq!(Size::of(&small).ops, 1);
    assert!(tests < 40, "{tests} tests");
}
