//! A dialect of one's own, beside TensorFlow's, in a model that the facade compiles.

use atoll::{CompileOptions, Model, OpenOptions, PassOptions};
use library_user::kit;

const MODEL: &str = r#"module attributes {tf.versions = {producer = 1 : i32}} {
  func.func private @triple(%x: tensor<*xi32>) -> tensor<*xi32> {
    %y = kit.scale %x by #kit.factor<3> : tensor<*xi32> to tensor<*xi32>
    return %y : tensor<*xi32>
  }
  func.func @main(%x: tensor<2xi32>) -> tensor<*xi32> {
    %y = "kit.call"(%x) {callee = @triple} : (tensor<2xi32>) -> tensor<*xi32>
    %z = "tf.Abs"(%y) : (tensor<*xi32>) -> tensor<*xi32>
    return %z : tensor<*xi32>
  }
}"#;

fn open(text: &str) -> Model {
    let mut options = OpenOptions::default();
    options.registry = options.registry.with(&[&kit::DIALECT]);
    Model::from_bytes("kit.mlir", text, &options).unwrap()
}

#[test]
fn a_dialect_is_unknown_until_it_is_registered() {
    let refusal = Model::from_bytes("kit.mlir", MODEL, &OpenOptions::default()).err().unwrap();
    assert!(refusal.to_string().contains("`kit.scale`"), "{refusal}");
}

#[test]
fn chosen_passes_work_across_the_dialects() {
    let passes = atoll::Catalog::new().parse("tf-shape-inference,inline").unwrap();
    let model = open(MODEL).transform(&passes, &PassOptions::default()).unwrap();
    assert_eq!(
        model.into_module().unwrap().to_string(),
        r#"module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main(%arg0: tensor<2xi32>) -> tensor<2xi32> {
    %0 = kit.scale %arg0 by #kit.factor<3> : tensor<2xi32> to tensor<2xi32>
    %1 = "tf.Abs"(%0) : (tensor<2xi32>) -> tensor<2xi32>
    return %1 : tensor<2xi32>
  }
}
"#
    );
}

#[test]
fn the_bridge_takes_its_ops_once_they_fold_away() {
    let compile = |text: &str| open(text).compile(&CompileOptions::default());
    let compiled = compile(&MODEL.replace("factor<3>", "factor<1>")).unwrap();
    let text = compiled.into_module().unwrap().to_string();
    assert!(
        text.contains(r#""tf.Abs"(%arg0) : (tensor<2xi32>)"#) && !text.contains("kit."),
        "{text}"
    );
    let refusal = compile(MODEL).err().unwrap().to_string();
    assert!(refusal.contains("`kit.scale` cannot remain"), "{refusal}");
}
