//! Draws modules: one stage as [`svg`] or [`dot`], or a whole run of passes as a [`Page`].
//!
//! ```
//! use atoll_inspect::view::Page;
//! use atoll_passes::{Pipeline, Runner, generic};
//!
//! let text = "func.func @f() { %0 = arith.constant 1 : i32 \n return }";
//! let mut module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &atoll_passes::registry())?;
//! let mut page = Page::new("f.mlir", text.as_bytes(), &module);
//! Runner::new().run_observed(&Pipeline::of(&generic::CSE), &mut module, &mut page)?;
//! assert!(page.to_html().starts_with("<!doctype html>"));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod build;
mod colour;
mod diff;
mod dot;
mod groups;
mod labels;
mod lineage;
mod page;
mod scene;
mod stacks;
mod svg;

pub use dot::dot;
pub use page::Page;
pub use svg::svg;
