use crate::{graph, imported, inferring};

fn model() -> String {
    let nodes = graph(
        "x Placeholder | dtype=f32
         scale VariableV2 | dtype=f32 | shape=shape {}
         scaled Mul x scale | T=f32
         negated Neg x | T=f32
         init NoOp",
    );
    let signature = |name: &str, output: &str| {
        format!(
            r#"signature_def {{ key: "{name}" value {{
                inputs {{ key: "x" value {{ name: "x:0" }} }}
                outputs {{ key: "y" value {{ name: "{output}" }} }} }} }}"#
        )
    };
    let signatures =
        [("scale", "scaled:0"), ("negate", "negated:0"), ("__saved_model_init_op", "init")];
    let signatures = signatures.map(|(name, output)| signature(name, output)).concat();
    let meta = |tag| {
        format!(
            r#"meta_graphs {{ meta_info_def {{ tags: "{tag}" }} graph_def {{ {nodes} }} {signatures} }}"#
        )
    };
    meta("serve") + &meta("train")
}

#[test]
fn choices_are_listed() {
    let mut options = inferring();
    let advice =
        |options: &_| imported(model(), options).err().unwrap().advice().unwrap().to_owned();
    assert_eq!(advice(&options), "choose one:\n--tags serve\n--tags train");
    options.tags = vec!["serve".into()];
    let module = imported(model(), &options).unwrap();
    assert!(module.lookup("negate").is_some() && module.lookup("scale").is_some());
    options.signature = Some("other".into());
    assert_eq!(advice(&options), "choose one:\n--signature negate\n--signature scale");
}

#[test]
fn a_signature_is_exported_and_its_variables_are_resources() {
    let mut options = inferring();
    (options.tags, options.signature) = (vec!["serve".into()], Some("scale".into()));
    insta::assert_snapshot!(imported(model(), &options).unwrap());
}
