//! Facts about a module that several passes need. See [`Context::cached`](crate::Context::cached).
