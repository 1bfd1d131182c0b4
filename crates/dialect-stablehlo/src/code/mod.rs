//! Which ops there are, and the facts about each that are generated.

mod generated;

pub(crate) use generated::each_op;

use atoll_ir_core::{Effects, Key, OpDef};

/// One of the three dialects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// `stablehlo`.
    StableHlo,
    /// `chlo`: functions and broadcasts that are not yet spelled out in StableHLO.
    Chlo,
    /// `mhlo`: the same ops as StableHLO's, with lists of integers held as tensors.
    Mhlo,
}

/// How a dialect writes an op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Absent,
    Generic,
    Custom,
}

pub(crate) struct Facts {
    pub(crate) name: &'static str,
    pub(crate) mhlo_name: &'static str,
    pub(crate) effects: Effects,
    pub(crate) form: Form,
    pub(crate) mhlo_form: Form,
    pub(crate) attributes: &'static [Key],
}

macro_rules! codes {
    ($($code:ident $dialect:literal $name:literal $effects:ident $form:ident $mhlo:ident
        [$($key:ident)*];)*) => {
        /// A kind of op of StableHLO or of `chlo`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {$(
            #[doc = concat!("`", $dialect, ".", $name, "`.")]
            $code,
        )*}

        impl Code {
            /// Every code, in order.
            pub const ALL: &[Code] = &[$(Code::$code),*];
        }

        const FACTS: &[Facts] = &[$(Facts {
            name: concat!($dialect, ".", $name),
            mhlo_name: concat!("mhlo.", $name),
            effects: Effects::$effects,
            form: Form::$form,
            mhlo_form: Form::$mhlo,
            attributes: &[$(stringify!($key)),*],
        }),*];
    };
}

each_op!(codes);

impl Family {
    /// The dialect of a kind of op, if it is one of these.
    pub fn of(def: &OpDef) -> Option<Family> {
        match def.dialect() {
            "stablehlo" => Some(Family::StableHlo),
            "chlo" => Some(Family::Chlo),
            "mhlo" => Some(Family::Mhlo),
            _ => None,
        }
    }
}

impl Code {
    /// The code of a kind of op, if it has one.
    pub fn of(def: &OpDef) -> Option<Code> {
        Family::of(def)?;
        if def.is_registered() { Code::ALL.get(usize::from(def.id())).copied() } else { None }
    }

    pub(crate) const fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// The op that a `chlo.broadcast_*` op applies once its operands have one shape.
    pub const fn without_broadcast(self) -> Option<Code> {
        use Code::*;
        Some(match self {
            ChloBroadcastAdd => Add,
            ChloBroadcastAnd => And,
            ChloBroadcastAtan2 => Atan2,
            ChloBroadcastCompare => Compare,
            ChloBroadcastComplex => Complex,
            ChloBroadcastDivide => Divide,
            ChloBroadcastMaximum => Maximum,
            ChloBroadcastMinimum => Minimum,
            ChloBroadcastMultiply => Multiply,
            ChloBroadcastNextAfter => ChloNextAfter,
            ChloBroadcastOr => Or,
            ChloBroadcastPolygamma => ChloPolygamma,
            ChloBroadcastPower => Power,
            ChloBroadcastRemainder => Remainder,
            ChloBroadcastSelect => Select,
            ChloBroadcastShiftLeft => ShiftLeft,
            ChloBroadcastShiftRightArithmetic => ShiftRightArithmetic,
            ChloBroadcastShiftRightLogical => ShiftRightLogical,
            ChloBroadcastSubtract => Subtract,
            ChloBroadcastXor => Xor,
            ChloBroadcastZeta => ChloZeta,
            _ => return None,
        })
    }

    /// Whether each element of its result depends only on the matching elements of its operands.
    #[rustfmt::skip]
    pub const fn is_elementwise(self) -> bool {
        use Code::*;
        matches!(
            self,
            Abs | Add | And | Atan2 | Cbrt | Ceil | Clamp | Compare | Complex | Convert | Cosine
            | CountLeadingZeros | Divide | Exponential | ExponentialMinusOne | Floor | Imag
            | IsFinite | Log | LogPlusOne | Logistic | Maximum | Minimum | Multiply | Negate | Not
            | Or | Popcnt | Power | Real | ReducePrecision | Remainder | RoundNearestAfz
            | RoundNearestEven | Rsqrt | Select | ShiftLeft | ShiftRightArithmetic
            | ShiftRightLogical | Sign | Sine | Sqrt | Subtract | Tan | Tanh | UniformDequantize
            | UniformQuantize | Xor
            | ChloAcos | ChloAcosh | ChloAsin | ChloAsinAcosKernel | ChloAsinh | ChloAtan
            | ChloAtanh | ChloBesselI1e | ChloConj | ChloConstantLike | ChloCosh | ChloDigamma
            | ChloErf | ChloErfInv | ChloErfc | ChloIsInf | ChloIsNegInf | ChloIsPosInf
            | ChloLgamma | ChloNextAfter | ChloPolygamma | ChloSinh | ChloSquare | ChloTan
            | ChloZeta
        )
    }

    /// Whether its two operands can change places.
    pub const fn is_commutative(self) -> bool {
        use Code::*;
        matches!(self, Add | And | Maximum | Minimum | Multiply | Or | Xor)
    }
}
