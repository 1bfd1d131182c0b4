//! Works out the attributes that a node needs and its op leaves to the types of its values.

use crate::op_type::{Arg, OpType, said_by_results};
use atoll_dialect_tf::{Tf, attrs, types};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use smallvec::SmallVec;

/// How many tensors each input, or each output, of a node stands for.
pub(super) type Counts = SmallVec<[usize; 4]>;

/// Shares `total` tensors among `args`. Lists whose length nothing gives share equally.
pub(super) fn counts(
    args: &[Arg],
    total: usize,
    ty: &OpType,
    attrs: &Dict,
    segments: Key,
) -> Option<Counts> {
    let counts: Counts = match attrs.get(segments).and_then(Attr::to_ints) {
        Some(sizes) => sizes.into_iter().map(|size| size as u32 as usize).collect(),
        None => {
            let is_derived = |key: &str| ty.derived.contains(&key);
            let given = |arg: &Arg| {
                arg.count(attrs).filter(|&count| {
                    count <= total
                        && !is_derived(&arg.number_attr)
                        && !is_derived(&arg.type_list_attr)
                })
            };
            let open = args.iter().filter(|arg| given(arg).is_none()).count();
            let left = total.checked_sub(args.iter().filter_map(given).sum())?;
            args.iter().map(|arg| given(arg).unwrap_or_else(|| left / open)).collect()
        }
    };
    (counts.len() == args.len() && counts.iter().sum::<usize>() == total).then_some(counts)
}

/// Adds the types and lengths that `args` take from attributes, given the `tensors` that they stand for.
pub(super) fn add_arg_attrs(
    args: &[Arg],
    counts: &[usize],
    mut tensors: &[Type],
    out: &mut Vec<(Key, Attr)>,
) {
    let element = |ty: &Type| Attr::from(types::drop_ref(ty.element()));
    for (arg, &count) in args.iter().zip(counts) {
        let own = tensors.split_off(..count).unwrap_or_default();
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

/// Adds the attributes of a `kind` that repeat the shapes of its `results`, or what those hold.
pub(super) fn add_result_attrs(kind: Tf, results: &[Type], out: &mut Vec<(Key, Attr)>) {
    let held = results.first().and_then(|&ty| types::subtypes(ty).first().copied());
    for &key in said_by_results(kind) {
        let value = match key {
            "dtype" | "element_dtype" => held.map(|ty| ty.element().into()),
            "shape" => held
                .filter(|_| kind == Tf::VarHandleOp)
                .or(results.first().copied())
                .map(|ty| attrs::shape(ty.shape())),
            _ => Some(Attr::array(results.iter().map(|ty| attrs::shape(ty.shape())))),
        };
        if let Some(value) = value {
            out.push((key, value));
        }
    }
}
