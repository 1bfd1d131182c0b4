//! How resource handles travel through calls and control flow, across a whole module.

use crate::analysis::callee_names;
use crate::prelude::*;
use atoll_dialect_tf::ops::{self, While, WhileRegion};
use atoll_dialect_tf::saved_model::{self, GlobalTensor};
use atoll_ir_core::ops::func::Return;
use smallvec::SmallVec;

/// A value of some function.
pub(super) type Handle = (Func, Value);

/// `to` may be whatever `from` is.
pub(super) struct Flow {
    pub from: Handle,
    pub to: Handle,
    /// The call, branch or loop that hands it over.
    pub via: (Func, Op),
}

#[derive(Default)]
pub(super) struct Flows {
    pub all: Vec<Flow>,
    /// The ops that do nothing with their handles but what `all` says.
    pub carriers: HashSet<(Func, Op)>,
    /// The functions that are run in ways that `all` does not show.
    open: HashSet<Func>,
}

impl Flows {
    pub(super) fn of(module: &Module) -> Flows {
        let mut flows = Flows::default();
        flows.open.extend(module.referenced_funcs(module.top()));
        for (func, ir) in module.bodies() {
            if ir.visibility() == Visibility::Public {
                flows.open.insert(func);
            }
            for op in ir.walk(ir.root()) {
                if flows.add_call(module, func, op).is_none() {
                    flows.add_regions(ir, func, op);
                    ir.attrs(op).for_each_symbol(&mut |symbol| {
                        flows.open.extend(module.lookup(symbol.root()));
                    });
                }
            }
        }
        flows
    }

    /// Whether `handle` can be nothing but what flows into it.
    pub(super) fn is_closed(&self, module: &Module, (func, value): Handle) -> bool {
        let ir = &module[func];
        match ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?)) {
            Some(op) if op == ir.root() => {
                !self.open.contains(&func) && ir.func_arg_index(value).is_some()
            }
            op => op.is_some_and(|op| self.carriers.contains(&(func, op))),
        }
    }

    /// Whether `op` only hands its handles on, to places that are all known.
    pub(super) fn carries(&self, ir: &Body, func: Func, op: Op) -> bool {
        self.carriers.contains(&(func, op)) || ir.isa::<Return>(op) && !self.open.contains(&func)
    }

    /// For each handle, the indices of the flows that have it at the end that `end` picks.
    pub(super) fn by(&self, end: fn(&Flow) -> Handle) -> HashMap<Handle, SmallVec<[usize; 2]>> {
        let mut index: HashMap<_, SmallVec<_>> = HashMap::new();
        for (position, flow) in self.all.iter().enumerate() {
            index.entry(end(flow)).or_default().push(position);
        }
        index
    }

    /// Adds the flows of `op`, if it runs functions that fit it.
    fn add_call(&mut self, module: &Module, func: Func, op: Op) -> Option<()> {
        let ir = &module[func];
        let (names, args) = match Tf::of(ir, op) {
            Some(Tf::BatchFunction) => {
                (SmallVec::from_elem(ir.symbol_attr(op, keys::F)?, 1), ir.operands(op))
            }
            Some(Tf::If | Tf::Case) => (callee_names(ir, op), ir.operands(op).get(1..)?),
            _ => (callee_names(ir, op), ops::call_args(ir, op)),
        };
        let callees: SmallVec<[Func; 2]> =
            names.iter().map(|name| module.lookup(name)).collect::<Option<_>>()?;
        if callees.is_empty()
            || callees.iter().any(|&callee| {
                module[callee].is_declaration() || module[callee].func_args().len() != args.len()
            })
        {
            return None;
        }
        let mut link = |from, to| self.link((func, op), from, to);
        let is_loop = ir.isa::<While>(op);
        for (position, &callee) in callees.iter().enumerate() {
            let body = &module[callee];
            link((func, ir, args), (callee, body.func_args()));
            // What a loop's condition returns goes nowhere.
            if is_loop && position == 0 {
                continue;
            }
            for end in body.func_returns() {
                let returned = (callee, body, body.operands(end));
                link(returned, (func, ir.results(op)));
                if is_loop {
                    for &again in &callees {
                        link(returned, (again, module[again].func_args()));
                    }
                }
            }
        }
        if is_loop {
            link((func, ir, args), (func, ir.results(op)));
        }
        self.carriers.insert((func, op));
        Some(())
    }

    fn add_regions(&mut self, ir: &Body, func: Func, op: Op) {
        if !ops::is_region_control_flow(ir, op) {
            return;
        }
        let ends: SmallVec<[Op; 2]> = (0..ir.regions(op).len())
            .map(|index| ir.block_terminator(ir.region_block(op, index)))
            .collect();
        let mut link = |from, to| self.link((func, op), (func, ir, from), (func, to));
        if let Some(while_op) = ir.cast::<WhileRegion>(op) {
            let forwarded = ir.operands(ends[0]).get(1..).unwrap_or_default();
            for from in [ir.operands(op), forwarded, ir.operands(ends[1])] {
                link(from, ir.args(while_op.cond_block(ir)));
                link(from, ir.args(while_op.body_block(ir)));
                link(from, ir.results(op));
            }
        } else {
            for &end in &ends {
                link(ir.operands(end), ir.results(op));
            }
        }
        self.carriers.extend(ends.into_iter().chain([op]).map(|op| (func, op)));
    }

    fn link(
        &mut self,
        via: (Func, Op),
        (source, ir, from): (Func, &Body, &[Value]),
        (target, to): (Func, &[Value]),
    ) {
        let pairs = from.iter().zip(to).filter(|&(&from, _)| types::is_resource(ir.ty(from)));
        self.all.extend(pairs.map(|(&from, &to)| Flow {
            from: (source, from),
            to: (target, to),
            via,
        }));
    }
}

/// Each argument that is bound to a global tensor, with that global.
pub(super) fn bound_globals(module: &Module) -> Vec<(Handle, GlobalTensor)> {
    let by_name = saved_model::globals(module);
    let mut bound = Vec::new();
    for (func, ir) in module.bodies() {
        bound.extend(ir.func_args().iter().enumerate().filter_map(|(index, &arg)| {
            let global = *by_name.get(saved_model::bound_input(ir, index)?)?;
            Some(((func, arg), module.top().cast(global)?))
        }));
    }
    bound
}
