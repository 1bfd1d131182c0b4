//! Tokens, and what the rules of ops ask about the types of elements.

use atoll_ir_core::{DYNAMIC, FloatKind, Sign, Type, TypeKind};

pub(crate) const TOKEN: &str = "stablehlo.token";
pub(crate) const MHLO_TOKEN: &str = "mhlo.token";

/// `!stablehlo.token`, which orders side effects and holds no data.
pub fn token() -> Type {
    Type::dialect(TOKEN, &[])
}

/// Whether `ty` is the type of a token, in either spelling.
pub fn is_token(ty: Type) -> bool {
    matches!(ty.as_dialect(), Some((TOKEN | MHLO_TOKEN, _)))
}

/// The kinds of element that a tensor may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Bool,
    Signed,
    Unsigned,
    Index,
    Float,
    Complex,
    Quantized,
}

impl Element {
    pub(crate) fn of(element: Type) -> Option<Element> {
        Some(match *element.kind() {
            TypeKind::Int(1, Sign::Signless) => Element::Bool,
            TypeKind::Int(2 | 4 | 8 | 16 | 32 | 64, Sign::Signless) => Element::Signed,
            TypeKind::Int(2 | 4 | 8 | 16 | 32 | 64, Sign::Unsigned) => Element::Unsigned,
            TypeKind::Index => Element::Index,
            TypeKind::Float(FloatKind::TF32 | FloatKind::F80 | FloatKind::F128) => return None,
            TypeKind::Float(_) => Element::Float,
            TypeKind::Complex(part) if part == Type::F32 || part == Type::F64 => Element::Complex,
            _ => return Quantized::of(element).map(|_| Element::Quantized),
        })
    }
}

/// `!quant.uniform<storage:expressed[:axis], steps>`. It is read from the type's text, so that this
/// crate works with and without a dialect that defines it.
#[derive(Clone, Copy)]
pub(crate) struct Quantized {
    /// The integers, with any range: `i8` or `u8<1:255>`.
    storage: &'static str,
    /// The floats that they stand for.
    pub(crate) expressed: &'static str,
    axis: Option<&'static str>,
    /// `scale:zero_point`, or a list of those in braces.
    steps: &'static str,
}

impl Quantized {
    pub(crate) fn of(element: Type) -> Option<Quantized> {
        let (head, steps) = element.text().strip_prefix("!quant.uniform<")?.split_once(',')?;
        let colon = head.rfind('>').unwrap_or(0);
        let (storage, rest) = head.split_at(colon + head[colon..].find(':')?);
        let mut rest = rest[1..].split(':').map(str::trim);
        Some(Quantized {
            storage: storage.trim(),
            expressed: rest.next()?,
            axis: rest.next(),
            steps,
        })
    }

    fn bit_width(self) -> Option<u32> {
        self.storage.trim_start_matches(['s', 'u', 'i']).split('<').next()?.parse().ok()
    }

    /// The least and the greatest stored integer.
    pub(crate) fn range(self) -> Option<[f64; 2]> {
        if let Some((_, range)) = self.storage.strip_suffix('>').and_then(|it| it.split_once('<')) {
            return pair(range);
        }
        let count = 2_f64.powi(self.bit_width()?.try_into().ok()?);
        let least = if self.storage.starts_with('u') { 0.0 } else { -count / 2.0 };
        Some([least, least + count - 1.0])
    }

    /// The dimension that is quantized apart, if any, and each scale with its zero point.
    pub(crate) fn steps(self) -> Option<(Option<usize>, Vec<[f64; 2]>)> {
        let steps = self.steps.trim_matches([' ', '{', '}', '>']).split(',').map(pair);
        Some((self.axis.map(str::parse).transpose().ok()?, steps.collect::<Option<_>>()?))
    }
}

/// The numbers of `a:b`, or `a` and zero.
fn pair(text: &str) -> Option<[f64; 2]> {
    let (first, second) = text.split_once(':').unwrap_or((text, "0"));
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

/// The bits that an element is stored in.
pub(crate) fn stored_bits(element: Type) -> Option<u32> {
    element.bit_width().or_else(|| Quantized::of(element)?.bit_width())
}

/// The type of the parts of a complex number. Any other type is its own only part.
pub(crate) fn part(element: Type) -> Type {
    if let TypeKind::Complex(part) = *element.kind() { part } else { element }
}

/// Whether two elements are the same, but for how they are quantized.
pub(crate) fn elements_agree(a: Type, b: Type) -> bool {
    a == b
        || match (Quantized::of(a), Quantized::of(b)) {
            (Some(a), Some(b)) => a.storage == b.storage && a.expressed == b.expressed,
            (Some(a), None) => a.expressed == b.text(),
            (None, Some(b)) => a.text() == b.expressed,
            (None, None) => false,
        }
}

/// Whether a reduction of `from` may keep its total as a `to`.
pub(crate) fn is_promotable(from: Type, to: Type) -> bool {
    let group = |ty| match Element::of(ty) {
        Some(Element::Bool | Element::Unsigned) => Some(Element::Signed),
        other => other,
    };
    group(from) == group(to) && (from.is_float() || stored_bits(from) <= stored_bits(to))
}

/// Whether two sizes may be equal when the program runs.
pub(crate) fn sizes_agree(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

pub(crate) fn shapes_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| sizes_agree(a, b))
}

/// Whether one value can have both types.
pub(crate) fn agree(a: Type, b: Type) -> bool {
    match (*a.kind(), *b.kind()) {
        _ if a == b => true,
        (TypeKind::Tuple(a), TypeKind::Tuple(b)) => all_agree(a, b),
        (TypeKind::Tensor { shape: x, .. }, TypeKind::Tensor { shape: y, .. }) => {
            elements_agree(a.element(), b.element())
                && x.zip(y).is_none_or(|(x, y)| shapes_agree(x, y))
        }
        _ => false,
    }
}

pub(crate) fn all_agree(a: &[Type], b: &[Type]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| agree(a, b))
}
