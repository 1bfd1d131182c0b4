//! The shardings of a function's arguments and results, as far as they are known.

use crate::prelude::*;
use atoll_dialect_tpu::ops::XLA_SHARDING_V2;
use atoll_dialect_tpu::{Sharding, ShardingKind};
use std::iter::zip;

/// What is known of the sharding of each argument and result, encoded.
#[derive(Clone)]
pub(super) struct Shardings {
    pub args: Vec<Option<Bytes>>,
    pub results: Vec<Option<Bytes>>,
}

/// The sharding that the attributes of `op` give.
pub(super) fn declared(ir: &Body, op: Op) -> Option<Bytes> {
    ir.bytes_attr(op, XLA_SHARDING_V2).or(ir.bytes_attr(op, keys::XLA_SHARDING)).cloned()
}

impl Shardings {
    /// An argument and the result that takes its memory are sharded alike.
    pub(super) fn follow_aliases(&mut self, function: &Body) -> std::result::Result<(), String> {
        for (index, arg) in self.args.iter_mut().enumerate() {
            let output = function.arg_attr(index, keys::ALIASING_OUTPUT).and_then(Attr::as_int);
            let output = output.and_then(|output| usize::try_from(output).ok());
            match (&*arg, output.and_then(|output| self.results.get_mut(output))) {
                (None, Some(result)) => arg.clone_from(result),
                (Some(_), Some(result @ None)) => result.clone_from(arg),
                (Some(arg), Some(Some(result))) if arg != result => {
                    return Err(format!(
                        "shards input {index} unlike the output that takes its memory"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// SPMD cannot keep a tensor on one core, and nothing can tile dimensions that a tensor lacks.
    pub(super) fn can_be_compiled(&self, function: &Body, uses_spmd: bool) -> bool {
        let fits = |(encoded, ty): (&Option<Bytes>, &Type)| {
            let Some(sharding) = encoded.as_ref().and_then(|text| Sharding::parse(text)) else {
                return true;
            };
            match sharding.kind() {
                ShardingKind::Maximal => !uses_spmd,
                ShardingKind::Tiled => ty.rank().is_none_or(|rank| sharding.splits().len() <= rank),
                _ => true,
            }
        };
        zip(&self.args, function.func_inputs()).all(fits)
            && zip(&self.results, function.func_results()).all(fits)
    }
}
