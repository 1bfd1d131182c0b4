//! Ops at which replicas meet.

use super::Machine;
use super::task::{Task, Token};
use super::waiting::Meeting;
use crate::array::Array;
use crate::call::to_size;
use crate::key::Key;
use crate::value::Value;
use atoll_kernels::{Binary, DType, Error, Result, Tensor};

impl<'m> Machine<'_, 'm> {
    pub(super) fn meet(&mut self, task: Task<'m>, inputs: Vec<Token>) -> atoll_ir_core::Result {
        let (key, members, size) = group(&task, &inputs).map_err(|error| task.failure(error))?;
        let meeting =
            self.meetings.0.entry(key).or_insert(Meeting { members, size, arrived: Vec::new() });
        meeting.arrived.push((task, inputs));
        if meeting.arrived.len() < meeting.size {
            return Ok(());
        }
        let Meeting { members, mut arrived, .. } =
            self.meetings.0.swap_remove(&key).expect("it was just used");
        arrived.sort_by_cached_key(|(task, _)| {
            (members.iter().position(|&it| it == task.replica()), task.replica())
        });
        let results = combine(&arrived).map_err(|error| arrived[0].0.failure(error))?;
        let time = self.state.trace.history.join(arrived.iter().map(|(task, _)| task.time));
        let sources = Vec::from_iter(arrived.iter().map(|(_, inputs)| inputs[0].origin));
        self.state.trace.work += (arrived.len() * results[0].len()) as u64;
        // The last to be woken runs first.
        for ((task, _), result) in arrived.iter().zip(results).rev() {
            let (origin, value) =
                (self.state.trace.begin(&task.site(), sources.iter().copied()), result.into());
            self.state.log(origin, &value).map_err(|error| task.failure(error))?;
            self.finish(task, vec![Token { value, time, origin }], time)?;
        }
        Ok(())
    }
}

fn operand(inputs: &[Token], index: usize) -> Result<Tensor> {
    inputs.get(index).map_or(&Value::Dead, |input| &input.value).tensor()
}

/// The meeting that `task` goes to, its members, and their number.
fn group(task: &Task<'_>, inputs: &[Token]) -> Result<(Key, Vec<i64>, usize)> {
    let name = task.ir().name(task.op());
    if name.ends_with("V2") {
        let [size, group, instance] = [1, 2, 3].map(|index| operand(inputs, index)?.to_int());
        return Ok((
            Key::of(name).with(group? as u64).with(instance? as u64),
            Vec::new(),
            to_size(size?)?,
        ));
    }
    let (table, replicas) = (operand(inputs, 1)?, task.context.place.replicas.max(1));
    let members = if name == "tf.CollectivePermute" || table.is_empty() {
        (0..replicas.into()).collect()
    } else {
        let (ids, size) = (table.to_ints()?, table.shape().last().copied().unwrap_or(1));
        let own = ids.chunks(size).find(|group| group.contains(&task.replica()));
        own.ok_or_else(|| Error::new("is in none of its groups"))?.to_vec()
    };
    if let Some(stranger) = members.iter().find(|&&id| !(0..replicas.into()).contains(&id)) {
        return Err(Error::new(format!(
            "is grouped with replica {stranger}, but there are only {replicas}"
        )));
    }
    let size = members.len();
    Ok((members.iter().fold(task.path(), |key, &id| key.with(id as u64)), members, size))
}

/// The result of each member.
fn combine(arrived: &[(Task<'_>, Vec<Token>)]) -> Result<Vec<Array>> {
    let (task, inputs) = &arrived[0];
    let (ir, op, count) = (task.ir(), task.op(), arrived.len());
    let parts = arrived.iter().map(|(_, inputs)| inputs[0].value.array().cloned());
    let parts: Vec<Array> = parts.collect::<Result<_>>()?;
    let axis = |key| to_size(ir.int_attr(op, key).unwrap_or(0));
    let text = |key| ir.str_attr(op, key).unwrap_or_default();
    match ir.name(op) {
        "tf.CrossReplicaSum" => Ok(vec![reduce(&parts, "Add", false)?; count]),
        "tf.XlaAllReduce" => {
            Ok(vec![reduce(&parts, text("reduce_op"), text("reduce_op") == "Mean")?; count])
        }
        "tf.CollectiveReduceV2" => {
            Ok(vec![reduce(&parts, text("merge_op"), text("final_op") == "Div")?; count])
        }
        "tf.CollectiveGatherV2" => Ok(vec![Array::concat(&parts, 0)?; count]),
        "tf.XlaReduceScatter" => {
            let whole = reduce(&parts, text("reduce_op"), text("reduce_op") == "Mean")?;
            whole.split_evenly(to_size(operand(inputs, 2)?.to_int()?)?, count)
        }
        "tf.AllToAll" => {
            let pieces =
                parts.iter().map(|part| part.split_evenly(axis("split_dimension")?, count));
            let pieces: Vec<Vec<Array>> = pieces.collect::<Result<_>>()?;
            let received =
                |member: usize| Vec::from_iter(pieces.iter().map(|sent| sent[member].clone()));
            (0..count)
                .map(|member| Array::concat(&received(member), axis("concat_dimension")?))
                .collect()
        }
        _ => {
            let mut results =
                vec![Array::Exact(Tensor::zeros(parts[0].dtype(), parts[0].shape())?); count];
            for pair in operand(inputs, 1)?.to_ints()?.chunks_exact(2) {
                let (Some(source), Some(target)) =
                    (parts.get(to_size(pair[0])?), results.get_mut(to_size(pair[1])?))
                else {
                    return Err(Error::new(format!(
                        "has the pair {pair:?}, but there are {count} replica(s)"
                    )));
                };
                *target = source.clone();
            }
            Ok(results)
        }
    }
}

fn reduce(parts: &[Array], name: &str, is_mean: bool) -> Result<Array> {
    let op = match name {
        "Min" => Binary::Minimum,
        "Max" => Binary::Maximum,
        "Mul" => Binary::Mul,
        _ => Binary::Add,
    };
    let dtype = parts[0].dtype();
    let wide = if matches!(dtype, DType::BF16 | DType::F16) { DType::F32 } else { dtype };
    let cast = |array: &Array, dtype| Array::elementwise(&[array], |x| x[0].cast(dtype));
    let mut total = cast(&parts[0], wide)?;
    for part in &parts[1..] {
        total = total.binary(op, &cast(part, wide)?)?;
    }
    if is_mean {
        total = total.binary(Binary::Div, &Tensor::full(wide, &[], parts.len() as f64)?.into())?;
    }
    cast(&total, dtype)
}
