//! Channels between programs and their hosts. Sending never waits.

use super::Machine;
use super::task::{Task, Token};
use super::waiting::Address;
use crate::channel::{self, End, INFEED, OUTFEED, Transfer};
use crate::history::Time;
use crate::key::Key;
use crate::place::Tpu;
use crate::trace::Effect;
use crate::value::Value;
use atoll_ir_core::Result;

impl Address {
    fn of(task: &Task<'_>, end: End, inputs: &[Token]) -> Result<Address> {
        let key = inputs.iter().find_map(|input| match input.value {
            Value::Program(key) => Some(key.program),
            _ => None,
        });
        let program = if end == End::Anywhere { None } else { key.or(task.context.program) };
        Ok(Address { program, ..Address::of_core(task, end, inputs)? })
    }

    fn of_core(task: &Task<'_>, end: End, inputs: &[Token]) -> Result<Address> {
        let place = task.context.place;
        let ordinal = match end {
            End::Anywhere => return Ok(Address::default()),
            // The hosts of a lone replica name its cores by their logical number.
            End::Device if place.replicas <= 1 => return Ok(Address::default()),
            End::Device => {
                return Ok(Address {
                    replica: place.replica,
                    tpu: place.tpu,
                    ..Address::default()
                });
            }
            // Ordinals are only filled in when a `replicate` is written out.
            _ if task.context.replicate.0 > 0 => {
                return Ok(Address { replica: place.replica, ..Address::default() });
            }
            End::OrdinalAttribute => channel::ordinal(task.ir(), task.op()),
            End::OrdinalOperand => {
                let ordinal = inputs.last().map(|last| last.value.tensor()?.to_int());
                ordinal.transpose().map_err(|error| task.failure(error))?
            }
        };
        let tpu = ordinal
            .and_then(|ordinal| Some(Tpu { task: place.task, ordinal: ordinal.try_into().ok()? }));
        Ok(Address { tpu: tpu.or(place.tpu), ..Address::default() })
    }

    fn meets(self, other: Address) -> bool {
        let is_other_program = self.program.zip(other.program).is_some_and(|(a, b)| a != b);
        if is_other_program || self.is_empty != other.is_empty {
            return false;
        }
        match (self.replica.zip(other.replica), self.tpu.zip(other.tpu)) {
            (Some((a, b)), _) => a == b,
            (_, Some((a, b))) => a == b,
            _ => true,
        }
    }
}

impl<'m> Machine<'_, 'm> {
    pub(super) fn transfer(&mut self, task: Task<'m>, inputs: Vec<Token>) -> Result {
        let transfer = Transfer::of(task.ir(), task.op()).expect("only a transfer has this action");
        let address = Address::of(&task, transfer.end, &inputs)?;
        let mut woken = None;
        if let Some((name, data)) = transfer.sends {
            let tokens = inputs[data].to_vec();
            let address = Address { is_empty: tokens.is_empty(), ..address };
            if [INFEED, OUTFEED].contains(&name) {
                self.record_enqueue(&task, name, &tokens);
            }
            let channel = self.channels.0.entry(name).or_default();
            match channel.receivers.iter().position(|(other, _)| address.meets(*other)) {
                Some(index) => {
                    woken = channel.receivers.remove(index).map(|(_, receiver)| (receiver, tokens))
                }
                None => channel.messages.push_back((address, tokens, task.time)),
            }
        }
        let sent = task.time;
        match transfer.receives {
            Some(name) => self.receive(task, name, address)?,
            None => self.finish(&task, Vec::new(), sent)?,
        }
        woken.map_or(Ok(()), |(receiver, tokens)| self.deliver(&receiver, tokens, sent))
    }

    fn receive(&mut self, task: Task<'m>, name: &'m str, address: Address) -> Result {
        let address = Address { is_empty: task.node().outputs == 0, ..address };
        let channel = self.channels.0.entry(name).or_default();
        let index = channel.messages.iter().position(|(other, ..)| address.meets(*other));
        match index.and_then(|index| channel.messages.remove(index)) {
            Some((_, tokens, sent)) => self.deliver(&task, tokens, sent),
            None => {
                channel.receivers.push_back((address, task));
                Ok(())
            }
        }
    }

    fn deliver(&mut self, receiver: &Task<'m>, tokens: Vec<Token>, sent: Time) -> Result {
        let wanted = receiver.node().outputs as usize;
        if tokens.len() != wanted {
            return Err(receiver
                .error(format_args!("expects {wanted} tensor(s), and is sent {}", tokens.len())));
        }
        let time = self.state.trace.history.join([receiver.time, sent]);
        self.finish(
            receiver,
            tokens.into_iter().map(|token| Token { time, ..token }).collect(),
            time,
        )
    }

    /// What goes into a queue may be taken out by another run, so it is an effect of this one.
    fn record_enqueue(&mut self, task: &Task<'m>, queue: &str, tokens: &[Token]) {
        let contents =
            self.state.contents(&Vec::from_iter(tokens.iter().map(|token| token.value.clone())));
        let origin = self.state.trace.begin(&task.site(), tokens.iter().map(|token| token.origin));
        let ordinal = channel::ordinal(task.ir(), task.op()).unwrap_or(-1);
        let label = Key::of(queue)
            .with(task.context.place.replica.unwrap_or(0).into())
            .with(ordinal as u64);
        let event = task.event(task.time, origin);
        self.state.trace.effects.push(Effect { event, label, contents, channel: Some(label) });
    }

    /// Once nothing else can run, gives an op that waits for infeed or outfeed what another run
    /// might have queued. Returns whether there is such an op.
    pub(super) fn feed_starving_queue(&mut self) -> Result<bool> {
        for queue in [INFEED, OUTFEED] {
            let starving = self.channels.0.get_mut(queue).and_then(|it| it.receivers.pop_front());
            let Some((address, task)) = starving else { continue };
            let index = address.replica.or(address.tpu.map(|tpu| tpu.ordinal)).unwrap_or(0);
            let name = format!("{queue}_{index}");
            let turn = self.state.count(Key::of(&name), 1) as usize;
            let element = self.state.world.element(&name, turn, &queued_types(&task));
            let element = element.map_err(|error| task.failure(error))?;
            if self.state.world.given_elements(&name).is_none() {
                self.state.trace.drawn_sources.insert(name);
            }
            let tokens =
                element.into_iter().map(|array| Token { value: array.into(), ..Token::default() });
            self.deliver(&task, tokens.collect(), task.time)?;
            return Ok(true);
        }
        Ok(false)
    }
}

/// The types of the results of a dequeue, with what its attributes add.
fn queued_types(task: &Task<'_>) -> Vec<atoll_ir_core::Type> {
    let (ir, op) = (task.ir(), task.op());
    let shapes = ir.attr(op, "shape").map(std::slice::from_ref).or(ir.array_attr(op, "shapes"));
    let mut types = ir.result_types(op).to_vec();
    for (ty, shape) in types.iter_mut().zip(shapes.unwrap_or_default()) {
        if let Some(Some(sizes)) = atoll_dialect_tf::attrs::as_shape(shape) {
            *ty = ty.with_shape(&sizes);
        }
    }
    types
}
