//! What ops read and write.

use crate::analysis::aliases::ResourceId;

/// Something that ops read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Resource {
    /// It may be any resource but a channel.
    Unknown,
    /// What a handle refers to.
    Handle(ResourceId),
    /// State that has no handle, such as the queue of an embedding engine, numbered in the module.
    State(u32),
    /// One end of a channel, or state inside a replicate, numbered in the module. Only ops that name it touch it.
    Channel(u32),
}

/// What an op does to one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ResourceAccess {
    /// The resource.
    pub resource: Resource,
    /// Whether the op leaves it as it is.
    pub is_read_only: bool,
}

impl ResourceAccess {
    pub(super) const ANYTHING: Self =
        ResourceAccess { resource: Resource::Unknown, is_read_only: false };
}
