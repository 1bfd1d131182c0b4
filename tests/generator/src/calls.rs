//! Steps that call new functions: calls, `If`, `Case` and `While`.

use crate::function::Kind::{self, Bool, Int, Variable};
use crate::function::{Function, Node, Place, Value, join};
use crate::maker::Maker;

/// A finished function.
struct Callee {
    symbol: String,
    is_stateful: bool,
}

type Fill<'a> = &'a dyn Fn(&mut Maker, &mut Function, &[Value]) -> Vec<Value>;

impl Maker {
    pub(crate) fn call_or_control_flow(&mut self, f: &mut Function) {
        match self.dice.below(10) {
            0..3 => self.call(f, f.place, ""),
            3..6 => self.branch(f, "If"),
            6 => self.branch(f, "Case"),
            _ => self.repeat(f, false),
        }
    }

    /// A call that XLA must compile.
    pub(crate) fn compiled_call(&mut self, f: &mut Function) {
        self.call(f, Place::Compiled, ", _XlaMustCompile = true");
    }

    /// A loop on the host with a cluster in it.
    pub(crate) fn host_loop(&mut self, f: &mut Function) {
        self.repeat(f, true);
    }

    fn call(&mut self, f: &mut Function, place: Place, mark: &str) {
        let (inputs, kinds) = (self.inputs(f), self.result_kinds());
        let callee = self.function(f, place, &inputs, &|m, g, _| m.steps_and_results(g, &kinds));
        let op = if callee.is_stateful { "StatefulPartitionedCall" } else { "PartitionedCall" };
        let attrs = format!(
            r#"config = "", config_proto = "", executor_type = "", f = {}{mark}"#,
            callee.symbol
        );
        for _ in 0..self.dice.pick(&[1, 1, 1, 2]) {
            let node = Node {
                op,
                operands: &inputs,
                attrs: &attrs,
                is_stateful: callee.is_stateful,
                ..Node::default()
            };
            self.node(f, node, &kinds);
        }
    }

    fn branch(&mut self, f: &mut Function, op: &str) {
        let selector = self.value(f, if op == "If" { Bool } else { Int });
        let (inputs, kinds) = (self.inputs(f), self.result_kinds());
        let count = if op == "If" { 2 } else { self.dice.between(1, 3) };
        let fill: Fill<'_> = &|m, g, _| m.steps_and_results(g, &kinds);
        let callees = Vec::from_iter((0..count).map(|_| self.function(f, f.place, &inputs, fill)));
        let is_stateful = callees.iter().any(|callee| callee.is_stateful);
        let targets = match op {
            "If" => {
                format!("then_branch = {}, else_branch = {}", callees[0].symbol, callees[1].symbol)
            }
            _ => format!("branches = [{}]", join(callees.iter().map(|callee| &callee.symbol))),
        };
        let attrs = format!("{targets}, is_stateless = {}", !is_stateful);
        let operands = [vec![selector], inputs].concat();
        self.node(
            f,
            Node { op, operands: &operands, attrs: &attrs, is_stateful, ..Node::default() },
            &kinds,
        );
    }

    fn repeat(&mut self, f: &mut Function, holds_cluster: bool) {
        let inputs = [vec![self.literal(f, "0", Int)], self.inputs(f)].concat();
        let cond = self.function(f, f.place, &inputs, &|m, g, args| {
            if let Some(variable) =
                args.last().filter(|arg| arg.kind == Variable && m.dice.percent(30))
            {
                m.effect(g, "ReadVariableOp", std::slice::from_ref(variable), "", &[Kind::Matrix]);
            }
            let end = m.literal(g, "3", Int);
            vec![m.op(g, "Less", &[args[0].clone(), end], "", Bool)]
        });
        let body = self.function(f, f.place, &inputs, &|m, g, args| {
            m.steps(g, m.size / 2 + 1);
            if holds_cluster {
                m.cluster(g);
            }
            let one = m.literal(g, "1", Int);
            let mut results = vec![m.op(g, "AddV2", &[args[0].clone(), one], "", Int)];
            for arg in &args[1..] {
                let is_kept = arg.kind == Variable || m.dice.percent(25);
                results.push(if is_kept { arg.clone() } else { m.value(g, arg.kind) });
            }
            results
        });
        let is_stateful = cond.is_stateful || body.is_stateful;
        let attrs = format!(
            "body = {}, cond = {}, is_stateless = {}, parallel_iterations = 10 : i64{}",
            body.symbol,
            cond.symbol,
            !is_stateful,
            self.dice.pick(&["", ", shape_invariant"])
        );
        let results = Vec::from_iter(inputs.iter().map(|input| (input.kind, input.kind.ty())));
        f.add(Node {
            op: "While",
            operands: &inputs,
            attrs: &attrs,
            results: &results,
            is_stateful,
            after: None,
        });
        // What comes out of the loop is the same variable as went in.
        let first = f.pool.len() - inputs.len();
        for (result, input) in f.pool[first..].iter_mut().zip(&inputs) {
            result.roots.clone_from(&input.roots);
            result.source = input.source;
        }
    }

    /// A few values, and a few variables of which no two are the same.
    fn inputs(&mut self, f: &mut Function) -> Vec<Value> {
        let mut inputs = Vec::from_iter((0..self.dice.between(0, 3)).map(|_| self.any_value(f)));
        for variable in self.distinct_variables(f) {
            if self.dice.percent(60) {
                inputs.push(variable);
            }
        }
        inputs
    }

    /// One value from the pool for each variable.
    pub(crate) fn distinct_variables(&mut self, f: &Function) -> Vec<Value> {
        let mut chosen: Vec<Value> = Vec::new();
        for variable in f.values(Variable) {
            match chosen.iter_mut().find(|other| other.roots == variable.roots) {
                Some(other) if self.dice.percent(30) => *other = variable,
                Some(_) => {}
                None => chosen.push(variable),
            }
        }
        chosen
    }

    fn result_kinds(&mut self) -> Vec<Kind> {
        let kinds = [Kind::Matrix, Kind::Matrix, Kind::Float, Int, Bool];
        (0..self.dice.between(0, 2)).map(|_| self.dice.pick(&kinds)).collect()
    }

    fn steps_and_results(&mut self, f: &mut Function, kinds: &[Kind]) -> Vec<Value> {
        self.steps(f, self.size / f.depth + 1);
        kinds.iter().map(|&kind| self.value(f, kind)).collect()
    }

    /// Makes a function that takes `inputs`, and returns what `fill` does.
    fn function(
        &mut self,
        caller: &Function,
        place: Place,
        inputs: &[Value],
        fill: Fill<'_>,
    ) -> Callee {
        let mut f = Function::new(self.name("f"), place, caller.depth + 1);
        let is_unranked = self.dice.percent(self.unranked / 2);
        let ty = |kind: Kind| if is_unranked { kind.unranked_ty() } else { kind.ty() };
        let args = Vec::from_iter(
            inputs.iter().map(|input| f.add_arg(input.kind, ty(input.kind).into(), input.source)),
        );
        let results = fill(self, &mut f, &args);
        self.functions.push(f.text(&results));
        Callee { symbol: format!("@{}", f.name), is_stateful: f.is_stateful() }
    }
}
