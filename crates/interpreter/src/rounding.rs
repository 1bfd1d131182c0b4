//! When two tensors are the same but for rounding, and a table that finds such a twin.

use crate::array::{Array, weight};
use crate::key::Key;
use crate::value::Contents;
use atoll_ir_core::collections::HashMap;
use atoll_kernels::{DType, Result, Tensor};
use std::collections::BTreeSet;

/// The gap between 1 and the next number, and the error that many roundings may add up to.
fn precision(dtype: DType) -> (f64, f64) {
    match dtype {
        DType::F64 | DType::C128 => (f64::EPSILON, 1e-10),
        DType::F16 => (1.0 / 1024.0, 5e-3),
        DType::BF16 => (1.0 / 128.0, 2e-2),
        DType::F8E5M2 | DType::F8E4M3FN => (0.125, 0.125),
        _ => (f32::EPSILON.into(), 2e-5),
    }
}

fn is_inexact(dtype: DType) -> bool {
    dtype.is_float() || dtype.is_complex()
}

/// The elements of a float tensor, or the two parts of each of a complex one.
fn floats(tensor: &Tensor) -> Result<Vec<f64>> {
    let part = match tensor.dtype() {
        DType::C64 => DType::F32,
        DType::C128 => DType::F64,
        _ => return tensor.to_floats(),
    };
    Tensor::from_bytes(part, &[2 * tensor.len()], tensor.to_bytes()?)?.to_floats()
}

/// How two tensors of one type and shape compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Identical,
    WithinRounding,
    /// This is the first element that differs.
    DifferentAt(usize),
    /// The types or the shapes differ.
    Unlike,
}

/// Compares `a` with `b`. If both are updates of `before`, it is the changes that must agree: a
/// training step moves a weight by less than the error that a result may have.
pub(crate) fn compare(a: &Array, b: &Array, before: Option<&Array>) -> Result<Likeness> {
    if a.dtype() != b.dtype() || a.shape() != b.shape() {
        return Ok(Likeness::Unlike);
    }
    let is_sampled = a.is_sample() || b.is_sample();
    let numbers = |array: &Array| if is_sampled { array.lanes() } else { array.to_tensor() };
    let (x, y, dtype) = (numbers(a)?, numbers(b)?, a.dtype());
    if x == y {
        return Ok(Likeness::Identical);
    }
    let first = if dtype == DType::String {
        x.strings()?.iter().zip(y.strings()?.iter()).position(|(x, y)| !is_same_text(x, y))
    } else if is_inexact(dtype) {
        let before = before.filter(|old| old.dtype() == dtype && old.shape() == a.shape());
        let before = before.map(|old| floats(&numbers(old)?)).transpose()?;
        let at = first_far(&floats(&x)?, &floats(&y)?, before.as_deref(), dtype);
        at.map(|at| if dtype.is_complex() { at / 2 } else { at })
    } else {
        let at = x.to_bytes()?.iter().zip(&y.to_bytes()?).position(|(x, y)| x != y);
        at.map(|at| at / dtype.width())
    };
    Ok(first.map_or(Likeness::WithinRounding, Likeness::DifferentAt))
}

fn first_far(x: &[f64], y: &[f64], before: Option<&[f64]>, dtype: DType) -> Option<usize> {
    let (epsilon, tolerance) = precision(dtype);
    let change = |index: usize| (x[index] - before.map_or(0.0, |old| old[index])).abs();
    let finite = || (0..x.len()).map(change).filter(|change| change.is_finite());
    // A sum that cancels keeps the error of its terms, for which the other elements are a guide.
    let typical = finite().sum::<f64>() / finite().count().max(1) as f64;
    (0..x.len()).find(|&index| {
        let (x, y) = (x[index], y[index]);
        if !x.is_finite() || !y.is_finite() {
            return x != y && !(x.is_nan() && y.is_nan());
        }
        (x - y).abs() > 2.0 * epsilon * x.abs() + tolerance * (change(index) + typical)
    })
}

/// Whether two strings differ at most in the last digits of the fractions in them.
fn is_same_text(a: &[u8], b: &[u8]) -> bool {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".-+e".contains(byte);
    let words = |text| <[u8]>::chunk_by(text, |x, y| is_numeric(x) == is_numeric(y));
    let number = |word: &[u8]| std::str::from_utf8(word).ok()?.parse::<f64>().ok();
    let is_close = |(a, b): (&[u8], &[u8])| match (number(a), number(b)) {
        (Some(x), Some(y)) if x == y || a.contains(&b'.') || b.contains(&b'.') => {
            (x - y).abs() <= precision(DType::F32).1 * x.abs()
        }
        _ => a == b,
    };
    words(a).count() == words(b).count() && words(a).zip(words(b)).all(is_close)
}

/// The worst likeness among the tensors of `a` and `b`, and the index of the first that has it.
pub(crate) fn compare_all(a: &Contents, b: &Contents) -> Result<(Likeness, usize)> {
    if a.structure != b.structure || a.arrays.len() != b.arrays.len() {
        return Ok((Likeness::Unlike, usize::MAX));
    }
    let mut worst = (Likeness::Identical, 0);
    for (index, (a, b)) in a.arrays.iter().zip(&b.arrays).enumerate() {
        match compare(a, b, None)? {
            Likeness::Identical => {}
            Likeness::WithinRounding => worst = (Likeness::WithinRounding, index),
            different => return Ok((different, index)),
        }
    }
    Ok(worst)
}

/// A few bytes from which twins can be told.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digest {
    /// A hash of every bit.
    pub(crate) exact: Key,
    /// A hash of what rounding cannot change.
    class: Key,
    /// A weighted sum of the floats, and how far rounding can move it.
    level: f64,
    slack: f64,
}

impl Digest {
    /// `label` is anything else that twins must share.
    pub(crate) fn of(label: Key, contents: &Contents) -> Result<Digest> {
        let class = label.and(contents.structure);
        let mut digest = Digest { exact: class, class, level: 0.0, slack: 0.0 };
        for array in &contents.arrays {
            digest.add(array)?;
        }
        Ok(digest)
    }

    fn add(&mut self, array: &Array) -> Result<()> {
        let is_long_splat = array.numbers().is_splat() && array.len() > crate::array::LARGE;
        let numbers = if is_long_splat { array.lanes()? } else { array.numbers().clone() };
        self.class = self.class.with(array.dtype() as u64).with_sizes(array.shape());
        self.exact = self.exact.and(self.class);
        if array.dtype() == DType::String {
            self.exact = numbers.strings()?.iter().fold(self.exact, Key::with_bytes);
            return Ok(());
        }
        let bits = Key::of(numbers.to_bytes()?);
        self.exact = self.exact.and(bits);
        if !is_inexact(array.dtype()) {
            self.class = self.class.and(bits);
            return Ok(());
        }
        let tolerance = 4.0 * precision(array.dtype()).1;
        for (index, value) in floats(&numbers)?.into_iter().enumerate() {
            if value.abs() < 1e300 {
                self.level += weight(index) * value;
                self.slack += 2.0 * tolerance * value.abs();
            }
        }
        Ok(())
    }
}

/// A table whose keys are equal within rounding.
pub(crate) struct Twins<T> {
    exact: HashMap<Key, Vec<usize>>,
    by_level: BTreeSet<(Key, i64, usize)>,
    entries: Vec<T>,
}

impl<T> Default for Twins<T> {
    fn default() -> Self {
        Twins { exact: HashMap::new(), by_level: BTreeSet::new(), entries: Vec::new() }
    }
}

impl<T> Twins<T> {
    pub(crate) fn insert(&mut self, digest: Digest, entry: T) {
        let same = self.exact.entry(digest.exact).or_default();
        same.push(self.entries.len());
        // One of several identical keys is enough to be found by its level.
        if same.len() == 1 {
            self.by_level.insert((digest.class, ordered(digest.level), self.entries.len()));
        }
        self.entries.push(entry);
    }

    /// The entries with the very same key.
    pub(crate) fn identical(&self, digest: Digest) -> impl Iterator<Item = &T> {
        self.exact.get(&digest.exact).into_iter().flatten().map(|&index| &self.entries[index])
    }

    /// One entry for each key that may be a twin of `digest`.
    pub(crate) fn near(&self, digest: Digest) -> impl Iterator<Item = &T> {
        let low = (digest.class, ordered(digest.level - digest.slack), 0);
        let high = (digest.class, ordered(digest.level + digest.slack), usize::MAX);
        self.by_level.range(low.min(high)..=high).map(|key| &self.entries[key.2])
    }
}

/// An integer that sorts as `level` does.
fn ordered(level: f64) -> i64 {
    let magnitude = level.abs().to_bits() as i64;
    if level < 0.0 { -magnitude } else { magnitude }
}
