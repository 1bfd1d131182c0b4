//! The macros that define a view and a builder from the names of an op's parts.

/// Defines a typed view of a `tf` op, with a builder. [`tf_view!`](crate::tf_view) describes the view.
///
/// `build` takes the operands, the result types and the required attributes, in that order. A
/// result written as `name = rule(operands)` takes its type from a rule of [`infer`](crate::ops::infer).
///
/// ```
/// use atoll_ir_core::{Body, Loc, Type};
///
/// atoll_dialect_tf::tf_op! {
///     /// A running sum.
///     pub struct RunningSum = Cumsum(x, axis) -> (out);
///     optional reverse: bool = false;
/// }
///
/// let (row, index) = (Type::tensor(&[3], Type::F32), Type::scalar(Type::I32));
/// let mut ir = Body::function("f", &[row, index], &[], Loc::Unknown);
/// let (entry, x, axis) = (ir.body(ir.root()), ir.func_args()[0], ir.func_args()[1]);
/// let b = &mut ir.at_end(entry);
/// let sum = RunningSum::build(b, x, axis, row).set_reverse(b, true);
/// assert!(sum.reverse(b) && sum.axis(b) == axis && b.ty(sum.out(b)) == row);
/// ```
#[macro_export]
macro_rules! tf_op {
    (
        $(#[$meta:meta])*
        $vis:vis struct $view:ident = $kind:ident($($operand:ident),+)
            -> ($result:ident = $rule:ident($($source:ident),+));
        $($attrs:tt)*
    ) => {
        $crate::tf_view! {
            $(#[$meta])*
            $vis struct $view = $kind($($operand),+) -> ($result);
            $($attrs)*
        }

        impl $view {
            /// Adds the op. The type of its result follows from its operands.
            #[inline]
            pub fn build(builder: &mut $crate::__macros::Builder<'_>, $($operand: $crate::__macros::Value),+) -> Self {
                let ty = $crate::ops::infer::$rule($(builder.ty($source)),+);
                $view(builder.op($crate::Tf::$kind, &[$($operand),+], &[ty], $crate::__macros::Dict::EMPTY))
            }
        }
    };
    (
        $(#[$meta:meta])*
        $vis:vis struct $view:ident = $kind:ident($($operand:ident $(: $operands:ident)?),*)
            -> ($($result:ident $(: $results:ident)?),*);
        $(required $attr:ident $($key:literal)?: $ty:ident;)*
        $(optional $option:ident $($option_key:literal)?: $option_ty:ident $(= $default:expr)?;)*
    ) => {
        $crate::tf_view! {
            $(#[$meta])*
            $vis struct $view = $kind($($operand $(: $operands)?),*) -> ($($result $(: $results)?),*);
            $(required $attr $($key)?: $ty;)*
            $(optional $option $($option_key)?: $option_ty $(= $default)?;)*
        }

        impl $view {
            /// Adds the op, from its operands, the types of its results and its required attributes.
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub fn build(
                builder: &mut $crate::__macros::Builder<'_>,
                $($operand: $crate::__group!(type $crate::__macros::Value $(, $operands)?),)*
                $($result: $crate::__group!(type $crate::__macros::Type $(, $results)?),)*
                $($attr: $crate::__attr!(given $ty),)*
            ) -> Self {
                $view($crate::__macros::build(
                    builder,
                    $crate::Tf::$kind,
                    &[$($crate::__group!(slice $operand $(, $operands)?)),*],
                    &[$($crate::__group!(slice $result $(, $results)?)),*],
                    vec![$(([$($key,)? stringify!($attr)][0], $crate::__attr!(write $ty, $attr))),*],
                ))
            }
        }
    };
}

/// Defines a typed view of a `tf` op, for one whose builder is written by hand.
///
/// ```text
/// pub struct View = Kind(operand, others: List) -> (result);
/// required name: i64;
/// optional other_name "KeyIfItDiffers": bool = false;
/// ```
///
/// Each operand and result gets a method of its name, and each single operand a `set_` method.
/// Each attribute gets both, and a constant with its key. Its kind says what they take and give:
///
/// | Kind | Set from | Read as |
/// | --- | --- | --- |
/// | `bool`, `i64` | The same | The same, or the default |
/// | `str` | `&str` | `&str`, or the default |
/// | `Ints` | `&[i64]` | `Vec<i64>`, or the default |
/// | `Bytes` | `impl Into<Bytes>` | `Option<&Bytes>` |
/// | `Attr` | `impl Into<Attr>` | `Option<&Attr>` |
#[macro_export]
macro_rules! tf_view {
    (
        $(#[$meta:meta])*
        $vis:vis struct $view:ident = $kind:ident($($operand:ident $(: $operands:ident)?),*)
            -> ($($result:ident $(: $results:ident)?),*);
        $($_presence:ident $attr:ident $($key:literal)?: $ty:ident $(= $default:expr)?;)*
    ) => {
        $crate::__macros::view! {
            $(#[$meta])*
            #[doc = concat!("\n\nA view of `tf.", stringify!($kind), "`.")]
            $vis struct $view = $crate::Tf::$kind.def();
        }

        #[allow(non_camel_case_types, dead_code, unused_imports, clippy::should_implement_trait)]
        const _: () = {
            use $crate::__macros::{Body, Groups, Key, Value};

            enum OperandName { $($operand),* }
            enum ResultName { $($result),* }
            const OPERANDS: Groups = Groups::operands(&[$($crate::__group!(is_list $($operands)?)),*]);
            const RESULTS: Groups = Groups::results(&[$($crate::__group!(is_list $($results)?)),*]);

            impl $view {
                // Every token that goes through `paste!` costs compile time, so only names do.
                $crate::__macros::paste! {
                    $($crate::__group!(operand $operand [<set_ $operand>] $($operands)?);)*
                    $($crate::__attr!(methods $attr [<set_ $attr>] [<$attr:upper>] $ty $($key)? $(, $default)?);)*
                }
                $($crate::__group!(result $result $($results)?);)*
            }
        };
    };
}

/// What differs between a single operand or result and a `List` of them.
#[doc(hidden)]
#[macro_export]
macro_rules! __group {
    (is_list) => {
        false
    };
    (is_list List) => {
        true
    };
    (type $item:ty) => {
        $item
    };
    (type $item:ty, List) => {
        &[$item]
    };
    (slice $item:ident) => {
        &[$item]
    };
    (slice $items:ident, List) => {
        $items
    };
    (operand $name:ident $setter:ident) => {
        /// The operand of this name.
        #[inline]
        pub fn $name(self, ir: &Body) -> Value {
            OPERANDS.get(ir, self.0, OperandName::$name as usize)[0]
        }

        /// Replaces the operand of this name.
        #[inline]
        pub fn $setter(self, ir: &mut Body, value: Value) {
            ir.set_operand(
                self.0,
                OPERANDS.range(ir, self.0, OperandName::$name as usize).start,
                value,
            );
        }
    };
    (operand $name:ident $setter:ident List) => {
        /// The operands of this name.
        #[inline]
        pub fn $name(self, ir: &Body) -> &[Value] {
            OPERANDS.get(ir, self.0, OperandName::$name as usize)
        }
    };
    (result $name:ident) => {
        /// The result of this name.
        #[inline]
        pub fn $name(self, ir: &Body) -> Value {
            RESULTS.get(ir, self.0, ResultName::$name as usize)[0]
        }
    };
    (result $name:ident List) => {
        /// The results of this name.
        #[inline]
        pub fn $name(self, ir: &Body) -> &[Value] {
            RESULTS.get(ir, self.0, ResultName::$name as usize)
        }
    };
}

/// What differs between the kinds of attribute.
#[doc(hidden)]
#[macro_export]
macro_rules! __attr {
    (methods $name:ident $setter:ident $constant:ident $ty:ident $($key:literal)? $(, $default:expr)?) => {
        /// The key of an attribute.
        pub const $constant: Key = [$($key,)? stringify!($name)][0];

        /// The attribute of this name.
        #[inline]
        pub fn $name(self, ir: &Body) -> $crate::__attr!(found $ty) {
            $crate::__attr!(read $ty, ir.attr(self.0, Self::$constant) $(, $default)?)
        }

        /// Sets the attribute of this name.
        #[inline]
        pub fn $setter(self, ir: &mut Body, value: $crate::__attr!(given $ty)) -> Self {
            ir.set_attr(self.0, Self::$constant, $crate::__attr!(write $ty, value));
            self
        }
    };
    (given str) => { &str };
    (given Ints) => { &[i64] };
    (given Bytes) => { impl Into<$crate::__macros::Bytes> };
    (given Attr) => { impl Into<$crate::__macros::Attr> };
    (given $plain:ident) => { $plain };
    (found str) => { &str };
    (found Ints) => { Vec<i64> };
    (found Bytes) => { Option<&$crate::__macros::Bytes> };
    (found Attr) => { Option<&$crate::__macros::Attr> };
    (found $plain:ident) => { $plain };
    (write Ints, $value:ident) => { $crate::__macros::Attr::array($value.iter().copied()) };
    (write Bytes, $value:ident) => { $crate::__macros::Attr::string($value) };
    (write $other:ident, $value:ident) => { Into::<$crate::__macros::Attr>::into($value) };
    (read Attr, $attr:expr) => { $attr };
    (read Bytes, $attr:expr) => { $attr.and_then($crate::__macros::Attr::as_bytes) };
    (read $ty:ident, $attr:expr) => { $crate::__attr!(cast $ty, $attr).unwrap_or_default() };
    (read Ints, $attr:expr, $default:expr) => { $crate::__attr!(cast Ints, $attr).unwrap_or_else(|| $default.to_vec()) };
    (read $ty:ident, $attr:expr, $default:expr) => { $crate::__attr!(cast $ty, $attr).unwrap_or($default) };
    (cast bool, $attr:expr) => { $attr.and_then($crate::__macros::Attr::as_bool) };
    (cast i64, $attr:expr) => { $attr.and_then($crate::__macros::Attr::as_int) };
    (cast str, $attr:expr) => { $attr.and_then($crate::__macros::Attr::as_str) };
    (cast Ints, $attr:expr) => { $attr.and_then($crate::__macros::Attr::to_ints) };
}
