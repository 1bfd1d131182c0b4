//! Names an op or an argument as the user knows it.

use crate::frames::user_position;
use crate::text::{clip, printable, without_function};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use std::fmt;

/// An op or an argument of the user's program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    /// The kind of op, or `%argN` for an argument of a function.
    pub op: String,
    /// The name of the node, the argument or the variable.
    pub name: Option<String>,
    /// The file and the line.
    pub position: Option<(String, u32)>,
}

impl Site {
    pub(super) fn new(op: &str, loc: &Loc) -> Site {
        let name = loc.node_name().map(|name| without_function(&name.to_str_lossy()).to_owned());
        Site {
            op: op.into(),
            name,
            position: user_position(loc).map(|(file, line, _)| (file.into(), line)),
        }
    }

    pub(super) fn of_op(ir: &Body, op: Op) -> Site {
        let site = Site::new(ir.name(op), ir.loc(op));
        let shared_name = ir.bytes_attr(op, keys::SHARED_NAME).filter(|name| !name.is_empty());
        Site { name: site.name.or(shared_name.map(Bytes::to_string)), ..site }
    }
}

/// Names the values of one function.
pub(super) struct Sites<'a> {
    ir: &'a Body,
    /// The names that an entry function gives its arguments, which it keeps in one string.
    inputs: Vec<&'a str>,
}

impl<'a> Sites<'a> {
    pub(super) fn of(ir: &'a Body) -> Self {
        let entry = ir.attr(ir.root(), keys::ENTRY_FUNCTION).and_then(Attr::as_dict);
        let inputs = entry.and_then(|entry| entry.get("inputs")?.as_str());
        Sites { ir, inputs: inputs.unwrap_or_default().split(',').collect() }
    }

    /// The op that makes `value`, or that has it as an argument of a region.
    pub(super) fn of_value(&self, value: Value) -> Site {
        let ir = self.ir;
        let Some(index) = ir.func_arg_index(value) else {
            let owner = ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
            return Site::of_op(ir, owner.unwrap_or(ir.root()));
        };
        let given = ir.arg_attr(index, "tf._user_specified_name").and_then(Attr::as_str);
        let input = self.inputs.get(index).copied().filter(|name| !name.is_empty());
        Site {
            op: format!("%arg{index}"),
            name: given.or(input).map(str::to_owned),
            position: None,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.op))?;
        if let Some(name) = &self.name {
            write!(f, " \"{}\"", printable(&clip(name, 100)))?;
        }
        match &self.position {
            Some((file, line)) => {
                write!(f, " at {}:{line}", printable(file.rsplit('/').next().unwrap_or(file)))
            }
            None => Ok(()),
        }
    }
}
