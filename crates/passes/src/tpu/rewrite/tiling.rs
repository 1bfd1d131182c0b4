//! Cuts a tensor into tiles, and puts tiles together again.

use crate::prelude::*;
use atoll_dialect_tf::ops::{Concat, Const, Pad, Slice, Split, WithAttrs};
use atoll_dialect_tpu::Sharding;

/// A tiled sharding that fits its tensor and its replica.
pub(super) struct Tiling {
    /// Each dimension that is cut, and into how many pieces.
    cuts: Vec<(usize, usize)>,
    /// Every core, in the row-major order of tiles. Those with copies of one tile are adjacent.
    pub cores: Vec<usize>,
    /// How many cores have each tile.
    pub copies: usize,
}

impl Tiling {
    /// The error completes the sentence "The tensor ...".
    pub(super) fn new(
        sharding: &Sharding,
        ty: Type,
        cores: usize,
    ) -> std::result::Result<Self, String> {
        let devices = sharding.tile_devices().ok_or("has a sharding that leaves tiles unplaced")?;
        if devices.len() != cores {
            return Err(format!(
                "is tiled for {} core(s), but a replica has {cores}",
                devices.len()
            ));
        }
        let mut sorted = devices.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..cores as i64) {
            return Err(format!("must be tiled over each of the cores 0 to {}", cores - 1));
        }
        let cuts = sharding.splits().iter().map(|&pieces| pieces as usize).enumerate();
        let cuts: Vec<_> = cuts.filter(|&(_, pieces)| pieces > 1).collect();
        if let (Some(&(dim, _)), Some(rank)) = (cuts.last(), ty.rank())
            && dim >= rank
        {
            return Err(format!("is tiled along dimension {dim}, but has rank {rank}"));
        }
        let copies = cores / cuts.iter().map(|&(_, pieces)| pieces).product::<usize>();
        Ok(Tiling { cuts, cores: devices.iter().map(|&core| core as usize).collect(), copies })
    }

    /// The type of a tile of `whole`. Where tiles cannot be equal, the tensor is padded.
    pub(super) fn tile_type(&self, whole: Type) -> Type {
        let cut = |ty, &(dim, pieces)| resized(ty, dim, |size| size.div_ceil(pieces as u64));
        self.cuts.iter().fold(whole, cut)
    }

    /// Cuts `whole` into tiles, in row-major order. The error is as that of [`Tiling::new`].
    pub(super) fn split(
        &self,
        b: &mut Builder<'_>,
        whole: Value,
    ) -> std::result::Result<Vec<Value>, String> {
        let is_marked =
            b.defining_op(whole).is_some_and(|op| b.has_attr(op, keys::ICI_WEIGHT_DISTRIBUTION));
        let marks = if is_marked {
            dict! { keys::ICI_WEIGHT_DISTRIBUTION => true }
        } else {
            Dict::EMPTY
        };
        let mut tiles = vec![whole];
        for &(dim, pieces) in &self.cuts {
            let ty = b.ty(tiles[0]);
            let size = ty.shape().map(|shape| shape[dim]).filter(|&size| size != DYNAMIC);
            let missing = size.map_or(0, |size| (-size).rem_euclid(pieces as i64));
            if missing > 0 && ty.static_shape().is_none() {
                return Err(format!(
                    "cannot be cut into {pieces} equal parts along dimension {dim}, \
                     and only a tensor of a known shape can be padded"
                ));
            }
            let types = vec![resized(ty, dim, |size| size.div_ceil(pieces as u64)); pieces];
            let attrs = marks.with("num_split", Attr::int(pieces as i64, Type::I32));
            for tile in std::mem::take(&mut tiles) {
                let tile = if missing > 0 { pad(b, tile, dim, missing, &marks) } else { tile };
                let axis = Const::build_with(b, Dense::scalar(Type::I32, dim as i64), &marks);
                let split = Split::build(b, axis, tile, &types).with_attrs(b, &attrs);
                tiles.extend_from_slice(split.output(b));
            }
        }
        Ok(tiles)
    }

    /// Puts together a tensor of the type `whole` from its `tiles`, which are in row-major order.
    pub(super) fn join(&self, b: &mut Builder<'_>, mut tiles: Vec<Value>, whole: Type) -> Value {
        for &(dim, pieces) in self.cuts.iter().rev() {
            let ty = resized(b.ty(tiles[0]), dim, |size| size.saturating_mul(pieces as u64));
            let concat = |row: &[Value]| {
                let axis = Const::build(b, Dense::scalar(Type::I32, dim as i64));
                Concat::build(b, axis, row, ty).output(b)
            };
            tiles = tiles.chunks(pieces).map(concat).collect();
        }
        match whole.static_shape() {
            Some(shape) if b.ty(tiles[0]).shape() != Some(shape) => {
                let start = Const::build(b, Dense::vector(Type::I64, &vec![0; shape.len()]));
                let size = Const::build(b, Dense::vector(Type::I64, shape));
                Slice::build(b, tiles[0], start, size, whole).output(b)
            }
            _ => tiles[0],
        }
    }
}

/// Adds `count` zeros at the end of the dimension `dim`.
fn pad(b: &mut Builder<'_>, tensor: Value, dim: usize, count: i64, marks: &Dict) -> Value {
    let ty = b.ty(tensor);
    let rank = ty.rank().unwrap_or_default();
    let amounts = (0..2 * rank).map(|index| if index == 2 * dim + 1 { count } else { 0 });
    let amounts = Dense::from_ints(Type::tensor(&[rank as i64, 2], Type::I64), amounts);
    let amounts = Const::build(b, amounts);
    let padded = resized(ty, dim, |size| size + count as u64);
    Pad::build(b, tensor, amounts, padded).with_attrs(b, marks).output(b)
}

/// `ty` with another size for the dimension `dim`, if that is known and stays in range.
fn resized(ty: Type, dim: usize, resize: impl Fn(u64) -> u64) -> Type {
    let Some(shape) = ty.shape().filter(|shape| shape[dim] != DYNAMIC) else { return ty };
    let mut shape = types::Dims::from(shape);
    shape[dim] = i64::try_from(resize(shape[dim] as u64)).unwrap_or(DYNAMIC);
    ty.with_shape(&shape)
}
