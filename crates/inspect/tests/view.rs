use crate::{load, parse, text};
use atoll_inspect::view::{Page, dot, svg};
use atoll_passes::Runner;
use atoll_passes::pipelines::{Stage, bridge};
use insta::assert_snapshot;

#[test]
fn a_graph_has_its_cluster_and_dashed_control_edges() {
    assert_snapshot!(dot(&load("linear.mlir")));
}

#[test]
fn regions_are_boxes_and_edges_pass_through_them() {
    let mut module = load("host.mlir");
    Runner::new().run(&bridge(&module, Stage::Clustering), &mut module).unwrap();
    assert_snapshot!(dot(&module));
}

#[test]
fn names_stay_text_in_every_format() {
    let module = load("names.mlir");
    assert_snapshot!(dot(&module));
    let picture = svg(&module);
    assert!(
        picture.contains("&lt;script&gt;window.ran")
            && !picture.contains("<script")
            && !picture.contains("<b>")
    );
    let page = Page::new("</script><b>.mlir", text("names.mlir").as_bytes(), &module).to_html();
    assert!(!page.contains("<b>") && !page.contains("window.ran"));
}

#[test]
fn a_picture_has_the_ops_of_a_small_module_and_folds_a_large_one() {
    let small = svg(&load("linear.mlir"));
    assert!(small.contains(">ResourceApplyGradientDescent<") && small.contains("stroke-dasharray"));
    let line = |index: usize| {
        format!("%{} = \"tf.Sin\"(%{index}) : (tensor<f32>) -> tensor<f32>\n", index + 1)
    };
    let text = format!(
        "func.func @f(%0: tensor<f32>) {{ {} return }}",
        String::from_iter((0..3000).map(line))
    );
    let large = svg(&parse("chain.mlir", &text));
    assert!(large.contains(">part 1–188<") && large.matches("<rect").count() < 40, "{large}");
}

#[test]
fn an_empty_module_and_a_declaration_are_drawn() {
    assert!(svg(&parse("empty.mlir", "module {}")).ends_with("</svg>\n"));
    assert!(svg(&parse("bare.mlir", "func.func private @f(i32)")).contains(">@f<"));
}

#[test]
fn a_picture_folds_what_is_nested_deeply() {
    let (open, close) =
        (r#""tf_device.launch"() ({"#, r#"tf_device.return }) {device = "/CPU:0"} : () -> ()"#);
    let text = format!("func.func @f() {{ {} {} return }}", open.repeat(60), close.repeat(60));
    assert_eq!(svg(&parse("deep.mlir", &text)).matches(">launch").count(), 12);
}

#[test]
fn a_page_leaves_out_the_bulk_of_a_long_string() {
    let page = |length: u64| {
        let noise = (0..length).map(|n| format!("{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let text =
            format!("func.func private @f() attributes {{t.a = \"{}\"}}", String::from_iter(noise));
        Page::new("long.mlir", b"", &parse("long.mlir", &text)).to_html()
    };
    assert!(page(10_000) == page(30_000));
}

#[test]
fn a_picture_draws_long_edges_that_it_does_not_route() {
    let line = |index: usize| {
        let ty = "(tensor<f32>, tensor<f32>) -> tensor<f32>";
        format!("%{} = \"tf.Mul\"(%{index}, %x) : {ty}\n", index + 1)
    };
    let body = String::from_iter((0..60).map(line));
    let text = format!("func.func @f(%0: tensor<f32>, %x: tensor<f32>) {{ {body} return }}");
    let picture = svg(&parse("ladder.mlir", &text));
    let edges = Vec::from_iter(picture.lines().filter(|line| line.contains("marker-end")));
    assert_eq!(edges.len(), 120);
    assert!(edges.iter().any(|edge| !edge.contains('Q')), "{picture}");
}
