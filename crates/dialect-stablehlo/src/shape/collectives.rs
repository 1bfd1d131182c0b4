//! The rules of the ops that exchange data with other devices, or with the host.

use super::site::{Checked, Site, Sizes, require, size};
use crate::attrs::CHANNEL_HANDLE;
use crate::code::Code;
use crate::types::is_token;
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Attr, DYNAMIC, Type, Types};

/// The ops that work within `replica_groups`.
pub(super) fn grouped(site: Site<'_>) -> Checked {
    let group = group_size(site)?;
    if site.op.flag("use_global_device_ids") {
        require!(channel(site, "handle") > 0, "needs a channel to use global device ids");
    }
    let declared = site.op.ir.result_types(site.op.op);
    require!(declared.len() == site.operands.len(), "needs a result for each operand");
    let mut types = Types::new();
    for (index, declared) in declared.into_iter().enumerate() {
        let (mut shape, mut element) = (Sizes::from_slice(site.shape(index)), site.element(index));
        let (rank, wanted) = (shape.len(), declared.shape().unwrap_or_default());
        if matches!(site.op.code, Code::AllReduce | Code::ReduceScatter) {
            element = site.reducer(0, index..index + 1)?[0];
        }
        // How many take part can depend on the partitions, so the result's size is only a multiple.
        match site.op.code {
            Code::AllGather => {
                let axis = site.axis("all_gather_dim", rank)?;
                let whole = wanted.get(axis).copied().unwrap_or(DYNAMIC);
                check_divides(std::mem::replace(&mut shape[axis], whole), whole)?;
            }
            Code::ReduceScatter => {
                let axis = site.axis("scatter_dimension", rank)?;
                let part = wanted.get(axis).copied().unwrap_or(DYNAMIC);
                check_divides(part, std::mem::replace(&mut shape[axis], part))?;
            }
            Code::AllToAll => {
                let count = site.op.int("split_count");
                require!(count == group, "has a `split_count` of {count}, but groups of {group}");
                let (from, to) =
                    (site.axis("split_dimension", rank)?, site.axis("concat_dimension", rank)?);
                check_divides(count, shape[from])?;
                if shape[from] != DYNAMIC {
                    shape[from] /= count;
                }
                if shape[to] != DYNAMIC {
                    shape[to] = size(i128::from(shape[to]) * i128::from(count))?;
                }
            }
            _ => {}
        }
        types.push(Type::tensor(&shape, element));
    }
    Ok(types)
}

fn check_divides(part: i64, whole: i64) -> Checked<()> {
    require!(
        part == DYNAMIC || part > 0 && (whole == DYNAMIC || whole % part == 0),
        "needs {part} to divide a size of {whole}"
    );
    Ok(())
}

/// Checks `replica_groups`, and gives the length of its rows. A -1 fills up a shorter group.
fn group_size(site: Site<'_>) -> Checked<i64> {
    let Some(&[_, size]) =
        site.op.attr("replica_groups").and_then(Attr::as_dense).map(|it| it.shape())
    else {
        return Err("needs a matrix as its `replica_groups`".into());
    };
    let mut ids = site.op.ints("replica_groups");
    if matches!(site.op.code, Code::AllReduce | Code::CrossReplicaSum) {
        ids.retain(|&id| id != -1);
    }
    check_ids("replica_groups", &ids)?;
    let may_skip = matches!(site.op.code, Code::CollectiveBroadcast | Code::CrossReplicaSum);
    require!(
        may_skip || ids.iter().all(|&id| id < ids.len() as i64),
        "leaves a replica out of its `replica_groups`"
    );
    Ok(size)
}

fn check_ids(key: &str, ids: &[i64]) -> Checked<()> {
    let mut seen = HashSet::new();
    for &id in ids {
        require!(id >= 0, "has the negative id {id} in `{key}`");
        require!(seen.insert(id), "has the id {id} twice in `{key}`");
    }
    Ok(())
}

pub(super) fn permute(site: Site<'_>) -> Checked {
    const KEY: &str = "source_target_pairs";
    let shape = site.op.attr(KEY).and_then(Attr::as_dense).map(|pairs| pairs.shape());
    require!(matches!(shape, Some([_, 2])), "needs rows of two in `{KEY}`");
    let ids = site.op.ints(KEY);
    for column in 0..2 {
        check_ids(KEY, &Vec::from_iter(ids.iter().copied().skip(column).step_by(2)))?;
    }
    Ok(site.operands.into())
}

/// `infeed`, `outfeed`, `send` and `recv` each carry tensors, and then a token.
pub(super) fn transfer(site: Site<'_>) -> Checked {
    let declared = site.op.ir.result_types(site.op.op);
    let is_incoming = matches!(site.op.code, Code::Infeed | Code::Recv);
    let carried = if is_incoming { &declared[..] } else { site.operands };
    let first_token = carried.iter().position(|&ty| is_token(ty));
    require!(first_token == Some(carried.len() - 1), "must carry tensors, and then one token");
    if matches!(site.op.code, Code::Send | Code::Recv) {
        let wanted = match (site.op.flag("is_host_transfer"), is_incoming) {
            (false, _) => 1,
            (true, false) => 2,
            (true, true) => 3,
        };
        require!(channel(site, "type") == wanted, "needs a channel of type {wanted}");
    }
    if let Some(layouts) = site.op.attr("layout").and_then(Attr::as_array) {
        let is_list = |layout: &Attr| layout.as_array().is_some() && layout.to_ints().is_some();
        require!(
            layouts.len() == carried.len() - 1 && layouts.iter().all(is_list),
            "needs a list of dimensions in `layout` for each tensor"
        );
    }
    Ok(declared)
}

fn channel(site: Site<'_>, field: &str) -> i64 {
    site.op.fields("channel_handle", &CHANNEL_HANDLE).get(field).and_then(Attr::as_int).unwrap_or(0)
}
