//! The update rule of each optimizer. The grouping of each expression is TensorFlow's, so that
//! results round the same way.

use super::formula::{Formula, Term, operands};
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    AssignAddVariableOp, AssignSubVariableOp, ResourceApplyAdagrad, ResourceApplyAdagradV2,
    ResourceApplyAdam, ResourceApplyCenteredRMSProp, ResourceApplyFtrl, ResourceApplyFtrlV2,
    ResourceApplyGradientDescent, ResourceApplyKerasMomentum, ResourceApplyMomentum,
    ResourceApplyProximalAdagrad, ResourceApplyRMSProp,
};

/// Replaces `op` with its update rule, if it has one.
pub(super) fn decompose(ir: &mut Body, op: Op, kind: Tf) -> Option<()> {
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
        Tf::AssignAddVariableOp => Formula::replace(ir, op, assign_add),
        Tf::AssignSubVariableOp => Formula::replace(ir, op, assign_sub),
        Tf::ResourceApplyGradientDescent => Formula::replace(ir, op, gradient_descent),
        Tf::ResourceApplyMomentum => Formula::replace(ir, op, momentum),
        Tf::ResourceApplyKerasMomentum => Formula::replace(ir, op, keras_momentum),
        Tf::ResourceApplyAdam => Formula::replace(ir, op, adam),
        Tf::ResourceApplyAdagrad => add_epsilon(ir, View::assume(op)),
        Tf::ResourceApplyAdagradV2 if ResourceApplyAdagradV2::assume(op).update_slots(ir) => {
            Formula::replace(ir, op, adagrad)
        }
        Tf::ResourceApplyProximalAdagrad => Formula::replace(ir, op, proximal_adagrad),
        Tf::ResourceApplyRMSProp => Formula::replace(ir, op, rms_prop),
        Tf::ResourceApplyCenteredRMSProp => Formula::replace(ir, op, centered_rms_prop),
        Tf::ResourceApplyFtrl => Formula::replace(ir, op, ftrl_v1),
        Tf::ResourceApplyFtrlV2 => Formula::replace(ir, op, ftrl_v2),
        _ => None,
    }
}

fn assign_add(f: &Formula<'_>, op: AssignAddVariableOp) {
    operands!(f, op: resource, value);
    resource.write(resource.read() + value);
}

fn assign_sub(f: &Formula<'_>, op: AssignSubVariableOp) {
    operands!(f, op: resource, value);
    resource.write(resource.read() - value);
}

fn gradient_descent(f: &Formula<'_>, op: ResourceApplyGradientDescent) {
    operands!(f, op: var, alpha, delta);
    var.write(var.read() - alpha * delta);
}

fn momentum(f: &Formula<'_>, op: ResourceApplyMomentum) {
    operands!(f, op: var, accum, lr, grad, momentum);
    let nesterov = f.get(|ir| op.use_nesterov(ir));
    let velocity = accum.read() * momentum + grad;
    accum.write(velocity);
    let step = if nesterov { grad * lr + velocity * (momentum * lr) } else { velocity * lr };
    var.write(var.read() - step);
}

fn keras_momentum(f: &Formula<'_>, op: ResourceApplyKerasMomentum) {
    operands!(f, op: var, accum, lr, grad, momentum);
    let nesterov = f.get(|ir| op.use_nesterov(ir));
    let (decayed, update) = (accum.read() * momentum, grad * lr);
    let velocity = decayed - update;
    accum.write(velocity);
    let step = if nesterov { velocity * momentum - update } else { velocity };
    var.write(var.read() + step);
}

fn adam(f: &Formula<'_>, op: ResourceApplyAdam) {
    operands!(f, op: var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad);
    let nesterov = f.get(|ir| op.use_nesterov(ir));
    let one = f.number(1);
    let rate = lr * ((one - beta2_power).sqrt() / (one - beta1_power));
    let mean = beta1 * m.read() + (one - beta1) * grad;
    let variance = beta2 * v.read() + (one - beta2) * grad.square();
    let direction = if nesterov { mean * beta1 + (one - beta1) * grad } else { mean };
    let step = rate * direction / (variance.sqrt() + epsilon);
    var.write(var.read() - step);
    m.write(mean);
    v.write(variance);
}

/// The first version of Adagrad is the second with an epsilon of zero.
fn add_epsilon(ir: &mut Body, op: ResourceApplyAdagrad) -> Option<()> {
    let (var, accum, lr, grad) = (op.var(ir), op.accum(ir), op.lr(ir), op.grad(ir));
    let (update_slots, use_locking) = (op.update_slots(ir), op.use_locking(ir));
    let element = ir.ty(grad).element();
    let epsilon = Formula::before(ir, op.op(), element).number(0).value;
    let b = &mut ir.before(op);
    ResourceApplyAdagradV2::build(b, var, accum, lr, epsilon, grad)
        .set_update_slots(b, update_slots)
        .set_use_locking(b, use_locking);
    ir.erase(op);
    Some(())
}

fn adagrad(f: &Formula<'_>, op: ResourceApplyAdagradV2) {
    operands!(f, op: var, accum, lr, epsilon, grad);
    let sum = accum.read() + grad * grad;
    let step = lr * grad / (sum.sqrt() + epsilon);
    var.write(var.read() - step);
    accum.write(sum);
}

fn proximal_adagrad(f: &Formula<'_>, op: ResourceApplyProximalAdagrad) {
    operands!(f, op: var, accum, lr, l1, l2, grad);
    let (one, zero) = (f.number(1), f.number(0));
    let sum = accum.read() + grad.square();
    let rate = lr * sum.rsqrt();
    let moved = var.read() - grad * rate;
    let shrunk = moved.sign() * (moved.abs() - rate * l1).max(zero);
    let chosen = l1.greater(zero).select(shrunk, moved);
    var.write(chosen / one.add_v1(rate * l2));
    accum.write(sum);
}

fn rms_prop(f: &Formula<'_>, op: ResourceApplyRMSProp) {
    operands!(f, op: var, ms, mom, lr, rho, momentum, epsilon, grad);
    let one = f.number(1);
    let mean_square = ms.read() * rho + grad.square() * (one - rho);
    ms.write(mean_square);
    let step = momentum * mom.read() + lr * grad / (mean_square + epsilon).sqrt();
    mom.write(step);
    var.write(var.read() - step);
}

fn centered_rms_prop(f: &Formula<'_>, op: ResourceApplyCenteredRMSProp) {
    operands!(f, op: var, mg, ms, mom, lr, rho, momentum, epsilon, grad);
    let one = f.number(1);
    let mean_square = grad * grad * (one - rho) + ms.read() * rho;
    ms.write(mean_square);
    let mean = grad * (one - rho) + mg.read() * rho;
    mg.write(mean);
    let step = momentum * mom.read() + lr * grad / (mean_square - mean.square() + epsilon).sqrt();
    mom.write(step);
    var.write(var.read() - step);
}

fn ftrl_v1(f: &Formula<'_>, op: ResourceApplyFtrl) {
    operands!(f, op: var, accum, linear, grad, lr, l1, l2, lr_power);
    let scaled = f.get(|ir| op.multiply_linear_by_lr(ir));
    ftrl(f, scaled, [var, accum, linear, grad, lr, l1, l2, f.number(0), lr_power]);
}

fn ftrl_v2(f: &Formula<'_>, op: ResourceApplyFtrlV2) {
    operands!(f, op: var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power);
    let scaled = f.get(|ir| op.multiply_linear_by_lr(ir));
    ftrl(f, scaled, [var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power]);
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
