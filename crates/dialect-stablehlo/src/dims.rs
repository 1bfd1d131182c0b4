//! The dimension numbers and windows of ops, as the kernels take them.

use crate::attrs::{CONV, DOT, GATHER, RAGGED_DOT, Record, SCATTER};
use crate::code::Code;
use crate::hlo::{Hlo, axes};
use atoll_kernels::Shape;
use atoll_kernels::matmul::Axes;
use atoll_kernels::xla::{ConvAxes, Indexing, Window};

impl Hlo<'_> {
    /// Where the dimensions of an operand of a `chlo.broadcast_*` op go among `rank`.
    pub(crate) fn broadcast_axes(self, own_rank: usize, rank: usize) -> Shape {
        match self.attr("broadcast_dimensions") {
            given @ Some(_) if own_rank < rank => axes(given),
            _ => (rank - own_rank..rank).collect(),
        }
    }

    /// The dimension that a `sort` orders, which may count from the end.
    pub(crate) fn sort_axis(self) -> i64 {
        self.attr("dimension").and_then(|axis| axis.as_int()).unwrap_or(-1)
    }

    /// The batching and contracting dimensions of each operand of a product.
    pub(crate) fn dot_axes(self) -> [Axes; 2] {
        let [lhs_batch, rhs_batch, lhs_summed, rhs_summed] = match self.code {
            Code::ChloRaggedDot => self.lists("ragged_dot_dimension_numbers", &RAGGED_DOT),
            _ => self.lists("dot_dimension_numbers", &DOT),
        };
        [
            Axes { batch: lhs_batch, summed: lhs_summed },
            Axes { batch: rhs_batch, summed: rhs_summed },
        ]
    }

    /// The ragged dimension of the left operand of a `ragged_dot`, and the right one's groups.
    pub(crate) fn ragged_axes(self) -> [Shape; 2] {
        let [_, _, _, _, ragged, groups] = self.lists("ragged_dot_dimension_numbers", &RAGGED_DOT);
        [ragged, groups]
    }

    /// The dimensions of a gather or a scatter, which mirror each other.
    pub(crate) fn indexing(self) -> Indexing {
        let [window, collapsed, operand_batch, index_batch, index_map, vector] = match self.code {
            Code::Scatter => self.lists("scatter_dimension_numbers", &SCATTER),
            _ => self.lists("dimension_numbers", &GATHER),
        };
        let index_vector = vector.first().copied().unwrap_or(0);
        Indexing { window, collapsed, operand_batch, index_batch, index_map, index_vector }
    }

    pub(crate) fn conv_axes(self) -> ConvAxes {
        let lists: [Shape; 9] = self.lists("dimension_numbers", &CONV);
        let order = |first: usize| lists[first..first + 3].concat().into();
        ConvAxes { input: order(0), kernel: order(3), output: order(6) }
    }

    /// The window along each of some dimensions, given its sizes and its padding by rows.
    pub(crate) fn windows(self, sizes: &[i64], padding: &[i64]) -> Vec<Window> {
        let [base, own] = self.dilation_keys();
        let [strides, base, own, reversed] =
            ["window_strides", base, own, "window_reversal"].map(|key| self.ints(key));
        let at = |list: &[i64], index: usize, default| list.get(index).copied().unwrap_or(default);
        let window = |(index, &size)| Window {
            size,
            stride: at(&strides, index, 1),
            low: at(padding, 2 * index, 0),
            high: at(padding, 2 * index + 1, 0),
            base_dilation: at(&base, index, 1),
            dilation: at(&own, index, 1),
            is_reversed: at(&reversed, index, 0) != 0,
        };
        sizes.iter().enumerate().map(window).collect()
    }

    /// The attributes that spread out the input, and the window.
    pub(crate) fn dilation_keys(self) -> [&'static str; 2] {
        match self.code {
            Code::Convolution | Code::DynamicConv => ["lhs_dilation", "rhs_dilation"],
            _ => ["base_dilations", "window_dilations"],
        }
    }

    /// The first fields of a record, each as a list of dimensions.
    fn lists<const N: usize>(self, key: &str, kind: &'static Record) -> [Shape; N] {
        let fields = self.fields(key, kind);
        std::array::from_fn(|index| axes(fields.get(kind.layout[index].0)))
    }
}
