//! The update rules of the optimizers, on resources and on references, dense and by rows.
//!
//! They are written apart from the pass that spells them out, since they are what it is checked against.

use crate::array::Array;
use crate::call::{Builtin, Call, Outputs};
use crate::term::{Formula, Term};
use crate::value::Value;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::Type;
use atoll_kernels::{Binary, Error, Result, Tensor, Unary, index};

/// Gives the new value of each variable, in the order of the operands.
type Rule = for<'f> fn(&Operands<'f>) -> Vec<Term<'f>>;

/// About how many tensors a rule makes.
const TERMS: u64 = 8;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    rule(kind).map(|_| apply as Builtin)
}

fn rule(kind: &str) -> Option<Rule> {
    let kind = kind.strip_prefix("Resource").unwrap_or(kind);
    Some(match kind.strip_prefix("Sparse").unwrap_or(kind).strip_prefix("Apply")? {
        "GradientDescent" => |o| vec![o.get("var") - o.get("alpha") * o.get("delta")],
        "ProximalGradientDescent" => |o| {
            let grad = o.find("delta").unwrap_or_else(|| o.get("grad"));
            vec![proximal(o, o.get("alpha"), grad)]
        },
        "Momentum" => momentum,
        "KerasMomentum" => keras_momentum,
        "Adam" => adam,
        "AdamWithAmsgrad" => amsgrad,
        "AdaMax" => adamax,
        "Adadelta" => adadelta,
        "Adagrad" | "AdagradV2" => adagrad,
        "AdagradDA" => dual_averaging,
        "ProximalAdagrad" => proximal_adagrad,
        "RMSProp" | "CenteredRMSProp" => rms_prop,
        "Ftrl" | "FtrlV2" => ftrl,
        "AddSign" | "PowerSign" => sign_rule,
        _ => return None,
    })
}

/// The operands of an op by the names that TensorFlow's registry gives them.
struct Operands<'f> {
    terms: Vec<(&'static str, Term<'f>)>,
    is_nesterov: bool,
    updates_slots: bool,
    scales_linear: bool,
}

impl<'f> Operands<'f> {
    fn find(&self, name: &str) -> Option<Term<'f>> {
        self.terms.iter().find(|(own, _)| *own == name).map(|&(_, term)| term)
    }

    fn get(&self, name: &str) -> Term<'f> {
        self.find(name).expect("a rule names only the operands of its op")
    }

    fn all<const N: usize>(&self, names: [&str; N]) -> [Term<'f>; N] {
        names.map(|name| self.get(name))
    }
}

fn apply(call: &mut Call<'_>) -> Outputs {
    let signature = Signature::find(call.kind()).ok_or_else(|| Error::new("has no kernel"))?;
    let names = Vec::from_iter(signature.inputs().map(|input| input.name()));
    let position = |wanted: &[&str]| names.iter().position(|name| wanted.contains(name));
    let grad = call.array(position(&["grad", "delta"]).expect("an optimizer has a gradient"))?;
    let rows = position(&["indices"]).map(|index| call.array(index)).transpose()?;
    let hint = if rows.is_some() { Type::unranked(grad.ty().element()) } else { grad.ty() };

    let (mut arrays, mut variables) = (Vec::new(), 0);
    for index in 0..names.len() {
        let is_variable = !matches!(call.input(index)?, Value::Array(_));
        variables += usize::from(is_variable);
        let value = if is_variable { call.read(index, Some(hint))? } else { call.take(index)? };
        arrays.push(value.array()?.clone());
    }
    call.state.trace.work += TERMS * grad.len() as u64;
    match rows {
        None => {
            let updated = evaluate(call, &names, &arrays)?;
            arrays.splice(..variables, updated);
        }
        Some(rows) => update_rows(call, &names, &mut arrays, variables, &rows)?,
    }
    for (index, array) in arrays.into_iter().take(variables).enumerate() {
        call.write(index, array)?;
    }
    Ok(call.inputs[..call.result_count().min(1)].to_vec())
}

/// Updates the first `variables` of `arrays`. A row that is named twice is updated twice, in turn.
fn update_rows(
    call: &Call<'_>,
    names: &[&'static str],
    arrays: &mut [Array],
    variables: usize,
    rows: &Array,
) -> Result<()> {
    let rows = rows.to_tensor()?.to_ints()?;
    let mut rounds: Vec<Vec<i64>> = Vec::new();
    let mut seen = atoll_ir_core::collections::HashMap::<i64, usize>::new();
    for (position, &row) in rows.iter().enumerate() {
        let round = seen.entry(row).or_default();
        rounds.resize(rounds.len().max(*round + 1), Vec::new());
        rounds[*round].push(position as i64);
        *round += 1;
    }
    for positions in rounds {
        let chosen = positions.iter().map(|&position| rows[position as usize]).collect();
        let [chosen, positions] = [chosen, positions].map(|it| Array::Exact(Tensor::vector(it)));
        let mut parts = arrays.to_vec();
        for (index, part) in parts.iter_mut().enumerate() {
            if index < variables {
                *part = part.gather(&chosen, 0, 0)?;
            } else if names[index] == "grad" {
                *part = part.gather(&positions, 0, 0)?;
            }
        }
        for (array, new) in arrays.iter_mut().zip(evaluate(call, names, &parts)?) {
            *array = match (&*array, &new) {
                (Array::Exact(old), Array::Exact(new)) => {
                    index::scatter(old, chosen.numbers(), new, None)?.into()
                }
                _ => array.scatter_sample(&chosen, &new, None)?,
            };
        }
    }
    Ok(())
}

fn evaluate(call: &Call<'_>, names: &[&'static str], arrays: &[Array]) -> Result<Vec<Array>> {
    let dtype = arrays[0].dtype();
    let formula = Formula::new(dtype);
    let term = |(&name, array): (&&'static str, &Array)| match name {
        "global_step" => (name, formula.term(array.numbers().cast(dtype).map(Array::Exact))),
        _ => (name, formula.term(Ok(array.clone()))),
    };
    let operands = Operands {
        terms: names.iter().zip(arrays).map(term).collect(),
        is_nesterov: call.flag("use_nesterov"),
        updates_slots: call.flag("update_slots"),
        scales_linear: call.flag("multiply_linear_by_lr"),
    };
    let rule = rule(call.kind()).expect("only optimizers get this kernel");
    rule(&operands).into_iter().map(Term::value).collect()
}

/// The moving average that keeps the share `decay` of `old`.
fn average<'f>(decay: Term<'f>, old: Term<'f>, new: Term<'f>) -> Term<'f> {
    decay * old + (decay.number(1.0) - decay) * new
}

/// `x`, moved towards zero by `amount`, but not past it.
fn shrink<'f>(x: Term<'f>, amount: Term<'f>) -> Term<'f> {
    x.map(Unary::Sign) * (x.map(Unary::Abs) - amount).max(x.number(0.0))
}

fn proximal<'f>(o: &Operands<'f>, rate: Term<'f>, grad: Term<'f>) -> Term<'f> {
    let [var, l1, l2] = o.all(["var", "l1", "l2"]);
    let moved = var - grad * rate;
    l1.if_positive(shrink(moved, rate * l1), moved) / (var.number(1.0) + rate * l2)
}

fn momentum<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, accum, lr, grad, momentum] = o.all(["var", "accum", "lr", "grad", "momentum"]);
    let accum = accum * momentum + grad;
    let step = if o.is_nesterov { grad * lr + accum * (momentum * lr) } else { accum * lr };
    vec![var - step, accum]
}

fn keras_momentum<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, accum, lr, grad, momentum] = o.all(["var", "accum", "lr", "grad", "momentum"]);
    let accum = accum * momentum - grad * lr;
    vec![var + if o.is_nesterov { accum * momentum - grad * lr } else { accum }, accum]
}

/// Adam's two moments, and its learning rate with their bias taken out.
fn moments<'f>(o: &Operands<'f>) -> [Term<'f>; 3] {
    let [m, v, lr, grad] = o.all(["m", "v", "lr", "grad"]);
    let one = m.number(1.0);
    let correction = (one - o.get("beta2_power")).sqrt() / (one - o.get("beta1_power"));
    [average(o.get("beta1"), m, grad), average(o.get("beta2"), v, grad * grad), lr * correction]
}

fn adam<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [m, v, rate] = moments(o);
    let direction = if o.is_nesterov { average(o.get("beta1"), m, o.get("grad")) } else { m };
    vec![o.get("var") - rate * direction / (v.sqrt() + o.get("epsilon")), m, v]
}

fn amsgrad<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [m, v, rate] = moments(o);
    let peak = o.get("vhat").max(v);
    vec![o.get("var") - rate * m / (peak.sqrt() + o.get("epsilon")), m, v, peak]
}

fn adamax<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, lr, grad, epsilon] = o.all(["var", "lr", "grad", "epsilon"]);
    let m = average(o.get("beta1"), o.get("m"), grad);
    let v = (o.get("beta2") * o.get("v")).max(grad.map(Unary::Abs));
    vec![var - lr / (var.number(1.0) - o.get("beta1_power")) * (m / (v + epsilon)), m, v]
}

fn adadelta<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, steps, rho, epsilon, grad] = o.all(["var", "accum_update", "rho", "epsilon", "grad"]);
    let accum = average(rho, o.get("accum"), grad * grad);
    let step = (steps + epsilon).sqrt() / (accum + epsilon).sqrt() * grad;
    vec![var - step * o.get("lr"), accum, average(rho, steps, step * step)]
}

fn adagrad<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, accum, lr, grad] = o.all(["var", "accum", "lr", "grad"]);
    let accum = if o.updates_slots { accum + grad * grad } else { accum };
    let epsilon = o.find("epsilon").unwrap_or_else(|| var.number(0.0));
    vec![var - lr * grad / (accum.sqrt() + epsilon), accum]
}

fn dual_averaging<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [grad, lr, l1, l2, step] = o.all(["grad", "lr", "l1", "l2", "global_step"]);
    let sum = o.get("gradient_accumulator") + grad;
    let squares = o.get("gradient_squared_accumulator") + grad * grad;
    let pull = l1.if_positive(shrink(sum, l1 * step), sum);
    vec![-lr * pull / (l2 * step * lr + squares.sqrt()), sum, squares]
}

fn proximal_adagrad<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [accum, lr, grad] = o.all(["accum", "lr", "grad"]);
    let accum = accum + grad * grad;
    vec![proximal(o, lr * accum.map(Unary::Rsqrt), grad), accum]
}

fn rms_prop<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, mom, lr, rho, grad] = o.all(["var", "mom", "lr", "rho", "grad"]);
    let ms = average(rho, o.get("ms"), grad * grad);
    let mean = o.find("mg").map(|mg| average(rho, mg, grad));
    let variance = mean.map_or(ms, |mean| ms - mean * mean);
    let mom = o.get("momentum") * mom + lr * grad / (variance + o.get("epsilon")).sqrt();
    [Some(var - mom), mean, Some(ms), Some(mom)].into_iter().flatten().collect()
}

fn ftrl<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, accum, grad, lr, l1, l2] = o.all(["var", "accum", "grad", "lr", "l1", "l2"]);
    let (two, power) = (var.number(2.0), |x: Term<'f>| x.with(Binary::Pow, -o.get("lr_power")));
    let scaled = |x: Term<'f>| if o.scales_linear { x * lr } else { x };
    let unscaled = |x: Term<'f>| if o.scales_linear { x } else { x / lr };
    let pulled = o.find("l2_shrinkage").map_or(grad, |shrinkage| grad + shrinkage * var * two);
    let sum = accum + grad * grad;
    let linear = o.get("linear") + (scaled(pulled) - unscaled(power(sum) - power(accum)) * var);
    vec![-shrink(linear, scaled(l1)) / (unscaled(power(sum)) + scaled(l2 * two)), sum, linear]
}

fn sign_rule<'f>(o: &Operands<'f>) -> Vec<Term<'f>> {
    let [var, lr, grad] = o.all(["var", "lr", "grad"]);
    let m = average(o.get("beta"), o.get("m"), grad);
    let agreement = o.get("sign_decay") * grad.map(Unary::Sign) * m.map(Unary::Sign);
    let scale = match o.find("logbase") {
        Some(logbase) => (logbase * agreement).map(Unary::Exp),
        None => o.get("alpha") + agreement,
    };
    vec![var - lr * scale * grad, m]
}
