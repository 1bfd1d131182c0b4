//! `atoll._native`: calls the crate `atoll` for the Python package. `_native.pyi` gives its interface.
#![cfg(feature = "extension")]

mod jobs;
mod module;
mod request;
mod threads;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
