//! Compares `--tfl-pick-subgraphs` with trying every choice, on small random graphs.

use atoll_ir_core::ops::func::Call;
use atoll_ir_core::parse_module;
use atoll_passes::{Catalog, Runner};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

const HARDWARE: &str = r#"hardware='[
  {"name": "A", "arithmetic_cost": 1, "conversion_cost": 3},
  {"name": "B", "arithmetic_cost": 1, "conversion_cost": 1, "transfer_cost": 5, "transfer_cost_per_byte": 2}]'"#;
/// A device and an inference type.
const TARGETS: [(&str, &str); 4] =
    [("A", "FLOAT"), ("A", "QUANTIZED_INT8"), ("B", "FLOAT"), ("B", "QUANTIZED_INT8")];

struct Node {
    /// The number of `i8` elements in its result.
    size: u32,
    inputs: Vec<usize>,
    /// An index in `TARGETS`, and the cost there.
    options: Vec<(usize, u32)>,
}

#[test]
fn the_picker_finds_the_least_cost() {
    let mut random = ChaCha8Rng::seed_from_u64(17);
    for _ in 0..120 {
        let nodes = generate(&mut |bound| random.next_u32() % bound);
        let choices: usize = nodes.iter().map(|node| node.options.len()).product();
        let least = (0..choices).map(|number| cost(&nodes, &nth_choice(&nodes, number))).min();
        assert_eq!(Some(cost(&nodes, &pick(&nodes))), least, "{}", text(&nodes));
    }
}

/// From chains to graphs in which every node reads all before it.
fn generate(below: &mut dyn FnMut(u32) -> u32) -> Vec<Node> {
    let (count, density) = (2 + below(6) as usize, 2 + below(9));
    let node = |index| {
        let inputs = (0..index).filter(|_| below(10) < density).collect();
        let first = below(4) as usize;
        let options =
            (0..=below(3) as usize).map(|next| ((first + next) % 4, below(100))).collect();
        Node { size: 1 + below(12), inputs, options }
    };
    (0..count).map(node).collect()
}

fn nth_choice(nodes: &[Node], mut number: usize) -> Vec<usize> {
    let digit = |node: &Node| {
        let digit = number % node.options.len();
        number /= node.options.len();
        digit
    };
    nodes.iter().map(digit).collect()
}

fn cost(nodes: &[Node], choices: &[usize]) -> u32 {
    let target = |index: usize| TARGETS[nodes[index].options[choices[index]].0];
    let mut total = 0;
    for (index, node) in nodes.iter().enumerate() {
        total += node.options[choices[index]].1;
        for &input in &node.inputs {
            let (from, to, size) = (target(input), target(index), nodes[input].size);
            if from.0 != to.0 {
                total += 5 + 2 * size;
            }
            if from.1 != to.1 {
                total += if [from, to].contains(&("A", "FLOAT")) { 3 * size } else { size };
            }
        }
    }
    total
}

fn text(nodes: &[Node]) -> String {
    let ty = |index: usize| format!("tensor<{}x!quant.uniform<i8:f32, 0.5>>", nodes[index].size);
    let (mut main, mut functions) = (String::new(), String::new());
    for (index, node) in nodes.iter().enumerate() {
        let args = Vec::from_iter(node.inputs.iter().map(|input| format!("%{input}"))).join(", ");
        let inputs = Vec::from_iter(node.inputs.iter().map(|&input| ty(input))).join(", ");
        let (interface, signature) =
            (format!("tac.interface_name = \"f{index}\""), format!("({inputs}) -> {}", ty(index)));
        main += &format!("%{index} = call @f{index}_0({args}) {{{interface}}} : {signature}\n");
        for (option, &(target, cost)) in node.options.iter().enumerate() {
            let (device, numbers) = TARGETS[target];
            functions += &format!(
                "func.func private @f{index}_{option}{signature} attributes {{{interface}, \
                 tac.device = {device:?}, tac.inference_type = {numbers:?}, tac.cost = {cost}.0 : f32}}\n"
            );
        }
    }
    format!("func.func @main() {{\n{main}return\n}}\n{functions}")
}

fn pick(nodes: &[Node]) -> Vec<usize> {
    let mut module =
        parse_module(text(nodes).as_bytes(), "in.mlir", &atoll_passes::registry()).unwrap();
    let pipeline = Catalog::new().lookup("tfl-pick-subgraphs", HARDWARE).unwrap();
    Runner::new().verify_each(true).run(&pipeline, &mut module).unwrap();
    let ir = &module[module.lookup("main").unwrap()];
    ir.snapshot::<Call>()
        .into_iter()
        .map(|call| usize::from(call.callee(ir).last().unwrap() - b'0'))
        .collect()
}
