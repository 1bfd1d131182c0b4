//! An IR that reads and writes MLIR's text and bytecode, built for speed.
//!
//! A [`Module`] holds one [`Body`] for each function. A body owns ops, values, blocks and regions,
//! and everything else is a `Copy` handle into it. There is no context object: types and attribute
//! names are interned for the whole process, and attributes are shared by reference count.
//!
//! ```
//! use atoll_ir_core::{Registry, parse_module, rewrite};
//!
//! let text = "func.func @f() -> i32 {
//!   %unused = arith.constant 1 : i32
//!   %two = arith.constant 2 : i32
//!   return %two : i32
//! }";
//! let mut module = parse_module(text.as_bytes(), "f.mlir", &Registry::new())?;
//! module.verify()?;
//! let f = module.lookup("f").expect("the module defines @f");
//! rewrite::eliminate_dead_code(&mut module[f]);
//! assert!(!module.to_string().contains("constant 1"));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod alike;
mod attr;
mod body;
mod builder;
pub mod bytecode;
mod call_graph;
pub mod collections;
mod def;
mod dense;
mod diagnostic;
mod dict;
mod dominance;
mod effects;
mod expect;
mod float;
mod function_type;
mod interfaces;
mod intern;
pub mod limits;
mod loc;
mod marks;
mod module;
mod nearby;
pub mod ops;
mod parse;
mod print;
mod registry;
mod remark;
mod resource;
pub mod rewrite;
mod types;
mod verify;

pub use attr::{Attr, AttrDef, Bytes, DialectAttr, OpaqueAttr, SymbolRef};
pub use body::{
    Block, Body, Handle, HandleMap, NewOp, Op, Ops, Owner, Position, Region, Use, Uses, Value,
    ValueMap, Visibility, Walk, WalkPost,
};
pub use builder::Builder;
pub use call_graph::CallGraph;
pub use def::{Count, Fold, Folded, Hooks, Kind, OpDef, Traits, View};
pub use dense::Dense;
pub use diagnostic::{Diagnostic, Result, Severity};
pub use dict::{Dict, Key};
pub use dominance::Dominance;
pub use effects::{Access, Effect, EffectList, Effects};
pub use float::FloatKind;
pub use function_type::FunctionType;
pub use interfaces::{
    AlwaysInline, CallSite, Caster, Constants, Flow, Inlining, OperandTypes, RegionBranch,
    ShapeFunction, Types,
};
pub use intern::{check_interned_bytes, intern, interned_bytes};
pub use loc::{FileName, KnownLoc, Loc, LocKind};
pub use module::{Func, Item, Module};
pub use parse::{
    Operand, Parser, RegionArg, parse_attr, parse_module, parse_module_at, parse_type,
};
pub use print::{AttrWriter, PrintOptions, Printer};
pub use registry::{Dialect, Registry, TypeDef};
pub use remark::{Remark, Remarks};
pub use resource::Resource;
pub use types::{DYNAMIC, Sign, Type, TypeKind};

/// What nearly every pass needs, for a glob import.
pub mod prelude {
    pub use crate::collections::{HashMap, HashSet, IndexMap, IndexSet};
    pub use crate::{
        Attr, Block, Body, Builder, Bytes, CallGraph, DYNAMIC, Dense, Diagnostic, Dict, Func,
        FunctionType, HandleMap, Loc, Module, Op, Owner, Position, Region, Remark, Result, Traits,
        Type, Use, Value, ValueMap, View, Visibility, dict,
    };
}
