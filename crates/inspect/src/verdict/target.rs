//! What a cluster is compiled for.

/// The rules that apply to a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// A CPU or a GPU. TensorFlow compiles anew for each value of an input that must be constant.
    Jit,
    /// A TPU, for which the bridge has already moved or refused the ops without a kernel.
    Tpu,
    /// A TPU, for a program that was traced without one in mind.
    AsTpu,
}
