//! Completes a user's options with what the model and the machine say.

use atoll_interpreter::{Arrays, Options};
use sysinfo::System;

/// `options` with the variables of each of `checkpoints` that it has no value for yet.
pub(super) fn with_weights<const N: usize>(
    options: &Options,
    checkpoints: [&Arrays; N],
) -> Options {
    let mut options = options.clone();
    for (name, value) in checkpoints.into_iter().flatten() {
        options.weights.entry(name.clone()).or_insert_with(|| value.clone());
    }
    options
}

/// The most bytes that this process could ever hold, if that is known.
pub(super) fn machine_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory);
    (memory > 0).then(|| memory + system.total_swap())
}
