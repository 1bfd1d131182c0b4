//! What is said when a pass is asked for wrongly.

use std::fmt;

/// A pass, an option or a pipeline that was asked for wrongly.
#[derive(Clone, Debug)]
pub struct PipelineError {
    message: String,
    suggestion: Option<&'static str>,
}

/// The known name that `name` most likely is a slip for.
pub(crate) fn closest(
    name: &str,
    known: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    let score = |candidate: &str| {
        let similarity = strsim::normalized_damerau_levenshtein(name, candidate);
        if name.len() > 4 && candidate.contains(name) {
            similarity.max(0.6) + similarity / 10.0
        } else {
            similarity
        }
    };
    let best =
        known.map(|candidate| (score(candidate), candidate)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(score, _)| *score >= 0.6).map(|(_, candidate)| candidate)
}

impl PipelineError {
    pub(crate) fn new(message: String) -> Self {
        PipelineError { message, suggestion: None }
    }

    pub(crate) fn suggesting(self, suggestion: Option<&'static str>) -> Self {
        PipelineError { suggestion, ..self }
    }
}

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.suggestion.map_or(Ok(()), |name| write!(f, "; did you mean `{name}`?"))
    }
}

impl std::error::Error for PipelineError {}
