//! Images at another resolution.

use super::{Call, dims_in};
use crate::Tf;
use crate::fold::canvas::{self, Canvas};
use crate::fold::number::{Format, Numbers};
use atoll_ir_core::{Dense, Type};

/// `ResizeBilinear` and `ResizeNearestNeighbor`.
pub(super) fn resize(call: Call<'_>) -> Option<Dense> {
    let [x, size] = call.take()?;
    let (&[batch, height, width, depth @ (1..)], &[lines, places]) =
        (x.shape(), &dims_in(size)?[..])
    else {
        return None;
    };
    let (rows, columns) = (Scale::new(call, height, lines)?, Scale::new(call, width, places)?);
    let (numbers, single) = (Numbers::of(x)?, Format::of(Type::F32)?);
    let values = (0..).map(|at: i64| {
        let (line, column) = (at / depth / places, at / depth % places);
        let read = |y, x| {
            numbers.at((((line / lines * height + y) * width + x) * depth + at % depth) as usize)
        };
        if call.kind == Tf::ResizeNearestNeighbor {
            return Some(read(rows.nearest(line % lines), columns.nearest(column)));
        }
        let blend = |scale: Scale, place, value: &dyn Fn(i64) -> f32| {
            let (before, after, weight) = scale.between(place);
            value(before) + (value(after) - value(before)) * weight
        };
        let along = |y| blend(columns, column, &|x| read(y, x).real() as f32);
        Some(single.number(blend(rows, line % lines, &along).into()))
    });
    canvas::compute(call.element(0)?, &[batch, lines, places, depth], false, values)
}

/// The gradient of `ResizeNearestNeighbor`.
pub(super) fn resize_back(call: Call<'_>) -> Option<Dense> {
    let [x, size] = call.take()?;
    let (&[batch, lines, places, depth], &[height, width]) = (x.shape(), &dims_in(size)?[..])
    else {
        return None;
    };
    let rows = Scale::new(call, height, lines.max(1))?;
    let columns = Scale::new(call, width, places.max(1))?;
    canvas::afford(&[x.len()])?;
    let mut sums = Canvas::new(call.element(0)?, &[batch, height, width, depth])?;
    for (value, at) in Numbers::of(x)?.iter().zip(0..) {
        let (line, column) = (at / depth / places, at / depth % places);
        let pixel =
            (line / lines * height + rows.nearest(line % lines)) * width + columns.nearest(column);
        sums.update((pixel * depth + at % depth) as usize, |sum| sum + value);
    }
    Some(sums.finish())
}

/// Where the rows or the columns of the result lie in the original.
#[derive(Clone, Copy)]
struct Scale {
    step: f32,
    last: i64,
    aligns_corners: bool,
    /// How far a pixel's centre is from its index.
    centre: f32,
}

impl Scale {
    fn new(call: Call<'_>, from: i64, to: i64) -> Option<Scale> {
        let (aligns_corners, is_centred) =
            (call.flag("align_corners"), call.flag("half_pixel_centers"));
        let are_small = [from, to].iter().all(|size| (1..1 << 24).contains(size));
        let is_ambiguous =
            aligns_corners && is_centred && call.kind != Tf::ResizeNearestNeighborGrad;
        let ends = i64::from(aligns_corners && to > 1);
        (are_small && !is_ambiguous).then(|| Scale {
            step: (from - ends) as f32 / (to - ends) as f32,
            last: from - 1,
            aligns_corners,
            centre: if is_centred { 0.5 } else { 0.0 },
        })
    }

    fn nearest(self, place: i64) -> i64 {
        let exact = (place as f32 + self.centre) * self.step;
        (if self.aligns_corners { exact.round() } else { exact.floor() } as i64).min(self.last)
    }

    /// The pixels on both sides of `place`, and the weight of the second.
    fn between(self, place: i64) -> (i64, i64, f32) {
        let exact = (place as f32 + self.centre) * self.step - self.centre;
        let inside = |index: f32| (index as i64).clamp(0, self.last);
        (inside(exact.floor()), inside(exact.ceil()), exact - exact.floor())
    }
}
