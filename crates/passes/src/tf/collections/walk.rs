//! Goes through the ops of `main` in order, and into the regions and functions that they run.

use super::versions::{Callees, Versions};
use super::{Collection, Family, Known, Mode, Site};
use crate::prelude::*;
use crate::tf::callees;
use atoll_dialect_tf::ops::is_identity;

/// How deep the regions and calls that pass a collection on may nest.
const MAX_DEPTH: usize = 256;

pub(super) struct Walk {
    pub family: &'static Family,
    pub versions: Versions,
    depth: usize,
}

/// The function that is being rewritten.
pub(super) struct Frame<'a> {
    pub module: &'a mut Module,
    pub ir: &'a mut Body,
    pub known: Known,
}

pub(super) fn run(module: &mut Module, family: &'static Family) -> Result {
    let Some(main) = module.lookup("main") else { return Ok(()) };
    let mut walk = Walk { family, versions: Versions::default(), depth: 0 };
    walk.versions.defer(main);
    while let Some(func) = walk.versions.next_deferred() {
        module.with_body(func, |ir, module| {
            let Some(entry) = ir.entry_block() else { return Ok(()) };
            let mut frame = Frame { module, ir, known: Known::new() };
            walk.block(&mut frame, entry)?;
            walk.check_nothing_escapes(&frame)
        })?;
    }
    Ok(())
}

impl Frame<'_> {
    /// Makes `end` also give the length of each list that it gives. Returns the mode of each operand
    /// that is a list.
    pub(super) fn give_lengths(&mut self, end: Op) -> Vec<Option<Mode>> {
        let operands = self.ir.operands(end).to_vec();
        let give = |value| {
            let list = self.known.get(&value)?;
            self.ir.push_operand(end, list.length());
            Some(list.mode)
        };
        operands.into_iter().map(give).collect()
    }

    /// Gives `op` the results that its branches now have, of which `lists` tells the old ones.
    pub(super) fn take_lengths(
        &mut self,
        op: Op,
        types: &[Type],
        lists: &[Vec<Option<Mode>>],
    ) -> Result {
        for (index, &ty) in types.iter().enumerate().take(self.ir.results(op).len()) {
            let modes = || lists.iter().map(|modes| modes.get(index).copied().flatten());
            if modes().all(|mode| mode.is_none()) {
                continue;
            }
            if modes().any(|mode| mode.is_none()) {
                let message = format!("gives as result {index} a list that only some paths make");
                return Err(self.ir.error(op, message));
            }
            let is_fixed = modes().all(|mode| mode == Some(Mode::FixedLength));
            let mode = if is_fixed { Mode::FixedLength } else { Mode::Plain };
            let length = self.ir.push_result(op, Type::tensor(&[1], Type::I32));
            self.ir.set_type(self.ir.result(op, index), ty);
            self.known.insert(self.ir.result(op, index), Collection::with_length(length, mode));
        }
        Ok(())
    }
}

impl Walk {
    pub(super) fn site<'a>(&'a self, frame: &'a mut Frame<'_>, op: Op) -> Site<'a> {
        let Frame { module, ir, known } = frame;
        Site { family: self.family, module, versions: &self.versions, ir, known, op }
    }

    pub(super) fn block(&mut self, frame: &mut Frame<'_>, block: Block) -> Result {
        self.depth += 1;
        let mut next = frame.ir.first_op(block);
        while let Some(op) = next {
            if self.depth > MAX_DEPTH {
                let message = format!("is more than {MAX_DEPTH} regions and calls deep");
                return Err(frame.ir.error(op, message).help("run `--inline` first"));
            }
            next = frame.ir.next_op(op);
            self.op(frame, op)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn op(&mut self, frame: &mut Frame<'_>, op: Op) -> Result {
        let Some(kind) = Tf::of(frame.ir, op) else {
            if self.family.skips_nested_identities && frame.ir.func_name() != "main" {
                skip_nested_identities(frame.ir, op);
            }
            return Ok(());
        };
        match kind {
            Tf::Identity | Tf::IdentityN => bypass(self.site(frame, op)),
            Tf::StopGradient if self.family.is_value => bypass(self.site(frame, op)),
            Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion if !self.family.is_value => {
                self.regions_with_handles(frame, op)
            }
            Tf::IfRegion | Tf::CaseRegion => self.branches_with_lists(frame, op),
            Tf::WhileRegion => self.loop_with_lists(frame, op),
            _ => match Callees::of(frame.module, frame.ir, op) {
                Some(callees) => self.call(frame, op, callees),
                None => (self.family.rewrite)(&mut self.site(frame, op), kind),
            },
        }
    }

    fn regions_with_handles(&mut self, frame: &mut Frame<'_>, op: Op) -> Result {
        let ir = &*frame.ir;
        if ir.operands(op).iter().chain(ir.results(op)).any(|&v| types::is_resource(ir.ty(v))) {
            let error = ir.error(op, "must not take or give a resource");
            return Err(error.help("run `--canonicalize` first, so that its regions capture it"));
        }
        for block in blocks(ir, op) {
            self.block(frame, block)?;
        }
        Ok(())
    }

    fn branches_with_lists(&mut self, frame: &mut Frame<'_>, op: Op) -> Result {
        let (mut lists, mut types) = (Vec::new(), None);
        for block in blocks(frame.ir, op) {
            self.block(frame, block)?;
            let end = frame.ir.block_terminator(block);
            types.get_or_insert_with(|| frame.ir.operand_types(end));
            lists.push(frame.give_lengths(end));
        }
        frame.take_lengths(op, &types.unwrap_or_default(), &lists)
    }

    fn loop_with_lists(&mut self, frame: &mut Frame<'_>, op: Op) -> Result {
        let (initial, types) = (frame.ir.operands(op).to_vec(), frame.ir.operand_types(op));
        let mut lists = vec![frame.give_lengths(op)];
        for (region, block) in blocks(frame.ir, op).into_iter().enumerate() {
            for (index, value) in initial.iter().enumerate() {
                let Some(list) = frame.known.get(value) else { continue };
                let (arg, loc) = (frame.ir.args(block)[index], frame.ir.loc(op).clone());
                let length = frame.ir.add_arg(block, frame.ir.ty(list.length()), loc);
                frame.ir.set_type(arg, types[index]);
                frame.known.insert(arg, Collection::with_length(length, list.mode));
            }
            self.block(frame, block)?;
            let given = frame.give_lengths(frame.ir.block_terminator(block));
            let is_body = region == 1;
            if is_body {
                lists.push(given);
            }
        }
        frame.take_lengths(op, &types, &lists)
    }

    /// A function that keeps its signature cannot return a buffer for a collection.
    fn check_nothing_escapes(&self, frame: &Frame<'_>) -> Result {
        let ir = &*frame.ir;
        let escapes = |(value, &ty)| frame.known.contains_key(value) && ir.ty(*value) != ty;
        if callees::is_plain(ir) && callees::returned(ir).iter().zip(ir.func_results()).any(escapes)
        {
            let error = ir.error(ir.terminator(ir.root()), format!("gives a {}", self.family.noun));
            return Err(error.help("return its elements as a tensor instead"));
        }
        Ok(())
    }
}

fn bypass(mut site: Site<'_>) -> Result {
    let inputs = site.ir.operands(site.op).to_vec();
    if inputs.len() == site.ir.results(site.op).len() { site.finish(&inputs) } else { Ok(()) }
}

/// Makes the users of the identities inside `op` use their operands.
fn skip_nested_identities(ir: &mut Body, op: Op) {
    for identity in ir.nested(op).filter(|&op| is_identity(ir, op)).collect::<Vec<_>>() {
        for index in 0..ir.results(identity).len().min(ir.operands(identity).len()) {
            crate::rewrite::replace_refined(
                ir,
                ir.result(identity, index),
                ir.operand(identity, index),
            );
        }
    }
}

fn blocks(ir: &Body, op: Op) -> Vec<Block> {
    ir.regions(op).iter().filter_map(|&region| ir.blocks(region).first().copied()).collect()
}
