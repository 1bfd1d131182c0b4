//! Checks that the verifiers of many kinds of op share.

use crate::{Body, Op, Result, Type, Value, View};

impl Body {
    /// The `T` that ends the body of `op`, or an error if it ends otherwise.
    pub fn expect_terminator<T: View>(&self, op: impl Into<Op>) -> Result<T> {
        let op = op.into();
        let end = self.terminator(op);
        self.cast(end).ok_or_else(|| {
            let error = self.error(
                op,
                format_args!("must end in `{}`, not `{}`", T::DEF.name(), self.name(end)),
            );
            error.note(self.loc(end), "it ends here")
        })
    }

    /// Checks that `op` is directly inside a `T`, and returns that.
    #[inline]
    pub fn expect_parent<T: View>(&self, op: impl Into<Op>) -> Result<T> {
        let op = op.into();
        let parent = self.parent_op(op).and_then(|parent| self.cast(parent));
        parent.ok_or_else(|| {
            self.error(op, format_args!("must be directly inside `{}`", T::DEF.name()))
        })
    }

    /// Checks that `values` have exactly `types`. `what` names one of the values, as in "operand",
    /// and `source` says who wants the types, as in "the callee".
    pub fn expect_types(
        &self,
        op: impl Into<Op>,
        what: &str,
        values: &[Value],
        types: &[Type],
        source: &str,
    ) -> Result {
        if values.len() != types.len() {
            let (found, wanted) = (values.len(), types.len());
            return Err(
                self.error(op, format_args!("has {found} {what}(s), but {source} has {wanted}"))
            );
        }
        match values.iter().zip(types).position(|(&value, &ty)| self.ty(value) != ty) {
            None => Ok(()),
            Some(i) => {
                let (found, wanted) = (self.ty(values[i]), types[i]);
                Err(self.error(
                    op,
                    format_args!("has {what} {i} of type `{found}`, but {source} has `{wanted}`"),
                ))
            }
        }
    }

    /// The attribute `key` of `op` as `read` takes it, or an error that says it must be `what`.
    pub fn expect_attr<'a, T>(
        &'a self,
        op: impl Into<Op>,
        key: &str,
        what: &str,
        read: impl FnOnce(&'a crate::Attr) -> Option<T>,
    ) -> Result<T> {
        let op = op.into();
        self.attr(op, key)
            .and_then(read)
            .ok_or_else(|| self.error(op, format_args!("needs {what} as its attribute `{key}`")))
    }
}
