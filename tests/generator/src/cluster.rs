//! TPU clusters, marked as `tf.tpu.replicate` marks them.

use crate::function::Kind::{Matrix, Other, Variable};
use crate::function::{Function, Node, Place, Value, join};
use crate::maker::{Maker, Packing};

/// Four chips in a square, with two cores each.
const TOPOLOGY: &str = r"\0A\04\02\02\01\02\10\01\18\08\22 \00\00\00\00\00\00\00\01\01\00\00\00\01\00\00\01\00\01\00\00\00\01\00\01\01\01\00\00\01\01\00\01";

/// Shardings over two cores: by rows, by columns, and a whole copy on each.
const SHARDINGS: [&str; 3] =
    [r"\08\03\1A\02\02\01\22\02\00\01", r"\08\03\1A\02\01\02\22\02\00\01", ""];

#[derive(Clone, Copy)]
struct Shape {
    replicas: usize,
    cores: usize,
    is_spmd: bool,
}

impl Maker {
    pub(crate) fn cluster(&mut self, f: &mut Function) {
        let (replicas, cores) = (self.dice.pick(&[1, 2, 2, 4]), self.dice.pick(&[1, 1, 2]));
        let shape = Shape { replicas, cores, is_spmd: cores > 1 && self.dice.percent(80) };
        let name = self.name("cluster");
        let inputs = self.cluster_inputs(f, shape);
        let outside = std::mem::replace(&mut f.pool, inputs);
        (f.place, f.marks, f.first_of_group) =
            (Place::Tpu, vec![format!(r#"_tpu_replicate = "{name}""#)], f.len());

        self.metadata(f, shape);
        for _ in 0..2 {
            if shape.is_spmd && self.dice.percent(60) {
                let (x, sharding) = (self.value(f, Matrix), self.dice.pick(&SHARDINGS));
                let attrs = format!(r#"_XlaSharding = "{sharding}", sharding = "{sharding}""#);
                self.op(f, "XlaSharding", &[x], &attrs, Matrix);
            }
            self.steps(f, self.size);
        }
        let mut outputs = Vec::new();
        for _ in 0..self.dice.between(0, 3) {
            let value = self.any_value(f);
            outputs.push(self.op(
                f,
                "Identity",
                std::slice::from_ref(&value),
                "_tpu_output_identity = true",
                value.kind,
            ));
        }

        (f.place, f.marks, f.pool) = (Place::Host, Vec::new(), outside);
        if self.dice.percent(40) {
            let attrs = format!(r#"_tpu_compilation_status = "{name}""#);
            let results = [(Other(""), "tensor<!tf_type.string>")];
            f.add(Node {
                op: "TPUCompilationResult",
                attrs: &attrs,
                results: &results,
                ..Node::default()
            });
        }
        for output in outputs {
            let results = vec![(output.kind, output.ty.as_str()); replicas];
            f.add(Node {
                op: "TPUReplicatedOutput",
                operands: std::slice::from_ref(&output),
                results: &results,
                ..Node::default()
            });
        }
        f.first_of_group = f.len();
    }

    fn metadata(&mut self, f: &mut Function, Shape { replicas, cores, is_spmd }: Shape) {
        let coordinates =
            (0..replicas * cores).flat_map(|core| [core / 2 % 2, core / 4, 0, core % 2]);
        let is_assigned = replicas * cores > 1 || self.dice.percent(70);
        let attrs = format!(
            "allow_soft_placement = {}, computation_shape = [], device_assignment = [{}], host_compute_core = [], \
             num_cores_per_replica = {cores} : i64, num_replicas = {replicas} : i64, padding_map = [], \
             step_marker_location = \"STEP_MARK_AT_ENTRY\", topology = \"{}\", \
             use_spmd_for_xla_partitioning = {is_spmd}, use_tpu = true",
            self.dice.percent(90),
            if is_assigned { join(coordinates) } else { String::new() },
            if is_assigned { TOPOLOGY } else { "" },
        );
        f.add(Node { op: "TPUReplicateMetadata", attrs: &attrs, ..Node::default() });
    }

    /// What the cluster's ops may use: values that all replicas share, and values of their own.
    fn cluster_inputs(&mut self, f: &mut Function, shape: Shape) -> Vec<Value> {
        let mut inputs = Vec::new();
        for _ in 0..self.dice.between(0, 3) {
            let first = self.any_value(f);
            if self.dice.percent(30) {
                inputs.push(first);
                continue;
            }
            let others = Vec::from_iter((1..shape.replicas).map(|_| self.value(f, first.kind)));
            let operands = [vec![first], others].concat();
            inputs.push(replicated_input(
                f,
                &operands,
                "is_mirrored_variable = false, is_packed = false",
            ));
        }
        let mut variables = self.distinct_variables(f);
        while !variables.is_empty() {
            let width = if shape.is_spmd && self.dice.percent(50) { shape.cores } else { 1 };
            let count = shape.replicas * width;
            let input = match self.dice.below(5) {
                0 => self.lone_variable(f, variables.remove(0), None, shape),
                1.. if variables.len() >= count
                    && self.dice.percent(80)
                    && variables[..count].iter().all(|copy| self.copies(copy, None).is_none()) =>
                {
                    Some(mirrored_variable(f, &Vec::from_iter(variables.drain(..count)), width))
                }
                _ => self.lone_variable(f, variables.remove(0), Some(shape.replicas), shape),
            };
            inputs.extend(input);
        }
        inputs
    }

    /// One handle for all replicas, which is packed or else shared, if the cluster can take it.
    fn lone_variable(
        &mut self,
        f: &mut Function,
        variable: Value,
        wish: Option<usize>,
        shape: Shape,
    ) -> Option<Value> {
        let attrs = "is_mirrored_variable = true, is_packed = true";
        match self.copies(&variable, wish) {
            None => Some(variable),
            Some(copies) if copies != shape.replicas => None,
            Some(_) if self.packing == Packing::Never => {
                Some(input(f, "Identity", &[variable], ""))
            }
            Some(_) => Some(replicated_input(f, &[variable], attrs)),
        }
    }

    /// How many copies `variable` packs, if any. The first cluster that takes it has its `wish`.
    fn copies(&mut self, variable: &Value, wish: Option<usize>) -> Option<usize> {
        if self.packing == Packing::Any {
            return wish;
        }
        *self.copies.entry(variable.source?).or_insert(wish)
    }
}

/// One variable for the cluster, made of `width` variables for each replica.
fn mirrored_variable(f: &mut Function, variables: &[Value], width: usize) -> Value {
    let mut partitioned = |cores: &[Value]| match cores {
        [only] => only.clone(),
        _ => input(
            f,
            "TPUPartitionedInputV2",
            cores,
            r#"_XlaSharding = "", is_packed = false, partition_dims = []"#,
        ),
    };
    let replicas = Vec::from_iter(variables.chunks(width).map(&mut partitioned));
    replicated_input(f, &replicas, "is_mirrored_variable = true, is_packed = false")
}

fn replicated_input(f: &mut Function, operands: &[Value], attrs: &str) -> Value {
    input(f, "TPUReplicatedInput", operands, &format!("index = -1 : i64, {attrs}"))
}

/// Adds an op whose result only the cluster may use.
fn input(f: &mut Function, op: &str, operands: &[Value], attrs: &str) -> Value {
    let kind = operands[0].kind;
    let results = [(kind, if kind == Variable { kind.ty() } else { &operands[0].ty })];
    f.add(Node { op, operands, attrs, results: &results, ..Node::default() });
    f.pool.pop().expect("the op has a result")
}
