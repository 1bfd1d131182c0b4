//! Gives each handle of a function its set of resources, in one walk.

use super::forwarding::{Forwarding, is_wrapper};
use super::sets::{FunctionAliases, ResourceId, UNKNOWN, makes_new_resource};
use crate::analysis::callees::callee_name;
use crate::prelude::*;
use crate::threads::side_by_side;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::ops;
use atoll_ir_core::{Access, Effects};
use std::ops::Range;

pub(super) fn analyze(ir: &Body, forwarding: &Forwarding<'_>) -> FunctionAliases {
    let (spans, args) = (HandleMap::with_capacity(ir.value_count()), ir.func_args().len());
    let (mut pool, values) = (Vec::with_capacity(2 * args + 1), Vec::with_capacity(2 * args));
    pool.push(UNKNOWN);
    let found = FunctionAliases { spans, pool, values, ..FunctionAliases::default() };
    let mut walk = Walk { ir, forwarding, found, named: HashMap::new(), last_id: UNKNOWN.0 };
    let makes_handle = |&op: &Op| ir.results(op).iter().any(|&it| types::is_resource(ir.ty(it)));
    // With many replicas, the arguments are as much work as the ops.
    let ((), ops) = side_by_side(
        ir,
        || walk.assign_args(),
        || Vec::from_iter(ir.nested_post(ir.root()).filter(makes_handle)),
    );
    // Within one replica, each argument of a replicate is a resource of its own.
    for replicate in ir.snapshot::<Replicate>() {
        for &arg in ir.args(ir.body(replicate)) {
            if walk.is_handle(arg) {
                walk.assign_new(arg);
            }
        }
    }
    for op in ops {
        walk.visit(op);
    }
    walk.found
}

/// What makes two handles that do not derive from each other the same resource.
#[derive(PartialEq, Eq, Hash)]
enum Name<'a> {
    Argument(i64),
    /// A container, a shared name and a device.
    Shared([&'a [u8]; 3]),
    /// Only the kind of resource is known, so all of that kind count as one.
    Kind(&'static str),
}

struct Walk<'a> {
    ir: &'a Body,
    forwarding: &'a Forwarding<'a>,
    found: FunctionAliases,
    named: HashMap<Name<'a>, Range<u32>>,
    last_id: u32,
}

impl<'a> Walk<'a> {
    fn assign_args(&mut self) {
        for (arg, id) in self.ir.func_args_with(keys::RESOURCE_ARG_UNIQUE_ID) {
            if !self.is_handle(arg) {
                continue;
            }
            match id.and_then(Attr::as_int) {
                Some(id) => self.assign_named(arg, Some(Name::Argument(id))),
                None => self.assign_new(arg),
            }
        }
    }

    fn visit(&mut self, op: Op) {
        let (ir, forwarding) = (self.ir, self.forwarding);
        match Tf::of(ir, op) {
            Some(Tf::While) => {
                let body = ir.symbol_attr(op, keys::BODY);
                let arg = |index| forwarding.function_arg(body?, index);
                self.visit_loop(op, &(0..ir.results(op).len()).map(arg).collect::<Vec<_>>());
            }
            Some(Tf::WhileRegion) => {
                let body = ir.regions(op).get(1).and_then(|&body| ir.blocks(body).first());
                let args = body.map(|&body| forwarding.block_args(ir, body));
                self.visit_loop(op, &args.unwrap_or_default());
            }
            _ => {
                for &result in ir.results(op) {
                    if self.is_handle(result) {
                        self.visit_result(op, result);
                    }
                }
            }
        }
    }

    fn visit_result(&mut self, op: Op, result: Value) {
        let (ir, forwarding, index) = (self.ir, self.forwarding, self.ir.index_of(result));
        match Tf::of(ir, op) {
            Some(Tf::VarHandleOp | Tf::SummaryWriter) => {
                let text = |key| ir.bytes_attr(op, key).map_or(&[][..], |text| text);
                let name = [keys::CONTAINER, keys::SHARED_NAME, keys::DEVICE].map(text);
                self.assign_named(
                    result,
                    (name[1] != keys::ANONYMOUS.as_bytes()).then_some(Name::Shared(name)),
                );
            }
            Some(kind) if makes_new_resource(kind) => self.assign_new(result),
            Some(Tf::TPUReplicatedInput) => self.assign_any(result, Some(ir.operands(op))),
            Some(Tf::If | Tf::Case) => {
                let source = |branch| {
                    ir.operands(op).get(1 + forwarding.function_arg(branch, index)?).copied()
                };
                let sources: Option<Vec<_>> =
                    ops::branch_names(ir, op).into_iter().map(source).collect();
                self.assign_any(result, sources.as_deref());
            }
            Some(Tf::IfRegion | Tf::CaseRegion) => {
                let source = |&region: &Region| {
                    ir.operands(ir.last_op(*ir.blocks(region).first()?)?).get(index).copied()
                };
                let sources: Option<Vec<_>> = ir.regions(op).iter().map(source).collect();
                self.assign_any(result, sources.as_deref());
            }
            kind if matches!(kind, Some(Tf::Identity | Tf::IdentityN | Tf::Cast))
                || is_wrapper(ir, op)
                || callee_name(ir, op).is_some() =>
            {
                let source = forwarding.source(ir, result);
                self.assign_any(result, source.as_ref().map(std::slice::from_ref));
            }
            _ => match allocated_kind(ir, op, result) {
                Some(kind) => self.assign_named(result, Some(Name::Kind(kind))),
                None => self.assign_any(result, None),
            },
        }
    }

    /// After any number of iterations, a result is one of the operands that `args` leads back to.
    fn visit_loop(&mut self, op: Op, args: &[Option<usize>]) {
        let ir = self.ir;
        let mut seen = IndexSet::default();
        for (index, &result) in ir.results(op).iter().enumerate() {
            if !self.is_handle(result) {
                continue;
            }
            seen.clear();
            let mut next = Some(index);
            while let Some(index) = next.filter(|&index| seen.insert(index)) {
                next = args.get(index).copied().flatten();
            }
            let operand = |&index: &usize| ir.operands(op).get(index).copied();
            let sources: Option<Vec<_>> = next.and_then(|_| seen.iter().map(operand).collect());
            self.assign_any(result, sources.as_deref());
        }
    }

    /// Makes `handle` the resource called `name`, or else a new one.
    fn assign_named(&mut self, handle: Value, name: Option<Name<'a>>) {
        let Some(name) = name else { return self.assign_new(handle) };
        if let Some(span) = self.named.get(&name) {
            return self.assign(handle, span.clone());
        }
        self.assign_new(handle);
        self.named.insert(name, self.found.spans[handle].clone());
    }

    #[inline(always)]
    fn assign_new(&mut self, handle: Value) {
        let start = self.found.pool.len() as u32;
        self.last_id += 1;
        self.found.pool.push(ResourceId(self.last_id));
        self.assign(handle, start..start + 1);
    }

    /// Makes `handle` any one of `sources`, or else unknown.
    fn assign_any(&mut self, handle: Value, sources: Option<&[Value]>) {
        let span = |&source: &Value| self.found.spans.get(source).cloned().unwrap_or(0..1);
        let mut spans = sources.unwrap_or_default().iter().map(span);
        let first = spans.next().unwrap_or(0..1);
        if spans.clone().all(|span| span == first) {
            return self.assign(handle, first);
        }
        let mut ids = Vec::with_capacity(1 + spans.len());
        for span in [first].into_iter().chain(spans) {
            ids.extend_from_slice(&self.found.pool[span.start as usize..span.end as usize]);
        }
        ids.sort_unstable();
        ids.dedup();
        let start = self.found.pool.len() as u32;
        self.found.pool.extend(ids);
        self.assign(handle, start..self.found.pool.len() as u32);
    }

    #[inline(always)]
    fn assign(&mut self, handle: Value, span: Range<u32>) {
        self.found.spans.insert(handle, span);
        self.found.values.push(handle);
    }

    fn is_handle(&self, value: Value) -> bool {
        types::is_resource(self.ir.ty(value))
    }
}

/// The kind of resource that `op` creates as `result`.
fn allocated_kind(ir: &Body, op: Op, result: Value) -> Option<&'static str> {
    let Effects::Computed(effects) = ir.def(op).effects() else { return None };
    let effects = effects(ir, op)?;
    Some(effects.iter().find(|e| e.access == Access::Alloc && e.on == Some(result))?.resource)
}
