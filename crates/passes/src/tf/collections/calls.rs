//! Passes collections into and out of the functions of an `If`, a `Case`, a `While` or a call.

use super::versions::{Callees, Passed, Role, Version};
use super::walk::{Frame, Walk};
use super::{Collection, Known, Mode};
use crate::prelude::*;
use crate::tf::callees;
use atoll_dialect_tf::ops::While;

impl Walk {
    pub(super) fn call(&mut self, frame: &mut Frame<'_>, op: Op, callees: Callees) -> Result {
        let args = frame.ir.operands(op).get(callees.first_arg..).unwrap_or_default().to_vec();
        let passed = self.pass_companions(frame, op, &args, &callees.funcs);
        let gives_variant = frame.ir.results(op).iter().any(|&v| types::is_variant(frame.ir.ty(v)));
        let is_changed = |func| self.versions.originals.contains_key(func);
        if passed.is_empty()
            && !(self.family.is_value && gives_variant)
            && !callees.funcs.iter().any(is_changed)
        {
            self.leave_signatures(frame.module, &callees);
            return Ok(());
        }

        let mut versions = Vec::new();
        for (index, &func) in callees.funcs.iter().enumerate() {
            versions.push(self.version(frame, op, (func, callees.role(index), passed.clone()))?);
        }
        let funcs: Vec<Func> = versions.iter().map(|version| version.func).collect();
        match funcs[..] {
            [func] if callees.role(0) == Role::Called => {
                frame.ir.set_attr(op, keys::F, Attr::symbol(frame.module[func].func_name()));
            }
            _ => callees::set_branches(frame.module, frame.ir, op, &funcs),
        }
        // The results of a loop's condition are not those of the loop.
        let returning = usize::from(callees.kind == Tf::While)..;
        if !self.family.is_value {
            take_handles(frame, op, &args, &funcs[returning]);
            return Ok(());
        }
        let mut lists: Vec<_> =
            versions.drain(returning.clone()).map(|version| version.lists).collect();
        if callees.kind == Tf::While {
            lists.push(args.iter().map(|arg| Some(frame.known.get(arg)?.mode)).collect());
        }
        let types = funcs[returning].first().map(|&func| frame.module[func].func_type());
        frame.take_lengths(op, types.unwrap_or_default().results(), &lists)
    }

    /// Adds the companions of the collections among `args` to the operands of `op`.
    fn pass_companions(
        &self,
        frame: &mut Frame<'_>,
        op: Op,
        args: &[Value],
        funcs: &[Func],
    ) -> Vec<Passed> {
        let mut passed = Vec::new();
        for (arg, &value) in args.iter().enumerate() {
            let Some(mode) = frame.known.get(&value).map(|known| known.mode) else { continue };
            let given = (self.family.companions)(&mut self.site(frame, op), value, arg, funcs);
            for &(_, value) in &given {
                frame.ir.push_operand(op, value);
            }
            let companions =
                given.into_iter().map(|(name, value)| (name, frame.ir.ty(value))).collect();
            passed.push(Passed { arg, ty: frame.ir.ty(value), mode, companions });
        }
        passed
    }

    fn leave_signatures(&mut self, module: &mut Module, callees: &Callees) {
        // TensorFlow looks into a `Case` for lists alone.
        if callees.kind == Tf::Case && !self.family.is_value {
            return;
        }
        for &func in &callees.funcs {
            if self.family.hides_callees && callees.role(0) == Role::Called {
                module[func].set_visibility(Visibility::Private);
            }
            if !self.versions.active.contains(&func) {
                self.versions.defer(func);
            }
        }
    }

    fn version(
        &mut self,
        caller: &mut Frame<'_>,
        op: Op,
        key: (Func, Role, Vec<Passed>),
    ) -> Result<Version> {
        if let Some(version) = self.versions.done.get(&key) {
            return Ok(version.clone());
        }
        let (original, role, ref passed) = key;
        let source = self.versions.original(caller.module, original);
        let fits = passed.last().is_none_or(|last| last.arg < source.func_args().len());
        if !callees::is_plain(source) || !fits || self.versions.active.contains(&original) {
            let (noun, name) = (self.family.noun, source.func_name());
            let message = format!(
                "shares a {noun} with `@{name}`, which must be one block, take its operands and not call itself"
            );
            return Err(caller.ir.error(op, message));
        }
        let is_copied = self.versions.originals.contains_key(&original)
            || self.versions.deferred.contains(&original)
            || (role == Role::Called && source.visibility() != Visibility::Private);
        let func = if is_copied {
            let copy = callees::private_copy(source, self.family.suffix);
            caller.module.add(copy)
        } else {
            self.versions.originals.insert(original, source.clone());
            original
        };
        self.versions.active.insert(original);
        let lists = caller.module.with_body(func, |ir, module| {
            self.rewrite_function(&mut Frame { module, ir, known: Known::new() }, role, passed)
        })?;
        self.versions.active.remove(&original);
        Ok(self.versions.done.entry(key).or_insert(Version { func, lists }).clone())
    }

    fn rewrite_function(
        &mut self,
        frame: &mut Frame<'_>,
        role: Role,
        passed: &[Passed],
    ) -> Result<Vec<Option<Mode>>> {
        let root = frame.ir.root();
        let (entry, end) = (frame.ir.body(root), frame.ir.terminator(root));
        let own_args = frame.ir.args(entry).len();
        for Passed { arg, ty, mode, companions } in passed {
            let (arg, ir) = (frame.ir.args(entry)[*arg], &mut *frame.ir);
            ir.set_type(arg, *ty);
            let add = |(name, ty): &(Bytes, Type)| {
                (name.clone(), ir.add_arg(entry, *ty, ir.loc(root).clone()))
            };
            let companions = companions.iter().map(add).collect();
            frame.known.insert(arg, Collection { companions, mode: *mode });
        }
        self.block(frame, entry)?;
        let lists = if self.family.is_value { frame.give_lengths(end) } else { Vec::new() };
        if !self.family.is_value && role == Role::LoopBody {
            let added = frame.ir.args(entry)[own_args..].to_vec();
            for arg in added {
                frame.ir.push_operand(end, arg);
            }
        }
        frame.ir.sync_func_type();
        Ok(lists)
    }
}

/// Gives `op` the results of `funcs`, and looks through those that always are one collection.
fn take_handles(frame: &mut Frame<'_>, op: Op, args: &[Value], funcs: &[Func]) {
    let Some(&first) = funcs.first() else { return };
    for (index, &ty) in frame.module[first].func_results().iter().enumerate() {
        let Some(&result) = frame.ir.results(op).get(index) else {
            frame.ir.push_result(op, ty);
            continue;
        };
        let source =
            |&func: &Func| args.get(callees::returned_arg(&frame.module[func], index)?).copied();
        let is_loop = frame.ir.isa::<While>(op);
        let handle = callees::unanimous(funcs.iter().map(source)).filter(|handle| {
            frame.known.contains_key(handle) && (!is_loop || args.get(index) == Some(handle))
        });
        if types::is_resource(ty) {
            frame.ir.set_type(result, ty);
        }
        if let Some(handle) = handle {
            frame.ir.replace_uses(result, handle);
        }
    }
}
