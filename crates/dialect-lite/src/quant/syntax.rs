//! The text of the `quant` types.

use super::uniform::{Granularity, Quantization, full_range};
use atoll_ir_core::{Attr, AttrWriter, Parser, Result, Sign, Type, TypeDef, TypeKind};

/// The rank of the largest table of scales.
const MAX_RANK: usize = 16;

/// `!quant.uniform<i8<-127:127>:f32:0, {0.5:1, 0.25}>`.
pub(super) const UNIFORM: TypeDef = TypeDef::custom("quant.uniform", parse_uniform, print_uniform);
/// `!quant.any<i8:f32>`. It has its storage, its range and maybe its expressed type.
pub(super) const ANY: TypeDef = TypeDef::custom("quant.any", parse_any, print_any);
/// `!quant.calibrated<f32<-1.0:1.0>>`. It has its expressed type and its bounds.
pub(super) const CALIBRATED: TypeDef =
    TypeDef::custom("quant.calibrated", parse_calibrated, print_calibrated);

impl Quantization {
    /// The type of one element. There must be as many scales as its granularity needs.
    pub fn to_type(&self) -> Type {
        Type::custom(&UNIFORM, &self.params())
    }
}

/// `ty`, with its quantized elements stored as `storage`.
pub(crate) fn with_storage(ty: Type, storage: Type) -> Type {
    let Some(old) = Quantization::of(ty) else { return ty };
    ty.with_element(Quantization { storage, range: full_range(storage), ..old }.to_type())
}

/// A float that was seen to lie between two bounds.
pub(crate) fn calibrated(expressed: Type, bounds: [f64; 2]) -> Type {
    let [least, most] = bounds.map(|bound| Attr::float(bound, Type::F64));
    Type::custom(&CALIBRATED, &[expressed.into(), least, most])
}

pub(crate) fn as_calibrated(ty: Type) -> Option<(Type, [f64; 2])> {
    let [expressed, least, most] = ty.as_custom(&CALIBRATED)? else { return None };
    Some((expressed.as_type()?, [least.as_float()?, most.as_float()?]))
}

fn parse_uniform(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    let (storage, range) = parse_storage(p)?;
    p.expect(":")?;
    let (expressed, granularity) = (parse_expressed(p)?, parse_granularity(p)?);
    let (scales, zero_points) = (Vec::new(), Vec::new());
    let mut ty = Quantization { storage, range, expressed, granularity, scales, zero_points };
    p.expect(",")?;
    let shape = parse_steps(p, &mut ty, 0)?;
    match (&mut ty.granularity, shape.len()) {
        (Granularity::Tensor, 0) | (Granularity::Axis(_), 1) => {}
        (Granularity::Blocks { shape: own, .. }, 1..) => *own = shape,
        (Granularity::Tensor, _) => return Err(p.error("a list of scales needs an axis")),
        _ => return Err(p.error("an axis needs one list of scales, in braces")),
    }
    p.expect(">").map(|()| ty.params())
}

/// Reads `<i8` or `<u8<1:255>`.
fn parse_storage(p: &mut Parser<'_>) -> Result<(Type, (i64, i64))> {
    p.expect("<")?;
    let word = p.keyword()?;
    let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let storage = match (letters, digits.parse()) {
        ("i" | "si", Ok(bits @ 1..=64)) => Type::new(TypeKind::Int(bits, Sign::Signless)),
        ("u" | "ui", Ok(bits @ 1..=32)) => Type::new(TypeKind::Int(bits, Sign::Unsigned)),
        _ => return Err(p.error(format!("`{word}` is no type to store in, as `i8` and `u8` are"))),
    };
    let full = full_range(storage);
    if !p.eat("<") {
        return Ok((storage, full));
    }
    let least = p.integer()?;
    p.expect(":")?;
    let most = p.integer()?;
    if least < full.0 || least >= most || most > full.1 {
        return Err(p.error(format!("{least} to {most} is no range within `{word}`")));
    }
    p.expect(">").map(|()| (storage, (least, most)))
}

fn parse_expressed(p: &mut Parser<'_>) -> Result<Type> {
    let ty = p.ty()?;
    if ty.is_float() { Ok(ty) } else { Err(p.error(format!("expected a float type, not `{ty}`"))) }
}

fn parse_granularity(p: &mut Parser<'_>) -> Result<Granularity> {
    let at_least = |p: &mut Parser<'_>, least| match p.integer()? {
        number if (least..=i64::from(i32::MAX)).contains(&number) => Ok(number),
        number => Err(p.error(format!("{number} is no axis or size"))),
    };
    if !p.eat(":") {
        return Ok(Granularity::Tensor);
    }
    if p.peek() != Some(b'{') {
        return at_least(p, 0).map(Granularity::Axis);
    }
    let mut sizes = Vec::new();
    p.list("{", "}", |p| {
        let axis = at_least(p, 0)?;
        p.expect(":")?;
        at_least(p, 1).map(|size| sizes.push((axis, size)))
    })?;
    Ok(Granularity::Blocks { sizes, shape: Vec::new() })
}

/// Reads `scale:zero point`, or nested lists of those, into `ty`. Returns their shape.
fn parse_steps(p: &mut Parser<'_>, ty: &mut Quantization, depth: usize) -> Result<Vec<i64>> {
    if p.peek() != Some(b'{') || depth == MAX_RANK {
        let scale = p.float()?;
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(p.error(format!("a scale must be positive and finite, not {scale}")));
        }
        ty.scales.push(scale);
        ty.zero_points.push(if p.eat(":") { p.integer()? } else { 0 });
        return Ok(Vec::new());
    }
    let (mut count, mut inner) = (0, None);
    p.list("{", "}", |p| {
        let shape = parse_steps(p, ty, depth + 1)?;
        if *inner.get_or_insert_with(|| shape.clone()) != shape {
            return Err(p.error("these lists of scales differ in length"));
        }
        count += 1;
        Ok(())
    })?;
    Ok([vec![count], inner.ok_or_else(|| p.error("a list of scales cannot be empty"))?].concat())
}

fn print_uniform(params: &[Attr], w: &mut AttrWriter<'_>) {
    let Some(ty) = Quantization::of_params(params) else { return };
    print_storage(ty.storage, ty.range, w);
    w.text(":");
    w.text(ty.expressed.text());
    let (shape, comma) = match &ty.granularity {
        Granularity::Tensor => (Vec::new(), ""),
        Granularity::Axis(axis) => {
            w.text(&format!(":{axis}"));
            (vec![ty.scales.len() as i64], ",")
        }
        Granularity::Blocks { sizes, shape } => {
            w.text(":{");
            w.list(sizes, |w, (axis, size)| w.text(&format!("{axis}:{size}")));
            w.text("}");
            (shape.clone(), ", ")
        }
    };
    // How many lists start at this scale, which are as many as end before it.
    let lists = |index: usize| {
        (0..shape.len())
            .filter(|&axis| index as i64 % shape[axis..].iter().product::<i64>() == 0)
            .count()
    };
    for (index, (&scale, &zero_point)) in ty.scales.iter().zip(&ty.zero_points).enumerate() {
        w.text(if index == 0 { ", " } else { comma });
        w.text(&"{".repeat(lists(index)));
        w.float(scale);
        if zero_point != 0 {
            w.text(":");
            w.int(zero_point);
        }
        w.text(&"}".repeat(lists(index + 1)));
    }
    w.text(">");
}

fn print_storage(storage: Type, (least, most): (i64, i64), w: &mut AttrWriter<'_>) {
    w.text(if storage.is_unsigned() { "<u" } else { "<i" });
    w.int(storage.bit_width().unwrap_or_default());
    if (least, most) != full_range(storage) {
        w.text(&format!("<{least}:{most}>"));
    }
}

fn parse_any(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    let (storage, (least, most)) = parse_storage(p)?;
    let mut params = vec![storage.into(), least.into(), most.into()];
    if p.eat(":") {
        params.push(parse_expressed(p)?.into());
    }
    p.expect(">").map(|()| params)
}

fn print_any(params: &[Attr], w: &mut AttrWriter<'_>) {
    let [Attr::Type(storage), Attr::Int(least, _), Attr::Int(most, _), rest @ ..] = params else {
        return;
    };
    print_storage(*storage, (*least, *most), w);
    for expressed in rest {
        w.text(":");
        w.attr(expressed);
    }
    w.text(">");
}

fn parse_calibrated(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    p.expect("<")?;
    let mut params = vec![parse_expressed(p)?.into()];
    for before in ["<", ":"] {
        p.expect(before)?;
        params.push(Attr::float(p.float()?, Type::F64));
    }
    p.expect(">")?;
    p.expect(">").map(|()| params)
}

fn print_calibrated(params: &[Attr], w: &mut AttrWriter<'_>) {
    for (before, param) in ["<", "<", ":"].into_iter().zip(params) {
        w.text(before);
        match param.as_float() {
            Some(bound) => w.float(bound),
            None => w.attr(param),
        }
    }
    w.text(">>");
}
