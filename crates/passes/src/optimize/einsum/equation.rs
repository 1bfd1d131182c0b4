//! The equation of an `Einsum`, with its ellipses spelled out.

/// Names a dimension. Those that an ellipsis stands for are counted from its end, as they broadcast.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Letter(u8),
    Batch(usize),
}

/// A label for each dimension of each operand and of the result. None repeats within one of them.
pub(super) struct Equation {
    pub inputs: Vec<Vec<Label>>,
    pub output: Vec<Label>,
}

/// Matching labels is quadratic in the rank, and no tensor has more dimensions than this.
const MAX_RANK: usize = 254;

impl Equation {
    /// Reads `text` for operands of these ranks. Traces and implicit outputs give `None`.
    pub(super) fn parse(text: &str, ranks: &[usize]) -> Option<Equation> {
        let (inputs, output) = text.split_once("->")?;
        if inputs.split(',').count() != ranks.len() || ranks.iter().any(|&rank| rank > MAX_RANK) {
            return None;
        }
        let (mut labelled, mut widest) = (Vec::new(), 0);
        for (term, &rank) in inputs.split(',').zip(ranks) {
            let batch = rank.checked_sub(term.bytes().filter(|&c| c != b'.').count())?;
            labelled.push(labels(term, batch).filter(|labels| labels.len() == rank)?);
            widest = widest.max(batch);
        }
        let output = labels(output, widest)?;
        let is_bound = |label| labelled.iter().any(|input| input.contains(label));
        output.iter().all(is_bound).then_some(Equation { inputs: labelled, output })
    }
}

/// The labels of `term`, in which an ellipsis stands for `batch` dimensions.
fn labels(term: &str, batch: usize) -> Option<Vec<Label>> {
    let (before, batch, after) = match term.split_once("...") {
        Some((before, after)) => (before, batch, after),
        None => (term, 0, ""),
    };
    let mut is_seen = [false; 256];
    for letter in before.bytes().chain(after.bytes()) {
        if !letter.is_ascii_alphabetic()
            || std::mem::replace(&mut is_seen[usize::from(letter)], true)
        {
            return None;
        }
    }
    let head = before.bytes().map(Label::Letter).chain((0..batch).rev().map(Label::Batch));
    Some(head.chain(after.bytes().map(Label::Letter)).collect())
}

/// Where each of `wanted` is among `labels`.
pub(super) fn positions(labels: &[Label], wanted: &[Label]) -> Vec<i64> {
    let position = |label| labels.iter().position(|other| other == label);
    wanted.iter().filter_map(position).map(|index| index as i64).collect()
}

/// Those of `labels` that `keep` accepts.
pub(super) fn select(labels: &[Label], keep: impl Fn(&Label) -> bool) -> Vec<Label> {
    labels.iter().copied().filter(keep).collect()
}
