//! What a uniformly quantized type says: `real = scale * (stored - zero point)`.

use atoll_ir_core::{Attr, Dense, Type, TypeDef, TypeKind};

/// Definitions compare by name, so this one finds the type without its syntax.
const NAME: TypeDef = TypeDef::plain("quant.uniform");

/// What stands for a scale of 0, which no type has. No `f32` is equal to it.
pub(crate) const ZERO_SCALE: f64 = (f32::MIN_POSITIVE as f64).next_up();

/// `!quant.uniform<...>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantization {
    /// The integer that is stored, such as `i8` or `ui8`.
    pub storage: Type,
    /// The least and the greatest integer that is used.
    pub range: (i64, i64),
    /// The float that it stands for.
    pub expressed: Type,
    /// Which elements share a scale.
    pub granularity: Granularity,
    /// The size of one step, for each group of elements.
    pub scales: Vec<f64>,
    /// The integer that stands for zero, beside each scale.
    pub zero_points: Vec<i64>,
}

/// Which elements of a tensor share a scale and a zero point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Granularity {
    /// All.
    Tensor,
    /// Those with the same index along this axis.
    Axis(i64),
    /// Those of one block.
    Blocks {
        /// Each axis that is divided, and the size of a block along it.
        sizes: Vec<(i64, i64)>,
        /// The shape of the scales.
        shape: Vec<i64>,
    },
}

/// The integer in which `ty`, or each of its elements, is stored, if it is uniformly quantized.
pub fn storage_type(ty: Type) -> Option<Type> {
    ty.element().as_custom(&NAME)?.first()?.as_type()
}

/// Whether `ty` has a scale for each index along an axis.
pub(crate) fn is_per_axis(ty: Type) -> bool {
    matches!(ty.element().as_custom(&NAME), Some([.., Attr::Int(..)]))
}

/// Every integer of the type `storage`.
pub(crate) fn full_range(storage: Type) -> (i64, i64) {
    let spare = 64 - storage.bit_width().unwrap_or(64).clamp(1, 64);
    if storage.is_unsigned() {
        return (0, (u64::MAX >> spare).min(i64::MAX as u64) as i64);
    }
    (i64::MIN >> spare, i64::MAX >> spare)
}

impl Quantization {
    /// That of `ty`, or of its elements.
    pub fn of(ty: Type) -> Option<Quantization> {
        match ty.element().kind() {
            TypeKind::Custom(def, params) if **def == NAME => Quantization::of_params(params),
            _ => None,
        }
    }

    pub(super) fn of_params(params: &[Attr]) -> Option<Quantization> {
        let [storage, least, most, expressed, scales, zero_points, axes] = params else {
            return None;
        };
        let scales = scales.as_dense()?;
        let granularity = match axes {
            Attr::Unit => Granularity::Tensor,
            Attr::Int(axis, _) => Granularity::Axis(*axis),
            pairs => Granularity::Blocks {
                sizes: pairs
                    .to_ints()?
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&[axis, size]| (axis, size))
                    .collect(),
                shape: scales.shape().to_vec(),
            },
        };
        Some(Quantization {
            storage: storage.as_type()?,
            range: (least.as_int()?, most.as_int()?),
            expressed: expressed.as_type()?,
            granularity,
            scales: scales.to_floats()?,
            zero_points: zero_points.to_ints()?,
        })
    }

    pub(super) fn params(&self) -> Vec<Attr> {
        let flat = [self.scales.len() as i64];
        let (axes, shape): (Attr, &[i64]) = match &self.granularity {
            Granularity::Tensor => (Attr::Unit, &flat),
            Granularity::Axis(axis) => ((*axis).into(), &flat),
            Granularity::Blocks { sizes, shape } => {
                let pairs = Vec::from_iter(sizes.iter().flat_map(|&(axis, size)| [axis, size]));
                (Attr::dense_array(Type::I64, &pairs), shape)
            }
        };
        vec![
            self.storage.into(),
            self.range.0.into(),
            self.range.1.into(),
            self.expressed.into(),
            Dense::from_floats(Type::tensor(shape, Type::F64), self.scales.iter().copied()).into(),
            Attr::dense_array(Type::I64, &self.zero_points),
            axes,
        ]
    }
}
