//! What TensorFlow declares about each kind of op.

bitflags::bitflags! {
    /// Properties of a kind of `tf` op, beyond the [`Traits`](atoll_ir_core::Traits) of any op.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TfTraits: u32 {
        /// XLA can compile it.
        const COMPILED_BY_XLA = 1;
        /// It is never replaced by a constant.
        const NO_CONSTANT_FOLD = 1 << 1;
        /// It must not be copied, as inlining a function twice would do.
        const CANNOT_DUPLICATE = 1 << 2;
        /// The resource that it returns is like no other.
        const UNIQUE_RESOURCE_ALLOCATION = 1 << 3;
        /// `f(f(x))` is `f(x)`.
        const IDEMPOTENT = 1 << 4;
        /// `f(f(x))` is `x`.
        const INVOLUTION = 1 << 5;
        /// Its operands and results have compatible types, references aside.
        const SAME_TYPE = 1 << 6;
        /// Its operands and results have one element type, references aside.
        const SAME_ELEMENT_TYPE = 1 << 7;
        /// Its operands and results have one element type, and references count.
        const SAME_EXACT_ELEMENT_TYPE = 1 << 8;
        /// Its operands and results have compatible shapes.
        const SAME_SHAPE = 1 << 9;
        /// Each operand has the type of the result, or is a reference to it.
        const OPERANDS_MATCH_RESULT = 1 << 10;
        /// The shape of its result is the broadcast of its operands' shapes.
        const BROADCASTS = 1 << 11;
        /// TensorFlow's dialect works out its result types without the registry's shape function.
        const INFERS_TYPES = 1 << 12;
        /// It may run earlier than written.
        const SPECULATABLE = 1 << 13;
        /// It calls one function with its operands.
        const CALL = 1 << 14;
        /// It gives the same numbers for any order of dimensions.
        const LAYOUT_AGNOSTIC = 1 << 15;
        /// It works on each element of one operand, and may move across a concatenation.
        const CWISE_UNARY = 1 << 16;
        /// It works on each pair of elements of two operands, and may move across a concatenation.
        const CWISE_BINARY = 1 << 17;
        /// `operandSegmentSizes` divides its operands into groups.
        const OPERAND_SEGMENTS = 1 << 18;
        /// `resultSegmentSizes` divides its results into groups.
        const RESULT_SEGMENTS = 1 << 19;
    }
}
