//! The versions of a graph: that of the TensorFlow which wrote it, and those that may read it.

use atoll_ir_core::prelude::*;
use atoll_proto::VersionDef;

/// The graph version of the TensorFlow that this follows.
pub(crate) const CURRENT: i32 = 2474;

/// Refuses a graph that says that a reader of our version would misread it.
pub(crate) fn check(versions: &VersionDef) -> Result {
    let problem = if versions.min_consumer > CURRENT {
        format!("needs a reader of version {} or later", versions.min_consumer)
    } else if versions.producer < 0 {
        format!("has the `producer` {}, which no TensorFlow writes", versions.producer)
    } else if versions.bad_consumers.contains(&CURRENT) {
        format!("lists version {CURRENT} among its `bad_consumers`")
    } else {
        return Ok(());
    };
    let message =
        format!("this graph {problem}; Atoll reads as version {CURRENT}, TensorFlow 2.21");
    Err(Diagnostic::error(Loc::Unknown, message).help("save the model with TensorFlow 2.21"))
}

/// The value of a module's `tf.versions`.
pub(crate) fn to_attr(versions: &VersionDef) -> Dict {
    dict! {
        "bad_consumers" => Attr::array(versions.bad_consumers.iter().copied()),
        "min_consumer" => versions.min_consumer,
        "producer" => versions.producer,
    }
}

/// The versions in a module's `tf.versions`, or ours if it has none.
pub(crate) fn from_attr(given: Option<&Dict>) -> VersionDef {
    let Some(given) = given else { return VersionDef { producer: CURRENT, ..Default::default() } };
    let number = |key| given.get(key).and_then(Attr::as_int).unwrap_or(0) as i32;
    let bad = given.get("bad_consumers").and_then(Attr::to_ints).unwrap_or_default();
    VersionDef {
        producer: number("producer"),
        min_consumer: number("min_consumer"),
        bad_consumers: bad.into_iter().map(|bad| bad as i32).collect(),
        ..Default::default()
    }
}
