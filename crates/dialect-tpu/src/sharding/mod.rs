//! How a tensor is divided among the cores of a replica.

mod text;

use atoll_proto::xla::{OpSharding, op_sharding};
use atoll_proto::{EnumValue, Message};
use std::borrow::Cow;
use std::mem::take;

/// XLA's `OpSharding`. The default is replicated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sharding {
    kind: ShardingKind,
    tile_dims: Vec<i64>,
    devices: Vec<i64>,
    elements: Vec<Sharding>,
    replicates_last_dim: bool,
    last_dims: Vec<ShardingKind>,
    /// In place of `devices`: count from 0, take this shape, and transpose by `iota_order`.
    iota_dims: Vec<i64>,
    iota_order: Vec<i64>,
    /// The fields that nothing here looks into, if there are any.
    others: Option<Box<OpSharding>>,
}

// The message holds no float.
impl Eq for Sharding {}

/// The ways to divide a tensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShardingKind {
    /// Every core has all of it.
    #[default]
    Replicated,
    /// One core has all of it.
    Maximal,
    /// Each element of a tuple has a sharding of its own.
    Tuple,
    /// Each core has one tile. XLA calls this `OTHER`.
    Tiled,
    /// The program divides it by itself.
    Manual,
    /// The compiler is to choose.
    Unknown,
    /// Each core has a term of a sum.
    Unreduced,
}

/// Bounds on what a few bytes of input can ask for.
const MAX_DEVICES: i64 = 1 << 20;
const MAX_RANK: usize = 64;

impl Sharding {
    /// Every core has the whole tensor.
    pub fn replicated() -> Self {
        Sharding::default()
    }

    /// The logical core `core` alone has the tensor.
    pub fn maximal(core: i64) -> Self {
        Sharding { kind: ShardingKind::Maximal, ..Sharding::tiled(&[1], &[core]) }
    }

    /// There are `dims` tiles along each dimension, which lie on `cores` in row-major order.
    pub fn tiled(dims: &[i64], cores: &[i64]) -> Self {
        let empty = Sharding::of_kind(ShardingKind::Tiled);
        Sharding { tile_dims: dims.to_vec(), devices: cores.to_vec(), ..empty }
    }

    /// A sharding that has nothing but its kind.
    fn of_kind(kind: ShardingKind) -> Self {
        Sharding { kind, ..Sharding::default() }
    }

    /// Writes an `OpSharding`.
    pub fn encode(&self) -> Vec<u8> {
        self.to_proto().encode()
    }

    /// The way the tensor is divided.
    pub fn kind(&self) -> ShardingKind {
        self.kind
    }

    /// Whether every core has the whole tensor, be it as the one tile that there is.
    pub fn is_replicated(&self) -> bool {
        match self.kind {
            ShardingKind::Tiled => self.splits().iter().all(|&pieces| pieces == 1),
            kind => kind == ShardingKind::Replicated,
        }
    }

    /// The sharding of each element of a tuple.
    pub fn elements(&self) -> &[Sharding] {
        &self.elements
    }

    /// The shape of the array of cores. After the tensor's dimensions come any that count copies.
    pub fn tile_dims(&self) -> &[i64] {
        &self.tile_dims
    }

    /// The number of tiles along each of the tensor's own dimensions.
    pub fn splits(&self) -> &[i64] {
        let extra = usize::from(self.replicates_last_dim) + self.last_dims.len();
        &self.tile_dims[..self.tile_dims.len().saturating_sub(extra)]
    }

    /// Whether the last of [`Sharding::tile_dims`] counts copies of each tile.
    pub fn replicates_last_dim(&self) -> bool {
        self.replicates_last_dim
    }

    /// What each of the last [`Sharding::tile_dims`] stands for, if not for the tensor's own.
    pub fn last_dims(&self) -> &[ShardingKind] {
        &self.last_dims
    }

    /// The core that has a maximal tensor.
    pub fn only_core(&self) -> Option<i64> {
        if self.kind == ShardingKind::Maximal { self.devices.first().copied() } else { None }
    }

    /// The array of cores in row-major order. `None` if it does not fill [`Sharding::tile_dims`].
    pub fn tile_devices(&self) -> Option<Cow<'_, [i64]>> {
        let devices = if self.iota_dims.is_empty() {
            Cow::Borrowed(&self.devices[..])
        } else {
            Cow::Owned(self.iota()?)
        };
        (volume(&self.tile_dims)? == devices.len()).then_some(devices)
    }

    /// Whether `other` puts the same tiles on the same cores, however it says so.
    pub fn is_equivalent(&self, other: &Sharding) -> bool {
        let is_same = match self.kind {
            ShardingKind::Tuple => {
                self.elements.len() == other.elements.len()
                    && self.elements.iter().zip(&other.elements).all(|(a, b)| a.is_equivalent(b))
            }
            ShardingKind::Maximal => self.only_core() == other.only_core(),
            ShardingKind::Tiled => {
                (self.splits(), &self.tile_dims) == (other.splits(), &other.tile_dims)
                    && self.tile_devices() == other.tile_devices()
            }
            _ => true,
        };
        self.kind == other.kind && is_same
    }

    fn iota(&self) -> Option<Vec<i64>> {
        volume(&self.iota_dims)?;
        let mut axes = self.iota_order.clone();
        axes.sort_unstable();
        if !axes.into_iter().eq(0..self.iota_dims.len() as i64) {
            return None;
        }
        let mut devices = vec![0];
        for &axis in &self.iota_order {
            let (&size, inner) = self.iota_dims[axis as usize..].split_first()?;
            let stride: i64 = inner.iter().product();
            devices =
                devices.iter().flat_map(|at| (0..size).map(move |i| at + i * stride)).collect();
        }
        Some(devices)
    }

    pub(crate) fn from_proto(mut proto: OpSharding) -> Option<Self> {
        let elements = take(&mut proto.tuple_shardings).into_iter().map(Sharding::from_proto);
        let last_dims = take(&mut proto.last_tile_dims).into_iter().map(ShardingKind::from_proto);
        Some(Sharding {
            kind: ShardingKind::from_proto(take(&mut proto.r#type))?,
            tile_dims: take(&mut proto.tile_assignment_dimensions),
            devices: take(&mut proto.tile_assignment_devices),
            elements: elements.collect::<Option<_>>()?,
            replicates_last_dim: take(&mut proto.replicate_on_last_tile_dim),
            last_dims: last_dims.collect::<Option<_>>()?,
            iota_dims: take(&mut proto.iota_reshape_dims),
            iota_order: take(&mut proto.iota_transpose_perm).into_iter().map(i64::from).collect(),
            others: if proto == OpSharding::default() { None } else { Some(Box::new(proto)) },
        })
    }

    pub(crate) fn to_proto(&self) -> OpSharding {
        OpSharding {
            r#type: (self.kind as i32).into(),
            tile_assignment_dimensions: self.tile_dims.clone(),
            tile_assignment_devices: self.devices.clone(),
            tuple_shardings: self.elements.iter().map(Sharding::to_proto).collect(),
            replicate_on_last_tile_dim: self.replicates_last_dim,
            last_tile_dims: self.last_dims.iter().map(|&kind| (kind as i32).into()).collect(),
            iota_reshape_dims: self.iota_dims.clone(),
            iota_transpose_perm: self.iota_order.iter().map(|&axis| axis as i32).collect(),
            ..self.others.as_deref().cloned().unwrap_or_default()
        }
    }
}

impl ShardingKind {
    fn from_proto(kind: EnumValue<op_sharding::Type>) -> Option<Self> {
        use ShardingKind::*;
        let all = [Replicated, Maximal, Tuple, Tiled, Manual, Unknown, Unreduced];
        all.into_iter().find(|&known| known as i32 == kind.to_i32())
    }
}

/// The size of an array of cores of the shape `dims`, if there can be one.
fn volume(dims: &[i64]) -> Option<usize> {
    let grow =
        |size: i64, &dim: &i64| size.checked_mul(dim).filter(|n| (1..=MAX_DEVICES).contains(n));
    if dims.len() > MAX_RANK {
        return None;
    }
    dims.iter().try_fold(1, grow).map(|size| size as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Sharding {
        Sharding::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn text_and_binary_agree() {
        let binary = b"\x08\x03\x1A\x02\x02\x01\x22\x02\x01\x00";
        assert_eq!(parse("{devices=[2,1]1,0}").encode(), binary);
        assert_eq!(Sharding::parse(binary), Some(Sharding::tiled(&[2, 1], &[1, 0])));
        assert_eq!(parse("{replicated}"), parse(""));
        assert_eq!(parse("{{replicated}, {maximal device=3}}").elements()[1].only_core(), Some(3));
    }

    #[test]
    fn iota_is_transposed() {
        let sharding = parse("{devices=[3,2]<=[2,3]T(1,0)}");
        assert_eq!(*sharding.tile_devices().unwrap(), [0, 3, 1, 4, 2, 5]);
        assert!(sharding.is_equivalent(&parse("{devices=[3,2]0,3,1,4,2,5}")));
        assert_eq!(parse("{devices=[6]<=[2,1,3]T(1,0,2)}"), parse("{devices=[6]<=[6]}"));
    }

    #[test]
    fn copies_are_not_splits() {
        assert_eq!(parse("{devices=[2,1,2]<=[4] last_tile_dim_replicate}").splits(), [2, 1]);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["test", "{maximal}", "{devices=[2,2]0,1}", "{devices=[4]<=[2,2]T(0,0)}"] {
            assert_eq!(Sharding::parse(text.as_bytes()), None, "{text}");
        }
    }
}
