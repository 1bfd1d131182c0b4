//! TensorFlow's op registry: the inputs, outputs and attributes of every op that a graph can hold,
//! whether or not [`Tf`] has it.
//!
//! ```
//! use atoll_dialect_tf::signature::Signature;
//!
//! let matmul = Signature::find("MatMul").unwrap();
//! assert_eq!(Vec::from_iter(matmul.inputs().map(|input| input.name())), ["a", "b"]);
//! assert_eq!(matmul.attr("transpose_a").unwrap().default(), Some(false.into()));
//! ```

mod generated;
mod notation;

pub use notation::{Arg, AttrKind, AttrSpec};

use crate::Tf;
use atoll_ir_core::{Attr, Body, Op};
use generated::DECLARATIONS;
use notation::cut;
use std::sync::OnceLock;

/// What the registry declares for one op.
#[derive(Debug, PartialEq, Eq)]
pub struct Signature {
    name: &'static str,
    inputs: Box<[Arg]>,
    outputs: Box<[Arg]>,
    attrs: Box<[AttrSpec]>,
    is_stateful: bool,
}

/// The attribute `key` of a `tf` op, or else the default that the registry gives it.
pub fn attr_or_default(ir: &Body, op: impl Into<Op>, key: &str) -> Option<Attr> {
    let op = op.into();
    ir.attr(op, key).cloned().or_else(|| Signature::of(ir, op)?.attr(key)?.default())
}

impl Tf {
    /// The registry's entry. Ops that exist only in MLIR, such as `tf.IfRegion`, have none.
    pub fn signature(self) -> Option<&'static Signature> {
        static FOUND: [OnceLock<Option<&Signature>>; crate::table::COUNT] =
            [const { OnceLock::new() }; _];
        *FOUND[self as usize].get_or_init(|| Signature::find(&self.name()["tf.".len()..]))
    }
}

impl Signature {
    /// The op with this name, such as `MatMul`.
    pub fn find(name: &str) -> Option<&'static Signature> {
        let compare = |text: &&str| text.bytes().take_while(|&byte| byte != b'(').cmp(name.bytes());
        DECLARATIONS.binary_search_by(compare).ok().map(Signature::at)
    }

    /// The entry for `op`, which need not be in the table of [`Tf`].
    pub fn of(ir: &Body, op: impl Into<Op>) -> Option<&'static Signature> {
        let op = op.into();
        match Tf::of(ir, op) {
            Some(kind) => kind.signature(),
            None => Signature::find(ir.name(op).strip_prefix("tf.")?),
        }
    }

    /// Every op, in order of name.
    pub fn all() -> impl ExactSizeIterator<Item = &'static Signature> {
        (0..DECLARATIONS.len()).map(Signature::at)
    }

    /// An entry is read when it is first asked for, so a program pays only for the ops it meets.
    fn at(index: usize) -> &'static Signature {
        static READ: [OnceLock<Box<Signature>>; DECLARATIONS.len()] =
            [const { OnceLock::new() }; _];
        READ[index].get_or_init(|| Box::new(Signature::parse(DECLARATIONS[index])))
    }

    fn parse(text: &'static str) -> Signature {
        let (name, rest) = cut(text, '(');
        let (inputs, rest) = cut(rest, ')');
        let (outputs, rest) = cut(cut(rest, '(').1, ')');
        Signature {
            name,
            inputs: Arg::parse_all(inputs),
            outputs: Arg::parse_all(outputs),
            attrs: rest.lines().skip(1).map(AttrSpec::parse).collect(),
            is_stateful: rest.starts_with(" stateful"),
        }
    }

    /// The name, such as `MatMul`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The inputs, in order.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Arg> + Clone {
        self.inputs.iter().copied()
    }

    /// The outputs, in order.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = Arg> + Clone {
        self.outputs.iter().copied()
    }

    /// The attributes, in the order of their declaration.
    pub fn attrs(&self) -> impl ExactSizeIterator<Item = AttrSpec> + Clone {
        self.attrs.iter().copied()
    }

    /// The attribute called `name`.
    pub fn attr(&self, name: &str) -> Option<AttrSpec> {
        self.attrs().find(|attr| attr.name() == name)
    }

    /// Whether two runs on the same inputs may differ, or a run changes anything.
    pub fn is_stateful(&self) -> bool {
        self.is_stateful
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn default(op: &str, key: &str) -> String {
        Signature::find(op).unwrap().attr(key).unwrap().default().unwrap().to_string()
    }

    #[test]
    fn every_op_is_found_by_name() {
        assert!(Signature::all().all(|op| Signature::find(op.name()) == Some(op)));
        assert_eq!(Tf::IfRegion.signature(), None);
    }

    #[test]
    fn every_type_and_default_can_be_read() {
        for op in Signature::all() {
            for arg in op.inputs().chain(op.outputs()) {
                let keys = [arg.type_attr(), arg.number_attr(), arg.type_list_attr()];
                assert!(keys.into_iter().flatten().all(|key| op.attr(key).is_some()), "{op:?}");
            }
            for attr in op.attrs() {
                assert_eq!(attr.default().is_some(), attr.has_default(), "{attr:?}");
            }
        }
    }

    #[test]
    fn defaults_of_each_kind() {
        assert_eq!(default("Conv2D", "dilations"), "[1, 1, 1, 1]");
        assert_eq!(default("Conv2D", "explicit_paddings"), "[]");
        assert_eq!(default("Conv2D", "data_format"), "\"NHWC\"");
        assert_eq!(default("LeakyRelu", "alpha"), "2.000000e-01 : f32");
        assert_eq!(default("PrintV2", "end"), "\"\\0A\"");
        assert_eq!(default("Shape", "out_type"), "i32");
        assert_eq!(default("Placeholder", "shape"), "#tf_type.shape<*>");
        assert_eq!(default("ImageSummary", "bad_color"), "dense<[255, 0, 0, 255]> : tensor<4xui8>");
    }

    #[test]
    fn lists_and_references() {
        let values = Tf::Pack.signature().unwrap().inputs().next().unwrap();
        assert_eq!((values.type_attr(), values.number_attr()), (Some("T"), Some("N")));
        assert!(Tf::Assign.signature().unwrap().inputs().next().unwrap().is_ref());
    }
}
