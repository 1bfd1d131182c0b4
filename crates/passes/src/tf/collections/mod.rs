//! Replaces stacks, tensor arrays and tensor lists with buffers: tensors of a fixed size whose first
//! dimension counts the elements.
//!
//! Each kind of collection says how to rewrite its own ops. The walk from `main` through control
//! flow and calls is shared ([`walk`]): it retypes each collection that is passed on, and passes
//! its companions, such as its length, after the other values.

mod arrays;
mod buffer;
mod calls;
mod collection;
mod lists;
mod stacks;
mod users;
mod versions;
mod walk;

pub use arrays::TENSOR_ARRAY_DECOMPOSITION;
pub use lists::TENSOR_LIST_DECOMPOSITION;
pub use stacks::STACK_DECOMPOSITION;

use crate::prelude::*;
use atoll_dialect_tf::ops::constant_tensor;
use collection::{Collection, Companion, Known, Mode};

/// What sets one kind of collection apart.
struct Family {
    /// What messages call it.
    noun: &'static str,
    /// What follows the name of a copied function.
    suffix: &'static str,
    /// Whether each change makes a new collection. Otherwise it is a handle to a variable.
    is_value: bool,
    /// Whether a public function that is called becomes private even if its signature stays.
    hides_callees: bool,
    /// Whether a callee's identities lose their users even in regions that are otherwise left alone.
    skips_nested_identities: bool,
    /// Replaces the op if it belongs to the family.
    rewrite: fn(&mut Site<'_>, Tf) -> Result,
    /// The companions that go along when the op passes a collection as this argument of these
    /// functions.
    companions: fn(&mut Site<'_>, Value, usize, &[Func]) -> Vec<Companion>,
}

/// An op that is about to be rewritten.
struct Site<'a> {
    family: &'static Family,
    module: &'a Module,
    versions: &'a versions::Versions,
    ir: &'a mut Body,
    known: &'a mut Known,
    op: Op,
}

impl Site<'_> {
    /// The op, whose kind the caller knows.
    fn view<T: View>(&self) -> T {
        self.ir.cast(self.op).expect("a rewrite is chosen by the op's kind")
    }

    fn collection(&self, value: Value) -> Result<Collection> {
        self.known.get(&value).cloned().ok_or_else(|| {
            let noun = self.family.noun;
            self.error(format!("uses a {noun} that cannot be traced to the op that makes it"))
                .help(format!("make the {noun} in `main` or in what it calls, and give every branch the same one"))
        })
    }

    /// The type of a buffer for as many `element`s as the constant `capacity` says.
    fn buffer_type(&self, capacity: Value, element: Type) -> Result<Type> {
        let count = constant_tensor(self.ir, capacity).and_then(Dense::splat_int);
        let Some(count) = count.filter(|&count| count >= 0) else {
            let error = self.error("needs a constant bound on its number of elements");
            return Err(error.help("give the loop that fills it a `maximum_iterations`"));
        };
        self.checked(element.with_shape(&[&[count], element.shape().unwrap_or_default()].concat()))
    }

    /// `buffer`, if its sizes are known and 32 bits can index it.
    fn checked(&self, buffer: Type) -> Result<Type> {
        match buffer.static_shape() {
            Some(shape @ [_, ..]) if shape.iter().all(|&size| i32::try_from(size).is_ok()) => {
                Ok(buffer)
            }
            _ => {
                Err(self.error(format!("needs a buffer of known sizes below 2^31, not `{buffer}`")))
            }
        }
    }

    fn unknown_elements(&self) -> Diagnostic {
        self.error("has elements whose shape is not fully known")
            .help("run `--tf-shape-inference` first, or give the shape where it is made")
    }

    fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        self.ir.error(self.op, message)
    }

    fn emit(&mut self) -> buffer::Emitter<'_> {
        buffer::Emitter(self.ir.before(self.op))
    }

    /// Replaces the op with `values`. Those that are collections change type for every user.
    fn finish(&mut self, values: &[Value]) -> Result {
        for (index, &new) in values.iter().enumerate() {
            let old = self.ir.result(self.op, index);
            if self.known.contains_key(&new)
                && self.ir.ty(old).element() != self.ir.ty(new).element()
            {
                self.ir.replace_uses(old, new);
            } else {
                crate::rewrite::replace_refined(self.ir, old, new);
            }
        }
        self.ir.erase(self.op);
        Ok(())
    }

    /// For a family whose companions always go along.
    fn all_companions(site: &mut Site<'_>, value: Value, _: usize, _: &[Func]) -> Vec<Companion> {
        site.known[&value].companions.clone()
    }
}
