//! Attributes that are one of a few words.

use crate::code::Family;
use atoll_ir_core::{Attr, AttrDef, AttrWriter, Diagnostic, Parser, Result};

/// A kind of attribute whose value is one of some words.
pub struct Enum {
    /// Its name, without the dialect's.
    pub name: &'static str,
    /// The words.
    pub cases: &'static [&'static str],
    /// By [`Family`].
    pub(crate) defs: [AttrDef; 3],
}

/// `#dialect<name CASE>` is `spaced`, and `#dialect.name<CASE>` is `angled`.
macro_rules! enums {
    ($($(#[$doc:meta])* $kind:ident $name:literal $style:ident $mhlo:ident [$($case:ident)*];)*) => {$(
        $(#[$doc])*
        pub static $kind: Enum = Enum {
            name: $name,
            cases: &[$(stringify!($case)),*],
            defs: [
                $style(concat!("stablehlo.", $name), |p| $kind.parse_params(p)),
                $style(concat!("chlo.", $name), |p| $kind.parse_params(p)),
                $mhlo(concat!("mhlo.", $name), |p| $kind.parse_params(p)),
            ],
        };
    )*};
}

enums! {
    /// What `compare` tests.
    COMPARISON_DIRECTION "comparison_direction" spaced spaced [EQ NE GE GT LE LT];
    /// The order that `compare` goes by.
    COMPARISON_TYPE "comparison_type" spaced spaced [NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED];
    /// How exactly an accelerator multiplies one operand of a product.
    PRECISION "precision" spaced spaced [DEFAULT HIGH HIGHEST];
    /// The direction of a Fourier transform, and whether one side of it is real.
    FFT_TYPE "fft_type" spaced spaced [FFT IFFT RFFT IRFFT];
    /// The generator of `rng_bit_generator`.
    RNG_ALGORITHM "rng_algorithm" spaced angled [DEFAULT THREE_FRY PHILOX];
    /// What `rng` draws from.
    RNG_DISTRIBUTION "rng_distribution" spaced angled [UNIFORM NORMAL];
    /// What `triangular_solve` first does to its matrix.
    TRANSPOSE "transpose" spaced spaced [TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT];
    /// Whether the tolerances of a result's accuracy apply.
    RESULT_ACCURACY_MODE "result_accuracy_mode" angled angled [DEFAULT HIGHEST TOLERANCE];
    /// When an `mhlo.custom_call` would like to run.
    CUSTOM_CALL_SCHEDULE "custom_call_schedule" spaced spaced [NONE LATEST EARLIEST];
}

type Parse = fn(&mut Parser<'_>) -> Result<Vec<Attr>>;

const fn spaced(name: &'static str, parse: Parse) -> AttrDef {
    AttrDef::new(name, parse, |params, w| print([" ", ""], params, w)).enclosed()
}

const fn angled(name: &'static str, parse: Parse) -> AttrDef {
    AttrDef::new(name, parse, |params, w| print(["<", ">"], params, w))
}

fn print([open, close]: [&str; 2], params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text(open);
    w.text(params.first().and_then(Attr::as_str).unwrap_or_default());
    w.text(close);
}

impl Enum {
    /// StableHLO's attribute for `case`, if that is one of the words.
    pub fn attr(&'static self, case: &str) -> Option<Attr> {
        self.cases.contains(&case).then(|| self.attr_of(Family::StableHlo, case))
    }

    /// The word of an attribute of this kind, in any of the dialects.
    pub fn case(&'static self, attr: &Attr) -> Option<&'static str> {
        let word = self.defs.iter().find_map(|def| attr.as_dialect(def))?.first()?.as_bytes()?;
        self.cases.iter().copied().find(|&case| word == case)
    }

    pub(crate) fn attr_of(&'static self, family: Family, case: &str) -> Attr {
        Attr::dialect(&self.defs[family as usize], [Attr::string(case)])
    }

    pub(crate) fn is(&'static self, family: Family, attr: &Attr) -> bool {
        attr.as_dialect(&self.defs[family as usize]).is_some() && self.case(attr).is_some()
    }

    /// Reads the bare word, as the custom syntax of an op has it, or else the whole attribute.
    pub(crate) fn parse(&'static self, family: Family, p: &mut Parser<'_>) -> Result<Attr> {
        if p.peek() == Some(b'#') {
            return p.attr();
        }
        Ok(Attr::dialect(&self.defs[family as usize], self.parse_params(p)?))
    }

    fn parse_params(&self, p: &mut Parser<'_>) -> Result<Vec<Attr>> {
        let is_angled = p.eat("<");
        let (loc, word) = (p.here(), p.keyword()?);
        if !self.cases.contains(&word) {
            let message = format!("`{word}` is no `{}`", self.name);
            let cases = self.cases.join(", ");
            return Err(Diagnostic::error(loc, message).help(format!("it is one of {cases}")));
        }
        if is_angled {
            p.expect(">")?;
        }
        Ok(vec![Attr::string(word)])
    }
}
