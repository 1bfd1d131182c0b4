//! What each op takes and gives, and what each of its attributes holds.

use crate::attrs::{self, Enum, Record};
use crate::code::{Code, Family};
use crate::types::{Element, is_token};
use atoll_ir_core::{Attr, Count, Key, Type, TypeKind};

/// A set of types. The low bits are the kinds of [`Element`].
pub(crate) type Class = u32;

const BOOL: Class = 1 << Element::Bool as u32;
const SIGNED: Class = 1 << Element::Signed as u32;
const UNSIGNED: Class = 1 << Element::Unsigned as u32;
const INDEX: Class = 1 << Element::Index as u32;
const FLOAT: Class = 1 << Element::Float as u32;
const COMPLEX: Class = 1 << Element::Complex as u32;
const QUANTIZED: Class = 1 << Element::Quantized as u32;
const TOKEN: Class = 1 << 8;
const TUPLE: Class = 1 << 9;
const ANYTHING: Class = 1 << 10;
/// A tensor must have rank 0.
const SCALAR: Class = 1 << 11;
/// A tensor must have rank 1, and a known size.
const VECTOR: Class = 1 << 12;
/// Each size of a tensor must be known or bounded.
const STATIC: Class = 1 << 13;
/// The last of a list stands for any number of values.
const MANY: Class = 1 << 14;

const INT: Class = SIGNED | UNSIGNED;
const BITS: Class = BOOL | INT;
const REAL: Class = FLOAT | QUANTIZED;
const INEXACT: Class = REAL | COMPLEX;
const NUMBER: Class = INT | INEXACT;
const TENSOR: Class = BOOL | NUMBER;
const SIZES: Class = INT | INDEX | VECTOR;
const ANALYTIC: Class = FLOAT | COMPLEX;
const TENSORS: Class = TENSOR | MANY;
const CARRIED: Class = TENSOR | TOKEN | MANY;
const VALUE: Class = TENSOR | TOKEN | TUPLE;

type Classes = &'static [Class];

/// The operands and the results of an op.
#[rustfmt::skip]
pub(crate) const fn signature(code: Code) -> (Classes, Classes) {
    use Code::*;
    match code {
        Abs | Sign => (&[SIGNED | INEXACT], &[SIGNED | INEXACT]),
        Negate => (&[NUMBER], &[NUMBER]),
        Cbrt | Cosine | Exponential | ExponentialMinusOne | Log | LogPlusOne | Logistic | Rsqrt
        | Sine | Sqrt | Tan | Tanh | Cholesky | Fft => (&[INEXACT], &[INEXACT]),
        Ceil | Floor | RoundNearestAfz | RoundNearestEven | ReducePrecision => (&[REAL], &[REAL]),
        CountLeadingZeros | Popcnt => (&[INT], &[INT]),
        Not => (&[BITS], &[BITS]),
        Real | Imag => (&[ANALYTIC], &[FLOAT]),
        IsFinite => (&[REAL], &[BOOL]),
        UniformQuantize => (&[REAL], &[QUANTIZED]),
        UniformDequantize => (&[QUANTIZED], &[FLOAT]),
        Add | Maximum | Minimum | Multiply | Convolution | Dot | DotGeneral | Einsum
        | TorchIndexSelect | ChloBroadcastAdd | ChloBroadcastMaximum | ChloBroadcastMinimum
        | ChloBroadcastMultiply | ChloBroadcastSubtract | ChloBroadcastDivide
        | ChloBroadcastPower | ChloBroadcastRemainder | ChloBroadcastAtan2
        | ChloBroadcastShiftLeft | ChloBroadcastShiftRightArithmetic
        | ChloBroadcastShiftRightLogical | ChloBroadcastNextAfter | ChloBroadcastPolygamma
        | ChloBroadcastZeta => (&[TENSOR, TENSOR], &[TENSOR]),
        Divide | Power | Remainder | Subtract => (&[NUMBER, NUMBER], &[NUMBER]),
        Atan2 | TriangularSolve => (&[INEXACT, INEXACT], &[INEXACT]),
        And | Or | Xor | ChloBroadcastAnd | ChloBroadcastOr | ChloBroadcastXor => (&[BITS, BITS], &[BITS]),
        ShiftLeft | ShiftRightArithmetic | ShiftRightLogical => (&[INT, INT], &[INT]),
        Compare | ChloBroadcastCompare => (&[TENSOR, TENSOR], &[BOOL]),
        Complex | ChloBroadcastComplex => (&[FLOAT, FLOAT], &[COMPLEX]),
        Select | ChloBroadcastSelect => (&[BOOL, TENSOR, TENSOR], &[TENSOR]),
        Clamp | SelectAndScatter => (&[TENSOR, TENSOR, TENSOR], &[TENSOR]),

        BitcastConvert | Broadcast | CollectiveBroadcast | CollectivePermute | Convert
        | CrossReplicaSum | ReduceScatter | Reverse | Slice | Transpose | UnaryEinsum
        | ChloConstantLike => (&[TENSOR], &[TENSOR]),
        BroadcastInDim | Reshape => (&[TENSOR], &[TENSOR | STATIC]),
        Constant | ChloConstant => (&[], &[TENSOR | INDEX | STATIC]),
        Iota => (&[], &[NUMBER | STATIC]),
        Concatenate | Map => (&[TENSOR, TENSORS], &[TENSOR]),
        Pad => (&[TENSOR, TENSOR | SCALAR], &[TENSOR]),
        Gather => (&[TENSOR, INT], &[TENSOR]),
        DynamicSlice => (&[TENSOR, INT | SCALAR | MANY], &[TENSOR]),
        DynamicUpdateSlice => (&[TENSOR, TENSOR, INT | SCALAR | MANY], &[TENSOR]),
        DynamicBroadcastInDim | DynamicReshape => (&[TENSOR, SIZES], &[TENSOR]),
        DynamicIota => (&[SIZES], &[TENSOR]),
        DynamicPad => (&[TENSOR, TENSOR | SCALAR, SIZES, SIZES, SIZES], &[TENSOR]),
        RealDynamicSlice => (&[TENSOR, SIZES, SIZES, SIZES], &[TENSOR]),
        DynamicGather => (&[TENSOR, INT, SIZES], &[TENSOR]),
        DynamicConv => (&[TENSOR, TENSOR, INT | STATIC], &[TENSOR]),
        GetDimensionSize => (&[TENSOR], &[SIGNED | SCALAR]),
        SetDimensionSize => (&[TENSOR, SIGNED | SCALAR], &[TENSOR]),

        Reduce | ReduceWindow => (&[TENSOR, TENSOR, TENSORS], &[TENSOR, TENSORS]),
        Scatter => (&[TENSOR, TENSOR | INDEX, TENSOR | INDEX, TENSORS | INDEX], &[TENSOR, TENSORS]),
        Sort | AllGather | AllReduce | AllToAll => (&[TENSOR, TENSORS], &[TENSOR, TENSORS]),
        BatchNormInference => (&[REAL, REAL, REAL, REAL, REAL], &[REAL]),
        BatchNormTraining => (&[REAL, REAL, REAL], &[REAL, REAL, REAL]),
        BatchNormGrad => (&[REAL, REAL, REAL, REAL, REAL], &[REAL, REAL, REAL]),
        Rng => (&[BITS | FLOAT | SCALAR, BITS | FLOAT | SCALAR, SIZES], &[BITS | FLOAT]),
        RngBitGenerator => (&[INT | FLOAT], &[INT | FLOAT, INT | FLOAT | STATIC]),

        If => (&[BOOL | SCALAR], &[CARRIED]),
        Case => (&[SIGNED | SCALAR], &[CARRIED]),
        While | OptimizationBarrier => (&[CARRIED], &[CARRIED]),
        Return => (&[VALUE | MANY], &[]),
        Composite => (&[VALUE | MANY], &[VALUE | MANY]),
        CustomCall => (&[ANYTHING | MANY], &[ANYTHING | MANY]),
        Tuple => (&[VALUE | MANY], &[TUPLE]),
        GetTupleElement => (&[TUPLE], &[VALUE]),
        CreateToken => (&[], &[TOKEN]),
        AfterAll => (&[TOKEN | MANY], &[TOKEN]),
        Infeed | Recv => (&[TOKEN], &[TENSOR | TOKEN | STATIC, CARRIED | STATIC]),
        Outfeed | Send => (&[TENSOR | TOKEN, CARRIED], &[TOKEN]),
        PartitionId | ReplicaId => (&[], &[UNSIGNED | SCALAR]),

        ChloAcos | ChloAcosh | ChloAsin | ChloAsinh | ChloAtan | ChloAtanh | ChloBesselI1e
        | ChloConj | ChloCosh | ChloSinh | ChloSquare | ChloTan => (&[ANALYTIC], &[ANALYTIC]),
        ChloAsinAcosKernel => (&[COMPLEX], &[COMPLEX]),
        ChloDigamma | ChloErf | ChloErfInv | ChloErfc | ChloLgamma => (&[FLOAT], &[FLOAT]),
        ChloIsInf | ChloIsNegInf | ChloIsPosInf => (&[FLOAT], &[BOOL]),
        ChloNextAfter | ChloPolygamma | ChloZeta => (&[FLOAT, FLOAT], &[FLOAT]),
        ChloTopK => (&[TENSOR], &[TENSOR, SIGNED]),
        ChloRaggedDot => (&[TENSOR, TENSOR, INT], &[TENSOR]),
        ChloScan => (&[TENSORS], &[TENSORS]),
    }
}

pub(crate) const fn regions(code: Code) -> Count {
    use Code::*;
    match code {
        AllReduce | Map | Reduce | ReduceScatter | ReduceWindow | Scatter | Sort | ChloScan => {
            Count::exactly(1)
        }
        If | SelectAndScatter | While => Count::exactly(2),
        Case => Count::at_least(1),
        _ => Count::NONE,
    }
}

pub(crate) const fn count(classes: Classes) -> Count {
    match classes {
        [fixed @ .., last] if *last & MANY != 0 => Count::at_least(fixed.len() as u32),
        _ => Count::exactly(classes.len() as u32),
    }
}

/// Whether `ty` is in `class`. Only `chlo` and `mhlo` have tensors of unknown rank.
pub(crate) fn admits(class: Class, ty: Type, family: Family) -> bool {
    match *ty.kind() {
        _ if class & ANYTHING != 0 => true,
        TypeKind::Tensor { shape, element, encoding } => {
            let has_shape = match shape {
                None => family != Family::StableHlo,
                Some(shape) if class & SCALAR != 0 => shape.is_empty(),
                Some(shape) if class & VECTOR != 0 => matches!(*shape, [size] if size >= 0),
                Some(_) => class & STATIC == 0 || ty.static_shape().is_some() || encoding.is_some(),
            };
            has_shape && Element::of(element).is_some_and(|kind| class & 1 << kind as u32 != 0)
        }
        TypeKind::Tuple(items) => {
            class & TUPLE != 0 && items.iter().all(|&item| admits(VALUE, item, family))
        }
        _ => class & TOKEN != 0 && is_token(ty),
    }
}

/// `class` in words.
pub(crate) fn describe(class: Class) -> String {
    let named = |names: &[(Class, &'static str)]| {
        Vec::from_iter(names.iter().filter(|(bit, _)| class & bit != 0).map(|&(_, name)| name))
    };
    let elements = named(&[
        (BOOL, "booleans"),
        (SIGNED, "signless integers"),
        (UNSIGNED, "unsigned integers"),
        (FLOAT, "floats"),
        (COMPLEX, "complex numbers"),
        (QUANTIZED, "quantized numbers"),
    ]);
    let shapes = named(&[
        (SCALAR, "a tensor of rank 0"),
        (VECTOR, "a vector of known length"),
        (STATIC, "a tensor with a static shape"),
    ]);
    let tensor = format!("{} of {}", shapes.first().unwrap_or(&"a ranked tensor"), or(&elements));
    let mut kinds = named(&[(TOKEN, "a token"), (TUPLE, "a tuple")]);
    if !elements.is_empty() {
        kinds.push(&tensor);
    }
    or(&kinds)
}

fn or(words: &[&str]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => words.concat(),
    }
}

/// What an attribute holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    I64,
    I32,
    F32,
    Bool,
    Unit,
    String,
    Symbol,
    Dict,
    Array,
    /// `array<element: ...>`, and in `mhlo` a tensor.
    List(Type),
    /// A tensor of `i64`.
    Matrix,
    /// A constant tensor or number.
    Typed,
    Enum(&'static Enum),
    Record(&'static Record),
    Precisions,
    Any,
}

impl Kind {
    #[rustfmt::skip]
    pub(crate) fn of(code: Code, key: &str) -> Kind {
        match key {
            "api_version" | "exponent_bits" | "index" | "mantissa_bits" | "version" => Kind::I32,
            "all_gather_dim" | "batch_dims" | "batch_group_count" | "concat_dimension" | "dim"
            | "dimension" | "feature_group_count" | "feature_index" | "iota_dimension" | "k"
            | "scatter_dimension" | "split_count" | "split_dimension" => Kind::I64,
            "epsilon" => Kind::F32,
            "has_side_effect" | "indices_are_sorted" | "is_associative" | "is_host_transfer"
            | "is_reverse" | "is_stable" | "left_side" | "lower" | "unique_indices"
            | "unit_diagonal" => Kind::Bool,
            "use_global_device_ids" => Kind::Unit,
            "call_target_name" | "einsum_config" | "infeed_config" | "name" | "outfeed_config" => Kind::String,
            "decomposition" => Kind::Symbol,
            "composite_attributes" => Kind::Dict,
            "called_computations" | "layout" | "operand_layouts" | "output_operand_aliases"
            | "result_layouts" => Kind::Array,
            "padding" | "replica_groups" | "source_target_pairs" => Kind::Matrix,
            "window_reversal" => Kind::List(Type::I1),
            "operandSegmentSizes" | "resultSegmentSizes" => Kind::List(Type::I32),
            "value" => Kind::Typed,
            "backend_config" => Kind::Any,
            "precision_config" => Kind::Precisions,
            "compare_type" => Kind::Enum(&attrs::COMPARISON_TYPE),
            "comparison_direction" => Kind::Enum(&attrs::COMPARISON_DIRECTION),
            "custom_call_schedule" => Kind::Enum(&attrs::CUSTOM_CALL_SCHEDULE),
            "fft_type" => Kind::Enum(&attrs::FFT_TYPE),
            "rng_algorithm" => Kind::Enum(&attrs::RNG_ALGORITHM),
            "rng_distribution" => Kind::Enum(&attrs::RNG_DISTRIBUTION),
            "transpose_a" => Kind::Enum(&attrs::TRANSPOSE),
            "algorithm" => Kind::Record(&attrs::DOT_ALGORITHM),
            "channel_handle" => Kind::Record(&attrs::CHANNEL_HANDLE),
            "dimension_numbers" if matches!(code, Code::Gather | Code::DynamicGather) => Kind::Record(&attrs::GATHER),
            "dimension_numbers" => Kind::Record(&attrs::CONV),
            "dot_dimension_numbers" => Kind::Record(&attrs::DOT),
            "ragged_dot_dimension_numbers" => Kind::Record(&attrs::RAGGED_DOT),
            "result_accuracy" => Kind::Record(&attrs::RESULT_ACCURACY),
            "scatter_dimension_numbers" => Kind::Record(&attrs::SCATTER),
            _ => Kind::List(Type::I64),
        }
    }

    pub(crate) fn admits(self, attr: &Attr, family: Family) -> bool {
        match (self, attr) {
            (Kind::I64, Attr::Int(_, ty)) => *ty == Type::I64,
            (Kind::I32, Attr::Int(_, ty)) => *ty == Type::I32,
            (Kind::F32, Attr::Float(_, ty)) => *ty == Type::F32,
            (Kind::Bool, Attr::Bool(_))
            | (Kind::Unit, Attr::Unit)
            | (Kind::String, Attr::Str(_))
            | (Kind::Dict, Attr::Dict(_))
            | (Kind::Array, Attr::Array(_))
            | (Kind::Any, _) => true,
            (Kind::Symbol, _) => attr.as_symbol().is_some(),
            (Kind::List(element), Attr::DenseArray(list)) => {
                family != Family::Mhlo && list.ty().element() == element
            }
            (Kind::List(element), Attr::Dense(list)) => {
                family == Family::Mhlo && list.ty().element() == element && list.len() <= MAX_LIST
            }
            (Kind::Matrix, Attr::Dense(rows)) => {
                rows.ty().element() == Type::I64 && rows.len() <= MAX_LIST
            }
            (Kind::Typed, _) => attr.ty().is_some(),
            (Kind::Enum(kind), _) => kind.is(family, attr),
            (Kind::Record(kind), _) => kind.is(family, attr),
            (Kind::Precisions, Attr::Array(items)) => {
                items.iter().all(|item| attrs::PRECISION.is(family, item))
            }
            _ => false,
        }
    }

    /// What it holds, in words.
    pub(crate) fn describe(self, family: Family) -> String {
        match self {
            Kind::I64 => "an `i64`".into(),
            Kind::I32 => "an `i32`".into(),
            Kind::F32 => "an `f32`".into(),
            Kind::Bool => "a boolean".into(),
            Kind::Unit => "no value".into(),
            Kind::String => "a string".into(),
            Kind::Symbol => "the name of a function".into(),
            Kind::Dict => "a dictionary".into(),
            Kind::Array => "an array".into(),
            Kind::List(element) if family == Family::Mhlo => format!("a tensor of `{element}`"),
            Kind::List(element) => format!("an `array<{element}>`"),
            Kind::Matrix => "a tensor of `i64`".into(),
            Kind::Typed | Kind::Any => "a constant".into(),
            Kind::Enum(Enum { name, .. }) | Kind::Record(Record { name, .. }) => {
                format!("a `{name}` of its dialect")
            }
            Kind::Precisions => "an array of its dialect's `precision`".into(),
        }
    }
}

/// The most integers in an attribute, which as a splat takes no room in the text.
const MAX_LIST: usize = 1 << 20;

/// Whether an op is valid without the attribute `key`.
#[rustfmt::skip]
pub(crate) fn is_optional(code: Code, key: Key) -> bool {
    match key {
        "broadcast_dimensions" => code.without_broadcast().is_some(),
        "channel_handle" => !matches!(code, Code::Send | Code::Recv),
        "source_target_pairs" => matches!(code, Code::Send | Code::Recv),
        "dimension" => code == Code::Sort,
        "lower" => code == Code::Cholesky,
        "window_dimensions" => code == Code::SelectAndScatter,
        _ => matches!(
            key,
            "algorithm" | "api_version" | "backend_config" | "base_dilations"
            | "called_computations" | "compare_type" | "composite_attributes"
            | "custom_call_schedule" | "has_side_effect" | "indices_are_sorted" | "infeed_config"
            | "is_associative" | "is_host_transfer" | "is_reverse" | "is_stable"
            | "known_expanding_dimensions" | "known_nonexpanding_dimensions" | "layout"
            | "lhs_dilation" | "operand_layouts" | "outfeed_config" | "output_operand_aliases"
            | "padding" | "precision_config" | "result_accuracy" | "result_layouts"
            | "rhs_dilation" | "unique_indices" | "use_global_device_ids" | "version"
            | "window_dilations" | "window_reversal" | "window_strides"
        ),
    }
}

/// Whether `attr` says what leaving out `key` says. Custom syntax does not write it then.
pub(crate) fn is_default(key: Key, attr: &Attr) -> bool {
    match key {
        "has_side_effect" | "lower" => attr.as_bool() == Some(false),
        "api_version" => attr.as_int() == Some(1),
        "version" => attr.as_int() == Some(0),
        "called_computations" | "output_operand_aliases" => {
            attr.as_array().is_some_and(<[Attr]>::is_empty)
        }
        "composite_attributes" => attr.as_dict().is_some_and(|dict| dict.is_empty()),
        "custom_call_schedule" => attrs::CUSTOM_CALL_SCHEDULE.case(attr) == Some("NONE"),
        "result_accuracy" => attrs::RESULT_ACCURACY.fields(attr).is_some_and(|fields| {
            let is_usual = |mode| attrs::RESULT_ACCURACY_MODE.case(mode) == Some("DEFAULT");
            fields.iter().all(|(_, value)| attrs::is_nothing(value) || is_usual(value))
        }),
        _ => false,
    }
}
