//! The update rule of each optimizer. The grouping of each expression is TensorFlow's, so that
//! results round the same way.

use super::formula::{Formula, Term};
use crate::prelude::*;

/// Replaces `op` with its update rule, if it has one.
pub(super) fn decompose(ir: &mut Body, op: Op, kind: Tf) -> Option<()> {
    let flag = |ir: &Body, key, default| ir.bool_attr(op, key).unwrap_or(default);
    let nesterov = |ir: &Body| flag(ir, "use_nesterov", false);
    let scaled = |ir: &Body| flag(ir, "multiply_linear_by_lr", false);
    let is_no_number = |&value: &Value| {
        let element = ir.ty(value).element();
        element == Type::I1 || element.as_dialect().is_some()
    };
    match kind {
        Tf::AssignAddVariableOp | Tf::AssignSubVariableOp
            if ir.operands(op).last().is_some_and(is_no_number) =>
        {
            None
        }
        Tf::AssignAddVariableOp => {
            Formula::replace(ir, op, |_, [var, x]| var.write(var.read() + x))
        }
        Tf::AssignSubVariableOp => {
            Formula::replace(ir, op, |_, [var, x]| var.write(var.read() - x))
        }
        Tf::ResourceApplyGradientDescent => {
            Formula::replace(ir, op, |_, [var, rate, grad]| var.write(var.read() - rate * grad))
        }
        Tf::ResourceApplyMomentum => momentum(nesterov(ir), ir, op),
        Tf::ResourceApplyKerasMomentum => keras_momentum(nesterov(ir), ir, op),
        Tf::ResourceApplyAdam => adam(nesterov(ir), ir, op),
        Tf::ResourceApplyAdagrad => add_epsilon(flag(ir, "update_slots", true), ir, op),
        Tf::ResourceApplyAdagradV2 if flag(ir, "update_slots", true) => adagrad(ir, op),
        Tf::ResourceApplyProximalAdagrad => proximal_adagrad(ir, op),
        Tf::ResourceApplyRMSProp => rms_prop(ir, op),
        Tf::ResourceApplyCenteredRMSProp => centered_rms_prop(ir, op),
        Tf::ResourceApplyFtrl => {
            let scaled = scaled(ir);
            Formula::replace(ir, op, |f, [var, accum, linear, grad, rate, l1, l2, power]| {
                ftrl(f, scaled, [var, accum, linear, grad, rate, l1, l2, f.number(0), power]);
            })
        }
        Tf::ResourceApplyFtrlV2 => {
            let scaled = scaled(ir);
            Formula::replace(ir, op, |f, operands| ftrl(f, scaled, operands))
        }
        _ => None,
    }
}

fn momentum(nesterov: bool, ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |_, [var, accum, rate, grad, momentum]| {
        let velocity = accum.read() * momentum + grad;
        accum.write(velocity);
        let step =
            if nesterov { grad * rate + velocity * (momentum * rate) } else { velocity * rate };
        var.write(var.read() - step);
    })
}

fn keras_momentum(nesterov: bool, ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |_, [var, accum, rate, grad, momentum]| {
        let (kept, push) = (accum.read() * momentum, grad * rate);
        let velocity = kept - push;
        accum.write(velocity);
        let step = if nesterov { velocity * momentum - push } else { velocity };
        var.write(var.read() + step);
    })
}

fn adam(nesterov: bool, ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |f, [var, m, v, power1, power2, rate, beta1, beta2, epsilon, grad]| {
        let one = f.number(1);
        let rate = rate * ((one - power2).sqrt() / (one - power1));
        let mean = beta1 * m.read() + (one - beta1) * grad;
        let variance = beta2 * v.read() + (one - beta2) * grad.square();
        let direction = if nesterov { mean * beta1 + (one - beta1) * grad } else { mean };
        let step = rate * direction / (variance.sqrt() + epsilon);
        var.write(var.read() - step);
        m.write(mean);
        v.write(variance);
    })
}

/// The first version of Adagrad is the second with an epsilon of zero.
fn add_epsilon(update_slots: bool, ir: &mut Body, op: Op) -> Option<()> {
    let &[var, accum, rate, grad] = ir.operands(op) else { return None };
    let locks = ir.bool_attr(op, "use_locking").unwrap_or(false);
    let attrs = dict! { "update_slots" => update_slots, "use_locking" => locks };
    let element = ir.ty(grad).element();
    let zero = Formula::before(ir, op, element).number(0).value;
    let results = ir.result_types(op);
    let operands = [var, accum, rate, zero, grad];
    let new = ir.before(op).op(Tf::ResourceApplyAdagradV2, &operands, &results, attrs);
    ir.replace_with_op(op, new);
    Some(())
}

fn adagrad(ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |_, [var, accum, rate, epsilon, grad]| {
        let sum = accum.read() + grad * grad;
        let step = rate * grad / (sum.sqrt() + epsilon);
        var.write(var.read() - step);
        accum.write(sum);
    })
}

fn proximal_adagrad(ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |f, [var, accum, rate, l1, l2, grad]| {
        let (one, zero) = (f.number(1), f.number(0));
        let sum = accum.read() + grad.square();
        let rate = rate * sum.map(Tf::Rsqrt);
        let moved = var.read() - grad * rate;
        let shrunk = moved.map(Tf::Sign) * (moved.map(Tf::Abs) - rate * l1).with(Tf::Maximum, zero);
        let chosen = l1.compare(Tf::Greater, zero).select(shrunk, moved);
        var.write(chosen / one.with(Tf::Add, rate * l2));
        accum.write(sum);
    })
}

fn rms_prop(ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |f, [var, ms, mom, rate, rho, momentum, epsilon, grad]| {
        let one = f.number(1);
        let mean_square = ms.read() * rho + grad.square() * (one - rho);
        ms.write(mean_square);
        let step = momentum * mom.read() + rate * grad / (mean_square + epsilon).sqrt();
        mom.write(step);
        var.write(var.read() - step);
    })
}

fn centered_rms_prop(ir: &mut Body, op: Op) -> Option<()> {
    Formula::replace(ir, op, |f, [var, mg, ms, mom, rate, rho, momentum, epsilon, grad]| {
        let one = f.number(1);
        let mean_square = grad * grad * (one - rho) + ms.read() * rho;
        ms.write(mean_square);
        let mean = grad * (one - rho) + mg.read() * rho;
        mg.write(mean);
        let step =
            momentum * mom.read() + rate * grad / (mean_square - mean.square() + epsilon).sqrt();
        mom.write(step);
        var.write(var.read() - step);
    })
}

/// With `scaled`, the linear term is kept multiplied by the learning rate.
fn ftrl<'f, 'a>(f: &'f Formula<'a>, scaled: bool, operands: [Term<'f, 'a>; 9]) {
    let [var, accum, linear, grad, rate, l1, l2, shrinkage, power] = operands;
    let times_rate = |x: Term<'f, 'a>| if scaled { x * rate } else { x };
    let over_rate = |x: Term<'f, 'a>| if scaled { x } else { x / rate };
    let two = f.number(2);
    let pulled = grad + shrinkage * var.read() * two;
    let sum = accum.read() + grad.square();
    let change =
        times_rate(pulled) - over_rate(sum.pow(-power) - accum.read().pow(-power)) * var.read();
    linear.write(linear.read() + change);
    let quadratic = over_rate(sum.pow(-power)) + times_rate(l2 * two);
    let low = -times_rate(l1);
    var.write((linear.read().clip(low, times_rate(l1)) - linear.read()) / quadratic);
    accum.write(sum);
}
