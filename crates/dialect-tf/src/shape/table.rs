//! Which shape function each op has. Ops are named as in TensorFlow's registry, and need not be
//! in the dialect's table.

use super::rule::Rule::{self, *};
use super::rule::Size::Any;
use super::{math, simple, tpu, written};
use crate::signature::{Arg, Signature};
use crate::{Tf, TfTraits};
use atoll_ir_core::OpDef;
use atoll_ir_core::collections::HashMap;
use std::sync::LazyLock;

/// The names of some ops, with spaces between, and the rules for their results.
pub(super) type Row = (&'static str, &'static [Rule]);

/// The rules of a kind of op: those listed for it, or else those that its traits imply.
pub(super) fn rules(def: &'static OpDef) -> Option<&'static [Rule]> {
    let traits = Tf::from_def(def).map_or(TfTraits::empty(), Tf::traits);
    if traits.contains(TfTraits::SAME_TYPE) {
        return Some(&[Typed(math::same_type)]);
    }
    listed(def.name()).or(if traits.contains(TfTraits::BROADCASTS) {
        Some(&[Typed(math::broadcast)])
    } else if traits.contains(TfTraits::SAME_SHAPE) {
        Some(&[Like(0)])
    } else {
        None
    })
}

pub(super) fn listed(full_name: &str) -> Option<&'static [Rule]> {
    static BY_NAME: LazyLock<HashMap<&str, &[Rule]>> = LazyLock::new(|| {
        let rows = simple::ROWS.iter().chain(written::ROWS);
        let mut all = HashMap::with_capacity(1500);
        for &(names, rules) in rows {
            names.split_ascii_whitespace().for_each(|name| {
                all.insert(name, rules);
            });
        }
        all
    });
    let name = full_name.strip_prefix("tf.")?;
    BY_NAME.get(name).copied().or_else(|| match Signature::find(name)? {
        op if name.contains("Dataset") && op.outputs().map(Arg::name).eq(["handle"]) => {
            Some(&[SCALAR])
        }
        _ if name.starts_with("RetrieveTPUEmbedding") => Some(&[MATRIX]),
        _ if name.starts_with("XlaSparseDenseMatmulGradWith") => {
            Some(&[Indexed(tpu::updated_tables::<6>)])
        }
        _ if name.starts_with("XlaSparseDenseMatmulCustomCombinerOnTcGradWith") => {
            Some(&[Indexed(tpu::updated_tables_and_weights::<12>)])
        }
        _ => None,
    })
}

pub(super) const SCALAR: Rule = Sizes(&[]);
pub(super) const VECTOR: Rule = Sizes(&[Any]);
pub(super) const MATRIX: Rule = Sizes(&[Any, Any]);
