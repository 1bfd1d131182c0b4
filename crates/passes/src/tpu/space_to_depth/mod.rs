//! Moves blocks of an image's pixels into its channels on the host, so that a cluster's first
//! convolution, which has few channels, fills more of the TPU's matrix unit.
//!
//! ```text
//! %x = IteratorGetNext() : 2x224x224x3       %x = SpaceToDepth(IteratorGetNext()) : 2x112x112x12
//! cluster_func(%x) {                    =>   cluster_func(%x) {
//!   Conv2D(Pad(%x), 7x7x3x64) stride 2         Conv2D(Pad(%x), 4x4x12x64) stride 1
//! }                                          }
//! ```
//!
//! Only the module's first cluster is looked at, and it changes only if its numbers stay the same.

mod filter;

use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, DeviceName, Replicate};
use atoll_dialect_tf::ops::{
    Cast, Const, Conv2D, Conv2DBackpropFilter, IteratorGetNext, Pad, SpaceToDepth, constant_ints,
};
use filter::Filter;

/// `--tf-tpu-space-to-depth-pass`.
pub static SPACE_TO_DEPTH: Pass = Pass::per_module(
    "tf-tpu-space-to-depth-pass",
    "Has the host pack an image's pixels into channels, to speed up the first strided convolution.",
    run,
);

/// With a larger batch or more channels, the convolution is efficient as it is.
const MAX_BATCH: i64 = 8;
const MAX_CHANNELS: i64 = 8;

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let first = |(func, ir): (Func, &Body)| Some((func, *ir.snapshot::<ClusterFunc>().first()?));
    let Some((func, cluster)) = module.bodies().find_map(first) else { return Ok(()) };
    let Some(callee) = module.lookup(cluster.callee(&module[func])) else { return Ok(()) };
    if let Some(stem) = Stem::find(&module[callee])
        && let Some(feed) = Feed::find(&module[func], cluster, stem.arg)
        && feed.sources.iter().all(|&source| module[func].ty(source).shape() == Some(&stem.image))
        && count_references(module, module[callee].func_name()) == 1
    {
        feed.pack(&mut module[func], &stem);
        stem.rewrite(&mut module[callee]);
    }
    Ok(())
}

fn count_references(module: &Module, name: &Bytes) -> usize {
    let mut count = 0;
    for (_, ir) in module.bodies() {
        for op in ir.walk(ir.root()) {
            ir.attrs(op).for_each_symbol(&mut |symbol| count += usize::from(symbol.root() == name));
        }
    }
    count
}

/// A function's first convolution, and the way from an argument to it.
struct Stem {
    arg: usize,
    /// The argument's shape, in NHWC order.
    image: [i64; 4],
    /// The casts of the argument, last first.
    casts: Vec<Cast>,
    pad: Pad,
    conv: Conv2D,
    /// The other users of the padded image.
    gradients: Vec<Conv2DBackpropFilter>,
    filter: Filter,
    /// The blocks of zeros before and after the image, in height and in width.
    padding: [[i64; 2]; 2],
}

impl Stem {
    fn find(ir: &Body) -> Option<Stem> {
        let conv = *ir.snapshot::<Conv2D>().first()?;
        let filter = Filter::new(ir.ty(conv.filter(ir)), plain_stride(ir, conv.op())?)?;
        let pad = ir.defined_by::<Pad>(conv.input(ir))?;
        let (mut source, mut casts) = (pad.input(ir), Vec::new());
        while let Some(cast) = ir.only_use(source).and(ir.defined_by::<Cast>(source)) {
            casts.push(cast);
            source = cast.x(ir);
        }
        let arg = ir.only_use(source).and(ir.func_arg_index(source))?;
        let image @ [batch, height, width, channels] = ir.ty(source).shape()?.try_into().ok()?;
        if batch > MAX_BATCH || !(1..=MAX_CHANNELS).contains(&channels) {
            return None;
        }
        let (padded, mut gradients) = (pad.output(ir), Vec::new());
        for user in ir.users(padded).filter(|&user| user != conv.op()) {
            let gradient = ir.cast::<Conv2DBackpropFilter>(user)?;
            if [gradient.filter_sizes(ir), gradient.out_backprop(ir)].contains(&padded)
                || plain_stride(ir, user) != Some(filter.block)
                || ir.ty(gradient.output(ir)) != ir.ty(conv.filter(ir))
            {
                return None;
            }
            gradients.push(gradient);
        }
        if conv.filter(ir) == padded {
            return None;
        }
        let [0, 0, top, bottom, left, right, 0, 0] = constant_ints(ir, pad.paddings(ir))?[..]
        else {
            return None;
        };
        let padding = [
            filter.blocks_around(0, height, [top, bottom])?,
            filter.blocks_around(1, width, [left, right])?,
        ];
        Some(Stem { arg, image, casts, pad, conv, gradients, filter, padding })
    }

    /// The type of the packed image, with the elements of `like`, and `padding` blocks around it.
    fn packed(&self, like: Type, padding: [[i64; 2]; 2]) -> Type {
        let ([batch, height, width, channels], block) = (self.image, self.filter.block);
        let [rows, columns] = padding.map(|[before, after]| before + after);
        like.with_shape(&[
            batch,
            height / block + rows,
            width / block + columns,
            channels * block * block,
        ])
    }

    fn rewrite(&self, ir: &mut Body) {
        let casts = self.casts.iter().map(|cast| cast.y(ir));
        for value in casts.chain([ir.func_args()[self.arg]]).collect::<Vec<_>>() {
            ir.set_type(value, self.packed(ir.ty(value), [[0; 2]; 2]));
        }
        ir.sync_func_type();

        let amounts = [[0, 0], self.padding[0], self.padding[1], [0, 0]].into_iter().flatten();
        let amounts = Dense::from_ints(Type::tensor(&[4, 2], Type::I32), amounts);
        let amounts = Const::build(&mut ir.before(self.pad), amounts);
        self.pad.set_paddings(ir, amounts);
        let padded = self.pad.output(ir);
        ir.set_type(padded, self.packed(ir.ty(padded), self.padding));

        let weights = self.conv.filter(ir);
        let loc = ir.value_loc(weights).clone();
        let weights = self.filter.pack(&mut ir.before(self.conv).located(loc), weights);
        self.conv.set_filter(ir, weights);
        self.conv.set_strides(ir, &[1; 4]);
        for &gradient in &self.gradients {
            self.filter.replace_gradient(ir, gradient);
        }
    }
}

/// The stride of an unpadded, undilated NHWC convolution, if it is equal both ways and above 1.
/// The op may also be the gradient of one, which has the same attributes.
fn plain_stride(ir: &Body, conv: Op) -> Option<i64> {
    let ints = |key| ir.attr(conv, key).and_then(Attr::to_ints);
    let [1, down, across, 1] = ints(Conv2D::STRIDES)?[..] else { return None };
    let is_plain = ir.str_attr(conv, Conv2D::DATA_FORMAT).is_none_or(|format| format == "NHWC")
        && ir.str_attr(conv, Conv2D::PADDING) == Some("VALID")
        && ints(Conv2D::DILATIONS).is_none_or(|dilations| dilations == [1; 4]);
    (is_plain && down == across && down > 1).then_some(down)
}

/// The host's side of a cluster's input.
struct Feed {
    /// What iterators return for it, one for each replica.
    sources: Vec<Value>,
    /// The first of the adjacent operands that take them.
    user: Op,
    first: usize,
    /// The argument of a `replicate` that stands for them.
    alias: Option<Value>,
}

impl Feed {
    fn find(ir: &Body, cluster: ClusterFunc, index: usize) -> Option<Feed> {
        let input = *ir.operands(cluster).get(index)?;
        let feed = match ir.owner(input) {
            Owner::Op(_) => {
                Feed { sources: vec![input], user: cluster.op(), first: index, alias: None }
            }
            Owner::Block(block) => {
                let replicate =
                    ir.only_use(input).and(ir.cast::<Replicate>(ir.block_owner(block)?))?;
                let arg = ir.index_of(input);
                Feed {
                    sources: replicate.arg_operands(ir, arg).to_vec(),
                    user: replicate.op(),
                    first: replicate.first_operand_index(ir, arg),
                    alias: Some(input),
                }
            }
        };
        let is_from_host = |&source: &Value| {
            let read = ir.defined_by::<IteratorGetNext>(source);
            let device = read.and_then(|read| DeviceName::parse(ir.str_attr(read, keys::DEVICE)?));
            device.is_some_and(|device| device.kind == Some("CPU"))
        };
        feed.sources.iter().all(is_from_host).then_some(feed)
    }

    fn pack(&self, ir: &mut Body, stem: &Stem) {
        for (replica, &source) in self.sources.iter().enumerate() {
            let (read, ty) = (ir.defining_op(source), stem.packed(ir.ty(source), [[0; 2]; 2]));
            let Some(read) = read else { continue };
            let b = &mut ir.after(read).located_as(self.user);
            let packed = SpaceToDepth::build(b, source, ty, stem.filter.block)
                .set_data_format(b, "NHWC")
                .output(b);
            ir.set_operand(self.user, self.first + replica, packed);
            if let Some(alias) = self.alias {
                ir.set_type(alias, ty);
            }
        }
    }
}
