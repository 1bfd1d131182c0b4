//! `launch` and `cluster`: one region whose ops share a device, or are compiled together.

use crate::prelude::*;
use crate::terminator::{Return, wrapped_op};
use crate::users::can_take;
use atoll_dialect_tf::ops::AssignVariable;
use atoll_ir_core::{Flow, OpDef, RegionBranch};

type Values = smallvec::SmallVec<[Value; 4]>;

op! {
    /// Runs its body on one device.
    pub struct Launch = "tf_device.launch";
}

impl Launch {
    /// Adds a launch on `device`. `body` adds its ops and returns its results.
    pub fn build<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        device: impl Into<Bytes>,
        body: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let op = b.op(Self::DEF, &[], &[], dict! { DEVICE => device.into() });
        add_returning_body(b, op, body);
        Launch(op)
    }

    /// Puts `op` inside a new launch on `device`, which takes its place and all its uses.
    pub fn wrap(ir: &mut Body, device: impl Into<Bytes>, op: Op) -> Self {
        Launch(wrap(ir, Self::DEF, dict! { DEVICE => device.into() }, op))
    }

    /// The device, or an alias that an enclosing `replicate` defines.
    pub fn device(self, ir: &Body) -> &Bytes {
        ir.bytes_attr(self, DEVICE).expect("a verified launch has a device")
    }

    /// The launch's one op, if it has just one and returns exactly its results.
    pub fn wrapped_op(self, ir: &Body) -> Option<Op> {
        wrapped_op(ir, ir.body(self))
    }
}

impl Hooks for Launch {
    const OPERANDS: Count = Count::NONE;
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::SINGLE_BLOCK;
    const PROPERTIES: &'static [Key] = &[DEVICE];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_terminator::<Return>(self)?;
        ir.expect_attr(self, DEVICE, "a string", Attr::as_bytes).map(drop)
    }

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::new(Flow::Once, &[]))
    }

    /// A launch with no ops gives way to what it returns, if its users can take that.
    fn canonicalize(self, ir: &mut Body) -> bool {
        let end = ir.terminator(self);
        let gives_way = ir.prev_op(end).is_none()
            && returns_results(ir, self.op())
            && std::iter::zip(ir.results(self), ir.operands(end))
                .all(|(&result, &value)| can_take(ir, result, value));
        if gives_way {
            ir.dissolve(self);
        }
        gives_way
    }
}

op! {
    /// Groups ops that are compiled together.
    pub struct Cluster = "tf_device.cluster";
}

impl Cluster {
    /// Adds a cluster. `body` adds its ops and returns its results.
    pub fn build<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        attrs: Dict,
        body: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let op = b.op(Self::DEF, &[], &[], attrs);
        add_returning_body(b, op, body);
        Cluster(op)
    }

    /// Puts `op` inside a new cluster, which takes its place and all its uses.
    pub fn wrap(ir: &mut Body, attrs: Dict, op: Op) -> Self {
        Cluster(wrap(ir, Self::DEF, attrs, op))
    }
}

impl Hooks for Cluster {
    const OPERANDS: Count = Count::NONE;
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::SINGLE_BLOCK;
    const PROPERTIES: &'static [Key] = &["policy"];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_terminator::<Return>(self).map(drop)
    }

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::new(Flow::Once, &[]))
    }

    /// Drops the results that are strings from outside, which a device could not return. One that
    /// is written to a variable stays, so that the program can update the variable in place.
    fn canonicalize(self, ir: &mut Body) -> bool {
        if !returns_results(ir, self.op()) {
            return false;
        }
        let (end, block) = (ir.terminator(self), ir.body(self));
        let is_written = |result| ir.users(result).any(|user| ir.isa::<AssignVariable>(user));
        let is_kept: Vec<bool> = std::iter::zip(ir.results(self), ir.operands(end))
            .map(|(&result, &value)| {
                !atoll_dialect_tf::types::is_string(ir.ty(value))
                    || ir.value_block(value) == Some(block)
                    || is_written(result)
                    || !can_take(ir, result, value)
            })
            .collect();
        if !is_kept.contains(&false) {
            return false;
        }
        for index in (0..is_kept.len()).filter(|&index| !is_kept[index]) {
            ir.replace_uses(ir.result(self, index), ir.operand(end, index));
        }
        ir.retain_operands(end, |index, _| is_kept[index]);
        ir.retain_results(self, |index| is_kept[index]);
        true
    }
}

/// Whether the body of `op` takes nothing and returns a value for each result.
fn returns_results(ir: &Body, op: Op) -> bool {
    ir.args(ir.body(op)).is_empty() && ir.operands(ir.terminator(op)).len() == ir.results(op).len()
}

fn wrap(ir: &mut Body, kind: &'static OpDef, attrs: Dict, op: Op) -> Op {
    let (results, types) = (Values::from(ir.results(op)), ir.result_types(op));
    let wrapper = ir.before(op).op(kind, &[], &types, attrs);
    ir.replace_results(op, &Values::from(ir.results(wrapper)));
    let block = ir.add_body(wrapper, &[]);
    let mut b = ir.at_end(block);
    b.insert(op);
    Return::build(&mut b, &results);
    wrapper
}

fn add_returning_body<R: AsRef<[Value]>>(
    ir: &mut Body,
    op: Op,
    body: impl FnOnce(&mut Builder<'_>) -> R,
) {
    let block = ir.add_body(op, &[]);
    let results = body(&mut ir.at_end(block));
    Return::build(&mut ir.at_end(block), results.as_ref());
    for &result in results.as_ref() {
        ir.push_result(op, ir.ty(result));
    }
}
