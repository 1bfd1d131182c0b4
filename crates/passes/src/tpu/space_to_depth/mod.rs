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
use atoll_dialect_tf::ops::{Const, constant_ints};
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
    casts: Vec<Op>,
    pad: Op,
    conv: Op,
    filter: Filter,
    /// The blocks of zeros before and after the image, in height and in width.
    padding: [[i64; 2]; 2],
}

impl Stem {
    fn find(ir: &Body) -> Option<Stem> {
        let conv = *ir.snapshot_of(&[Tf::Conv2D]).first()?;
        let filter = Filter::new(ir.ty(ir.operand(conv, 1)), plain_stride(ir, conv)?)?;
        let pad = ir.defined_by_kind(ir.operand(conv, 0), Tf::Pad)?;
        let (mut source, mut casts) = (ir.operand(pad, 0), Vec::new());
        while let Some(cast) = ir.only_use(source).and(ir.defined_by_kind(source, Tf::Cast)) {
            casts.push(cast);
            source = ir.operand(cast, 0);
        }
        let arg = ir.only_use(source).and(ir.func_arg_index(source))?;
        let image @ [batch, height, width, channels] = ir.ty(source).shape()?.try_into().ok()?;
        let is_gradient = |op| {
            ir.is(op, Tf::Conv2DBackpropFilter)
                && plain_stride(ir, op) == Some(filter.block)
                && ir.ty(ir.result(op, 0)) == ir.ty(ir.operand(conv, 1))
        };
        let can_change = |at: Use| at.index == 0 && (at.op == conv || is_gradient(at.op));
        if batch > MAX_BATCH
            || !(1..=MAX_CHANNELS).contains(&channels)
            || !ir.uses(ir.result(pad, 0)).all(can_change)
        {
            return None;
        }
        let [0, 0, top, bottom, left, right, 0, 0] = constant_ints(ir, ir.operand(pad, 1))?[..]
        else {
            return None;
        };
        let padding = [
            filter.blocks_around(0, height, [top, bottom])?,
            filter.blocks_around(1, width, [left, right])?,
        ];
        Some(Stem { arg, image, casts, pad, conv, filter, padding })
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
        let casts = self.casts.iter().map(|&cast| ir.result(cast, 0));
        for value in casts.chain([ir.func_args()[self.arg]]).collect::<Vec<_>>() {
            ir.set_type(value, self.packed(ir.ty(value), [[0; 2]; 2]));
        }
        ir.sync_func_type();

        let amounts = [[0, 0], self.padding[0], self.padding[1], [0, 0]].into_iter().flatten();
        let amounts = Dense::from_ints(Type::tensor(&[4, 2], Type::I32), amounts);
        let amounts = Const::build(&mut ir.before(self.pad), amounts);
        ir.set_operand(self.pad, 1, amounts);
        let padded = ir.result(self.pad, 0);
        ir.set_type(padded, self.packed(ir.ty(padded), self.padding));

        let weights = ir.operand(self.conv, 1);
        let loc = ir.value_loc(weights).clone();
        let weights = self.filter.pack(&mut ir.before(self.conv).located(loc), weights);
        ir.set_operand(self.conv, 1, weights);
        ir.set_attr(self.conv, "strides", Attr::array([1_i64; 4]));
        for gradient in ir.users(padded).filter(|&op| op != self.conv).collect::<Vec<_>>() {
            self.filter.replace_gradient(ir, gradient);
        }
    }
}

/// The stride of an unpadded, undilated NHWC convolution, if it is equal both ways and above 1.
fn plain_stride(ir: &Body, conv: Op) -> Option<i64> {
    let ints = |key| ir.attr(conv, key).and_then(Attr::to_ints);
    let [1, down, across, 1] = ints("strides")?[..] else { return None };
    let is_plain = ir.str_attr(conv, "data_format").is_none_or(|format| format == "NHWC")
        && ir.str_attr(conv, "padding") == Some("VALID")
        && ints("dilations").is_none_or(|dilations| dilations == [1; 4]);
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
                    first: (0..arg).map(|earlier| replicate.arg_operands(ir, earlier).len()).sum(),
                    alias: Some(input),
                }
            }
        };
        let is_from_host = |&source: &Value| {
            let read = ir.defined_by_kind(source, Tf::IteratorGetNext);
            let device = read.and_then(|read| DeviceName::parse(ir.str_attr(read, keys::DEVICE)?));
            device.is_some_and(|device| device.kind == Some("CPU"))
        };
        feed.sources.iter().all(is_from_host).then_some(feed)
    }

    fn pack(&self, ir: &mut Body, stem: &Stem) {
        let attrs = dict! { "block_size" => stem.filter.block, "data_format" => "NHWC" };
        for (replica, &source) in self.sources.iter().enumerate() {
            let (read, ty) = (ir.defining_op(source), stem.packed(ir.ty(source), [[0; 2]; 2]));
            let Some(read) = read else { continue };
            let packed = ir.after(read).located_as(self.user).value(
                Tf::SpaceToDepth,
                &[source],
                ty,
                attrs.clone(),
            );
            ir.set_operand(self.user, self.first + replica, packed);
            self.alias.iter().for_each(|&alias| ir.set_type(alias, ty));
        }
    }
}
