//! Compares what two runs show to the outside, and in which order they must.

use super::difference::{Comparison, Difference};
use super::values::describe;
use crate::history::Sweep;
use crate::rounding::{Digest, Likeness, Twins, compare_all};
use crate::trace::{Effect, Trace};
use atoll_ir_core::Diagnostic;
use atoll_kernels::Result;

/// Effects that cannot be told apart: those of the original, and those of the other program.
type Class<'t> = [Vec<&'t Effect>; 2];

impl Comparison {
    pub(super) fn effects(&mut self, traces: [&Trace; 2], compares_order: bool) -> Result<()> {
        self.tally.effects += traces[0].effects.len();
        let classes = self.classify(traces)?;
        let surplus = |side: usize| {
            classes.iter().filter_map(move |class| class[side].get(class[1 - side].len()))
        };
        for [own, others] in &classes {
            let Some(lost) = own.get(others.len()) else { continue };
            let site = &lost.event.site;
            let error = match surplus(1).find(|gained| gained.label == lost.label) {
                Some(gained) => {
                    let (likeness, index) = compare_all(&lost.contents, &gained.contents)?;
                    let arrays =
                        lost.contents.arrays.get(index).zip(gained.contents.arrays.get(index));
                    site.error(format_args!(
                        "has an operand that {}",
                        describe(likeness, arrays)?.unwrap_or_default()
                    ))
                }
                None => site.error("has an effect that the other program lacks"),
            };
            let alike = Some((own.iter().map(|it| it.event.origin).collect(), others.len()));
            self.differences
                .push(Difference { alike, ..Difference::new(error, lost.event.origin) });
            if self.differences.len() > super::report::MAX_FINDINGS {
                return Ok(());
            }
        }
        if traces[0].effects.len() < traces[1].effects.len() {
            let is_new = |gained: &&&Effect| surplus(0).all(|lost| lost.label != gained.label);
            let gained = surplus(1).find(is_new).or(surplus(1).next_back());
            let error = gained
                .map(|gained| gained.event.site.error("has an effect that the original lacks"));
            self.differences.extend(error.map(|error| Difference::new(error, None)));
        }
        if compares_order && self.differences.is_empty() {
            self.faults.extend(lost_order(traces, &classes));
        }
        Ok(())
    }

    fn classify<'t>(&mut self, traces: [&'t Trace; 2]) -> Result<Vec<Class<'t>>> {
        let (mut classes, mut known) =
            (Vec::<Class<'t>>::new(), Twins::<(usize, &Effect)>::default());
        for (side, trace) in traces.into_iter().enumerate() {
            for effect in &trace.effects {
                let digest = Digest::of(effect.label, &effect.contents)?;
                let mut class = known.identical(digest).next().map(|&(class, _)| class);
                if class.is_none() {
                    for &(near, other) in known.near(digest) {
                        if compare_all(&other.contents, &effect.contents)?.0
                            <= Likeness::WithinRounding
                        {
                            self.tally.is_rounded |= side == 1;
                            class = Some(near);
                            break;
                        }
                    }
                    known.insert(digest, (class.unwrap_or(classes.len()), effect));
                }
                let class = class.unwrap_or(classes.len());
                classes.resize_with(classes.len().max(class + 1), Class::default);
                classes[class][side].push(effect);
            }
        }
        Ok(classes)
    }
}

/// Two effects that the original orders, and the other program does not. Of effects that are alike,
/// any one may stand for another.
fn lost_order(traces: [&Trace; 2], classes: &[Class<'_>]) -> Option<Diagnostic> {
    for batch in classes.chunks(Sweep::WIDTH) {
        let sweeps = [0, 1].map(|side| {
            let members = batch
                .iter()
                .enumerate()
                .flat_map(|(bit, class)| class[side].iter().map(move |it| (it.event.time, bit)));
            let last = traces[side]
                .effects
                .iter()
                .map(|effect| effect.event.time)
                .max()
                .unwrap_or_default();
            traces[side].history.sweep(&Vec::from_iter(members), last)
        });
        for class in classes {
            let [before, now] = [0, 1].map(|side| {
                class[side].iter().fold(0, |bits, it| bits | sweeps[side].at(it.event.time))
            });
            let mut lost = before & !now;
            while lost != 0 {
                let (first, second) = (batch[lost.trailing_zeros() as usize][0][0], class[0][0]);
                if first.channel.zip(second.channel).is_none_or(|(a, b)| a == b) {
                    let (first, second) = (&first.event.site, &second.event.site);
                    let error = second
                        .error("no longer waits for an effect that it follows in the original");
                    return Some(error.note(&first.loc, format!("that is the effect of {first}")));
                }
                lost &= lost - 1;
            }
        }
    }
    None
}
