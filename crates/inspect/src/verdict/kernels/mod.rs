//! XLA's kernels for TensorFlow's ops.

#[rustfmt::skip]
mod generated;
mod row;

pub(super) use row::{DataTypes, Need};

use atoll_dialect_tf::signature::{Arg, Signature};
use atoll_ir_core::prelude::*;
use generated::KERNELS;
use row::Row;

/// What XLA asks of the ops of one kind.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    signature: &'static Signature,
    row: &'static Row,
}

/// An operand that a kernel would like to know while it compiles.
pub(super) struct Demand {
    pub name: &'static str,
    pub value: Value,
    pub need: Need,
}

impl Kernel {
    pub(super) fn find(signature: &'static Signature) -> Option<Kernel> {
        let index = KERNELS.binary_search_by_key(&signature.name(), |row| row.0).ok()?;
        Some(Kernel { signature, row: &KERNELS[index] })
    }

    /// The first type of `op` that the kernel does not take, and those that it takes there.
    pub(super) fn unfit_type(self, ir: &Body, op: Op) -> Option<(Type, DataTypes)> {
        // Mostly, each type would do in every place.
        let everywhere = DataTypes::common(self.row.1.iter().map(|&(_, allowed)| allowed));
        let mut values = ir.operands(op).iter().chain(ir.results(op));
        if values.all(|&value| everywhere.contains(ir.ty(value))) {
            return None;
        }
        let inputs = with_args(self.signature.inputs(), ir.operands(op));
        let outputs = with_args(self.signature.outputs(), ir.results(op));
        inputs.chain(outputs).find_map(|(arg, value)| {
            let key = arg.type_attr().or(arg.type_list_attr())?;
            let &(_, allowed) = self.row.1.iter().find(|(name, _)| *name == key)?;
            (!allowed.contains(ir.ty(value))).then(|| (ir.ty(value), allowed))
        })
    }

    pub(super) fn has_demands(self) -> bool {
        !self.row.2.is_empty()
    }

    pub(super) fn demands(self, ir: &Body, op: Op) -> impl Iterator<Item = Demand> {
        with_args(self.signature.inputs(), ir.operands(op)).filter_map(move |(arg, value)| {
            let &(name, need) = self.row.2.iter().find(|(name, _)| *name == arg.name())?;
            Some(Demand { name, value, need })
        })
    }
}

/// Each of `values` with the input or output that it belongs to. The lists of one op are equally long.
fn with_args(
    args: impl ExactSizeIterator<Item = Arg> + Clone,
    values: &[Value],
) -> impl Iterator<Item = (Arg, Value)> {
    let lists = args.clone().filter(|arg| arg.is_list()).count();
    let length = values.len().saturating_sub(args.len() - lists) / lists.max(1);
    let each =
        args.flat_map(move |arg| std::iter::repeat_n(arg, if arg.is_list() { length } else { 1 }));
    each.zip(values.iter().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_fits_the_registry() {
        for (name, types, needs) in KERNELS {
            let Some(signature) = Signature::find(name) else { continue };
            assert!(Kernel::find(signature).is_some(), "{name} is out of order");
            assert!(types.iter().all(|(key, _)| signature.attr(key).is_some()), "{name}");
            let is_input = |input: &str| signature.inputs().any(|arg| arg.name() == input);
            assert!(needs.iter().all(|(input, _)| is_input(input)), "{name}");
        }
    }
}
