//! Which shape function each op has. Ops are named as in TensorFlow's registry, and need not be
//! in the dialect's table.

use super::rule::Rule::{self, *};
use super::rule::{MATRIX, Row, SCALAR};
use super::{host, math, simple, tpu, written};
use crate::signature::{Arg, Signature};
use crate::table::COUNT;
use crate::{Tf, TfTraits};
use atoll_ir_core::OpDef;
use std::sync::OnceLock;

/// The rules of a kind of op: those listed for it, or else those that its traits imply.
pub(super) fn rules(def: &'static OpDef) -> Option<&'static [Rule]> {
    static FOUND: [OnceLock<Option<&[Rule]>>; COUNT] = [const { OnceLock::new() }; COUNT];
    match Tf::from_def(def) {
        Some(kind) => *FOUND[kind as usize].get_or_init(|| find_rules(def, kind.traits())),
        None => listed(def.name()),
    }
}

fn find_rules(def: &'static OpDef, traits: TfTraits) -> Option<&'static [Rule]> {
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
    let name = full_name.strip_prefix("tf.")?;
    find_row(name).or_else(|| of_family(name))
}

/// The rules of an op that its name tells. The registry is searched last, as that costs the most.
fn of_family(name: &str) -> Option<&'static [Rule]> {
    let makes_handle = |op: &Signature| op.outputs().map(Arg::name).eq(["handle"]);
    let rules: &[Rule] = if name.contains("Dataset") && makes_handle(Signature::find(name)?) {
        &[SCALAR]
    } else if name.starts_with("RetrieveTPUEmbedding") {
        &[MATRIX]
    } else if name.starts_with("XlaSparseDenseMatmulGradWith") {
        &[Indexed(tpu::updated_tables::<6>)]
    } else if name.starts_with("XlaSparseDenseMatmulCustomCombinerOnTcGradWith") {
        &[Indexed(tpu::updated_tables_and_weights::<12>)]
    } else {
        return None;
    };
    Signature::find(name).map(|_| rules)
}

/// The slots of [`INDEX`].
const SLOTS: usize = 4096;
const FREE: [u16; 2] = [u16::MAX; 2];

/// A hash table of the names in the rows, each as its row and where it starts there. It is built by
/// the compiler, since building it would take a twentieth of the time of a small model.
#[allow(long_running_const_eval)]
static INDEX: [[u16; 2]; SLOTS] = {
    let (mut slots, mut index) = ([FREE; SLOTS], 0);
    while index < simple::ROWS.len() + written::ROWS.len() + host::ROWS.len() {
        let (names, mut start) = (row(index).0.as_bytes(), 0);
        while start < names.len() {
            let (mut slot, len) = hash_word(names, start);
            if len > 0 {
                while slots[slot][0] != FREE[0] {
                    slot = (slot + 1) % SLOTS;
                }
                slots[slot] = [index as u16, start as u16];
            }
            start += len + 1;
        }
        index += 1;
    }
    slots
};

fn find_row(name: &str) -> Option<&'static [Rule]> {
    let slots = (hash_word(name.as_bytes(), 0).0..).map(|slot| INDEX[slot % SLOTS]);
    let rules = |[index, start]: [u16; 2]| {
        let (names, rules) = row(index.into());
        let rest = names[usize::from(start)..].strip_prefix(name)?;
        rest.bytes().next().is_none_or(|next| next.is_ascii_whitespace()).then_some(rules)
    };
    // Of several rows with one name, the last counts.
    slots.take_while(|&slot| slot != FREE).filter_map(rules).last()
}

const fn row(mut index: usize) -> Row {
    let (tables, mut table) = ([simple::ROWS, written::ROWS, host::ROWS], 0);
    while index >= tables[table].len() {
        index -= tables[table].len();
        table += 1;
    }
    tables[table][index]
}

/// The first slot for the word at `start`, and its length.
const fn hash_word(text: &[u8], start: usize) -> (usize, usize) {
    let (mut hash, mut end) = (0_u32, start);
    while end < text.len() && !text[end].is_ascii_whitespace() {
        hash = (hash ^ text[end] as u32).wrapping_mul(0x0100_0193);
        end += 1;
    }
    ((hash ^ hash >> 16) as usize % SLOTS, end - start)
}
