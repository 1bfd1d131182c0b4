//! Constants that differ only in how a kernel rounds, or in the sign of a zero.

use crate::reference::{Answer, Reference};
use atoll_dialect_tf::Tf;
use atoll_generator::checks::{generic, load};
use atoll_ir_core::prelude::*;
use std::io;

/// The generator's ops whose kernels in TensorFlow do not round each step exactly.
const INEXACT: [&str; 6] = ["tf.RealDiv", "tf.Tanh", "tf.Sum", "tf.MatMul", "tf.Sqrt", "tf.AddN"];

/// How far folded floats may differ, as a share of the constant's largest element.
const TOLERANCE: f64 = 1e-4;

/// The cause, if the results are the same once their nearly equal constants are made equal.
pub(crate) fn find(
    reference: &mut Reference,
    input: &[u8],
    theirs: &[u8],
    ours: &[u8],
) -> io::Result<Option<&'static str>> {
    let [input, theirs, ours] = [input, theirs, ours].map(String::from_utf8_lossy);
    let mut causes = vec![(0.0, "TensorFlow loses the sign of a zero")];
    if INEXACT.iter().any(|op| input.contains(op)) {
        causes.push((TOLERANCE, "the last bits of folded values"));
    }
    let all = Vec::from_iter(constants(&theirs).chain(constants(&ours)));
    for (tolerance, cause) in causes {
        // Each constant becomes the first that is near it.
        let unify = |text: &str| {
            all.iter().fold(text.to_owned(), |text, constant| {
                let first = all.iter().find(|other| are_near(constant, other, tolerance));
                text.replace(constant, first.unwrap_or(constant))
            })
        };
        let unified = [unify(&theirs), unify(&ours)];
        if unified != [&*theirs, &*ours]
            && let [Some(theirs), Some(ours)] = unified.map(|text| without_repeats(&text))
            && (reference.difference(&theirs, &ours)?.is_none()
                || tolerance == 0.0 && agree_once_simplified(reference, [&theirs, &ours])?)
        {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}

/// Whether the two differ only in what the sign of a zero kept from being simplified.
fn agree_once_simplified(reference: &mut Reference, both: [&[u8]; 2]) -> io::Result<bool> {
    let mut simplified = |text: &[u8]| {
        let text =
            String::from_utf8_lossy(text).replace("dense<-0.000000e+00>", "dense<0.000000e+00>");
        reference.run(text.as_bytes(), &["canonicalize".into()])
    };
    match (simplified(both[0])?, simplified(both[1])?) {
        (Answer::Done(a), Answer::Done(b)) => Ok(reference.difference(&a, &b)?.is_none()),
        _ => Ok(false),
    }
}

/// The module in `text`, with each of a block's constants once.
fn without_repeats(text: &str) -> Option<Vec<u8>> {
    let mut module = load(text.as_bytes()).ok()?;
    for ir in module.bodies_mut() {
        let mut firsts = HashMap::new();
        for op in ir.snapshot_of(&[Tf::Const]) {
            let key = (ir.parent_block(op), ir.attrs(op).clone(), ir.ty(ir.result(op, 0)));
            let first = *firsts.entry(key).or_insert(op);
            if first != op {
                ir.replace_with_op(op, first);
            }
        }
    }
    Some(generic(&module))
}

/// Each `dense<...> : tensor<...f32>` in `text`.
fn constants(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("dense<").filter_map(|(start, _)| {
        let end = text[start..].match_indices('>').nth(1)?.0;
        Some(&text[start..=start + end]).filter(|constant| constant.ends_with("f32>"))
    })
}

fn are_near(a: &str, b: &str, tolerance: f64) -> bool {
    let (Some((a, a_type)), Some((b, b_type))) = (parse(a), parse(b)) else { return false };
    // A splat has one number for all its elements.
    let pairs = a.iter().cycle().zip(b.iter().cycle());
    let finite = a.iter().filter(|x| x.is_finite());
    let scale = finite.fold(0.0, |scale, x| x.abs().max(scale));
    a_type == b_type
        && pairs
            .take(a.len().max(b.len()))
            .all(|(a, b)| a.to_bits() == b.to_bits() || (a - b).abs() <= tolerance * scale)
}

fn parse(constant: &str) -> Option<(Vec<f64>, &str)> {
    let (numbers, ty) = constant.strip_prefix("dense<")?.split_once('>')?;
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(bits) => Some(f32::from_bits(u32::from_str_radix(bits, 16).ok()?).into()),
        None => text.parse().ok(),
    };
    let numbers = numbers.split(['[', ']', ',', ' ']).filter(|text| !text.is_empty());
    Some((numbers.map(number).collect::<Option<_>>()?, ty))
}

#[test]
fn only_the_last_bits_may_differ() {
    let splat = "dense<1.000000e+00> : tensor<2xf32>";
    assert!(are_near(splat, "dense<[0.99999994, 1.0]> : tensor<2xf32>", TOLERANCE));
    assert!(!are_near(splat, "dense<[1.0, 1.001]> : tensor<2xf32>", TOLERANCE));
    assert!(!are_near(splat, "dense<0x7F800000> : tensor<2xf32>", TOLERANCE));
    assert!(!are_near(splat, "dense<1.000000e+00> : tensor<f32>", TOLERANCE));
}
