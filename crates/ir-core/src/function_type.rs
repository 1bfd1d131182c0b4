//! The type of a function, as an attribute holds it.

use crate::Type;
use std::sync::Arc;

/// The inputs and the results of a function. Cheap to clone.
///
/// Unlike a [`Type`] it is not interned: a function can have a hundred thousand arguments, and
/// passes give it one type after another.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct FunctionType(Arc<(TypeList, TypeList)>);

type TypeList = Box<[Type]>;

impl FunctionType {
    /// `(inputs) -> results`.
    pub fn new(inputs: &[Type], results: &[Type]) -> Self {
        FunctionType(Arc::new((inputs.into(), results.into())))
    }

    /// The types of the arguments.
    #[inline]
    pub fn inputs(&self) -> &[Type] {
        &self.0.0
    }

    /// The types of the results.
    #[inline]
    pub fn results(&self) -> &[Type] {
        &self.0.1
    }
}
