//! Works out the attributes that a node needs and its op leaves to the types of its values.

use crate::op_type::{Arg, OpType, said_by_results};
use atoll_dialect_tf::{Tf, attrs, types};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use smallvec::SmallVec;

type Counts = SmallVec<[usize; 4]>;

/// The operands or the results of an op, shared among the inputs or the outputs of its kind.
pub(super) struct Tensors<'a> {
    pub types: &'a [Type],
    args: &'a [Arg],
    /// How many tensors each of `args` stands for.
    counts: Counts,
}

impl<'a> Tensors<'a> {
    /// `None` if they cannot be shared. The attribute `segments` may say how, on an op with `attrs`.
    pub(super) fn new(
        types: &'a [Type],
        args: &'a [Arg],
        ty: &OpType,
        attrs: &Dict,
        segments: Key,
    ) -> Option<Self> {
        let counts: Counts = match attrs.get(segments).and_then(Attr::to_ints) {
            Some(sizes) => sizes.into_iter().map(|size| size as u32 as usize).collect(),
            None => share(types.len(), args, ty, attrs)?,
        };
        if counts.len() != args.len() || counts.iter().sum::<usize>() != types.len() {
            return None;
        }
        Some(Tensors { types, args, counts })
    }

    /// For each tensor, the name of its input or output and its index in that.
    pub(super) fn ports(&self) -> impl Iterator<Item = (&'a str, usize)> {
        let counted = self.args.iter().zip(&self.counts);
        counted.flat_map(|(arg, &count)| (0..count).map(|index| (arg.name.as_str(), index)))
    }

    /// Adds the attributes that give their types and their number.
    pub(super) fn add_attrs(&self, out: &mut Vec<(Key, Attr)>) {
        let element = |ty: &Type| Attr::from(types::drop_ref(ty.element()));
        let mut rest = self.types;
        for (arg, &count) in self.args.iter().zip(&self.counts) {
            let own = rest.split_off(..count).unwrap_or_default();
            if let Some(first) = own.first()
                && !arg.type_attr.is_empty()
            {
                out.push((intern(&arg.type_attr), element(first)));
            }
            if !arg.number_attr.is_empty() {
                out.push((intern(&arg.number_attr), Attr::from(count as i64)));
            }
            if !arg.type_list_attr.is_empty() {
                out.push((intern(&arg.type_list_attr), Attr::array(own.iter().map(element))));
            }
        }
    }
}

/// Shares `total` tensors among `args`. Lists whose length nothing gives share equally.
fn share(total: usize, args: &[Arg], ty: &OpType, attrs: &Dict) -> Option<Counts> {
    let is_derived = |key: &str| ty.derived.contains(&key);
    let given = |arg: &Arg| {
        if is_derived(&arg.number_attr) || is_derived(&arg.type_list_attr) {
            return None;
        }
        arg.count(attrs).filter(|&count| count <= total)
    };
    let open = args.iter().filter(|arg| given(arg).is_none()).count();
    let left = total.checked_sub(args.iter().filter_map(given).sum())?;
    Some(args.iter().map(|arg| given(arg).unwrap_or_else(|| left / open)).collect())
}

/// Adds the attributes of a `kind` that repeat the shapes of its `results`, or what those hold.
pub(super) fn add_result_attrs(kind: Tf, results: &[Type], out: &mut Vec<(Key, Attr)>) {
    let held = results.first().and_then(|&ty| types::subtypes(ty).first());
    let shape = |ty: &Type| attrs::shape(ty.shape());
    for &key in said_by_results(kind) {
        let value = match key {
            "dtype" | "element_dtype" => held.map(|ty| ty.element().into()),
            "shape" if kind == Tf::VarHandleOp => held.or(results.first()).map(shape),
            "shape" => results.first().map(shape),
            _ => Some(Attr::array(results.iter().map(shape))),
        };
        if let Some(value) = value {
            out.push((key, value));
        }
    }
}
