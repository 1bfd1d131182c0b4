//! Single steps: arithmetic, accesses to variables, and ops that only the host can run.

use crate::function::Kind::{self, Bool, Float, Int, Matrix, Other, Variable};
use crate::function::{Function, Node, Place, Value, join};
use crate::maker::Maker;

const STRING: Kind = Other("tensor<!tf_type.string>");

impl Maker {
    /// Adds up to `most` steps.
    pub(crate) fn steps(&mut self, f: &mut Function, most: usize) {
        for _ in 0..self.dice.between(0, most) {
            match self.dice.below(100) {
                0..50 => self.marked_at_times(f, Self::arithmetic),
                50..75 => self.access(f),
                75..85 if f.place != Place::Compiled => self.marked_at_times(f, Self::host_op),
                _ if f.depth < 3 => self.call_or_control_flow(f),
                _ => self.arithmetic(f),
            }
        }
    }

    /// Runs `step`, on a TPU now and then for outside compilation.
    fn marked_at_times(&mut self, f: &mut Function, step: fn(&mut Self, &mut Function)) {
        let is_marked = f.place == Place::Tpu && self.dice.percent(15);
        if is_marked {
            f.marks.push(format!(r#"_xla_outside_compilation = "{}""#, self.dice.below(2)));
        }
        step(self, f);
        f.marks.truncate(f.marks.len() - usize::from(is_marked));
    }

    fn arithmetic(&mut self, f: &mut Function) {
        const UNARY: [&str; 8] =
            ["Abs", "Neg", "Relu", "Tanh", "Square", "Sqrt", "StopGradient", "ZerosLike"];
        const BINARY: [&str; 6] = ["AddV2", "Add", "Mul", "Sub", "Maximum", "RealDiv"];
        let kind = self.dice.pick(&[Matrix, Matrix, Matrix, Float, Int]);
        let (x, y) = (self.value(f, kind), self.value(f, kind));
        let (unary, binary) =
            if kind == Int { (&UNARY[..3], &BINARY[..5]) } else { (&UNARY[..], &BINARY[..]) };
        let (unary, binary) = (self.dice.pick(unary), self.dice.pick(binary));
        match (self.dice.below(16), kind) {
            (0..3, _) => self.op(f, unary, &[x], "", kind),
            (3, _) => self.op(f, "Identity", &[x], "", kind),
            (4, _) => self.op(f, "AddN", &[x.clone(), y, x], "", kind),
            (5, _) => self.ops(f, "IdentityN", &[x, y], "", &[kind, kind]).remove(0),
            (6, _) => {
                let flag = self.value(f, Bool);
                self.op(f, "SelectV2", &[flag, x, y], "", kind)
            }
            (7..11, Matrix) => self.matrix_op(f, x, y),
            (7 | 8, _) => {
                let less = self.op(f, "Less", &[x, y], "", Bool);
                if self.dice.percent(30) {
                    self.op(f, "LogicalNot", &[less], "", Bool)
                } else {
                    less
                }
            }
            (9, _) => {
                self.op(f, "Cast", &[x], "Truncate = false", if kind == Int { Float } else { Int })
            }
            _ => self.op(f, binary, &[x, y], "", kind),
        };
    }

    fn matrix_op(&mut self, f: &mut Function, x: Value, y: Value) -> Value {
        const PAIR: Kind = Other("tensor<2xi32>");
        match self.dice.below(7) {
            0 => self.op(f, "MatMul", &[x, y], "transpose_a = false, transpose_b = true", Matrix),
            1 => {
                let order = self.dice.pick(&["[0, 1]", "[1, 0]"]);
                let order = self.literal(f, order, PAIR);
                self.op(f, "Transpose", &[x, order], "", Matrix)
            }
            2 => {
                let axes = self.literal(f, "[0, 1]", PAIR);
                self.op(f, "Sum", &[x, axes], "keep_dims = false", Float)
            }
            3 => {
                let shape = self.op(f, "Shape", &[y], "", PAIR);
                self.op(f, "Reshape", &[x, shape], "", Matrix)
            }
            4 => {
                let (shape, filler) = (self.op(f, "Shape", &[x], "", PAIR), self.value(f, Float));
                self.op(f, "Fill", &[shape, filler], "", Matrix)
            }
            5 => {
                let axis = self.literal(f, "0", Int);
                let halves =
                    self.ops(f, "Split", &[axis.clone(), x], "", &[Other("tensor<2x4xf32>"); 2]);
                self.op(f, "ConcatV2", &[halves[1].clone(), halves[0].clone(), axis], "", Matrix)
            }
            _ => {
                let shape = self.literal(f, "4", PAIR);
                self.effect(
                    f,
                    "RandomUniform",
                    &[shape],
                    "seed = 0 : i64, seed2 = 0 : i64",
                    &[Matrix],
                )
                .remove(0)
            }
        }
    }

    fn access(&mut self, f: &mut Function) {
        if f.place == Place::Host && f.depth == 0 && self.dice.percent(10) {
            let attrs = format!(r#"container = "", shared_name = "{}""#, self.name("variable"));
            let results = [(Variable, "tensor<!tf_type.resource<tensor<4x4xf32>>>")];
            f.add(Node { op: "VarHandleOp", attrs: &attrs, results: &results, ..Node::default() });
        }
        let variables = f.values(Variable);
        if variables.is_empty() {
            return self.arithmetic(f);
        }
        let variable = self.dice.pick(&variables);
        let writes =
            ["AssignVariableOp", "AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"];
        match self.dice.below(10) {
            0..5 => self.effect(f, "ReadVariableOp", &[variable], "", &[Matrix]),
            5..9 => {
                let (op, value) = (self.dice.pick(&writes), self.value(f, Matrix));
                self.effect(f, op, &[variable, value], "", &[])
            }
            _ => {
                let operands = [variable, self.value(f, Float), self.value(f, Matrix)];
                self.effect(f, "ResourceApplyGradientDescent", &operands, "use_locking = true", &[])
            }
        };
    }

    fn host_op(&mut self, f: &mut Function) {
        let x = self.any_value(f);
        let attrs = r#"placeholder = "{}", strtemplate = "x = {}", summarize = 3 : i64"#;
        let text = self.op(f, "StringFormat", &[x], attrs, STRING);
        if self.dice.percent(60) {
            self.effect(f, "PrintV2", &[text], r#"end = "\0A", output_stream = "stderr""#, &[]);
        } else {
            self.op(f, "StringLength", &[text], r#"unit = "BYTE""#, Int);
        }
    }

    /// A value of any kind that a function can return.
    pub(crate) fn any_value(&mut self, f: &mut Function) -> Value {
        let kind = self.dice.pick(&[Matrix, Matrix, Matrix, Float, Int, Bool]);
        self.value(f, kind)
    }

    /// A value from the pool, most often a recent one, or else a new constant.
    pub(crate) fn value(&mut self, f: &mut Function, kind: Kind) -> Value {
        let values = f.values(kind);
        if !values.is_empty() && self.dice.percent(88) {
            let index = self.dice.below(values.len()).max(self.dice.below(values.len()));
            return values[index].clone();
        }
        let row =
            |first: usize| format!("[{}]", join((first..first + 4).map(|i| format!("{i}.5"))));
        let text = match kind {
            Bool => self.dice.pick(&["true", "false"]).to_owned(),
            Int => self.dice.pick(&["0", "1", "2", "-3"]).to_owned(),
            Matrix if self.dice.percent(25) => format!("[{}]", join([0, 4, 8, 12].map(row))),
            _ => self.dice.pick(&["0.0", "1.0", "2.0", "-0.5"]).to_owned(),
        };
        self.literal(f, &text, kind)
    }

    pub(crate) fn literal(&mut self, f: &mut Function, text: &str, kind: Kind) -> Value {
        let attrs = format!("value = dense<{text}> : {}", kind.ty());
        f.add(Node { op: "Const", attrs: &attrs, results: &[(kind, kind.ty())], ..Node::default() })
            .remove(0)
    }

    /// Adds an op with one result and no effects.
    pub(crate) fn op(
        &mut self,
        f: &mut Function,
        op: &str,
        operands: &[Value],
        attrs: &str,
        kind: Kind,
    ) -> Value {
        self.ops(f, op, operands, attrs, &[kind]).remove(0)
    }

    pub(crate) fn ops(
        &mut self,
        f: &mut Function,
        op: &str,
        operands: &[Value],
        attrs: &str,
        kinds: &[Kind],
    ) -> Vec<Value> {
        self.node(f, Node { op, operands, attrs, ..Node::default() }, kinds)
    }

    pub(crate) fn effect(
        &mut self,
        f: &mut Function,
        op: &str,
        operands: &[Value],
        attrs: &str,
        kinds: &[Kind],
    ) -> Vec<Value> {
        self.node(f, Node { op, operands, attrs, is_stateful: true, ..Node::default() }, kinds)
    }

    /// Adds `node` with results of `kinds`, and now and then a needless control edge.
    pub(crate) fn node(&mut self, f: &mut Function, node: Node<'_>, kinds: &[Kind]) -> Vec<Value> {
        let is_unranked = self.dice.percent(self.unranked);
        let typed = |&kind: &Kind| (kind, if is_unranked { kind.unranked_ty() } else { kind.ty() });
        let results = Vec::from_iter(kinds.iter().map(typed));
        let earlier = f.len() - f.first_of_group;
        let after = (earlier > 0 && self.dice.percent(8))
            .then(|| f.first_of_group + self.dice.below(earlier));
        f.add(Node { results: &results, after, ..node })
    }
}

impl Function {
    pub(crate) fn values(&self, kind: Kind) -> Vec<Value> {
        self.pool.iter().filter(|value| value.kind == kind).cloned().collect()
    }
}
