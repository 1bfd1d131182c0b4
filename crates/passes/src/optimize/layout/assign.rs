//! Gives each op on images the format that is fastest on the module's GPUs, between transposes.
//!
//! ```text
//!                                          %t = "tf.Transpose"(%x, [0, 3, 1, 2])
//! %y = "tf.Conv2D"(%x, %w) {"NHWC"}   =>   %c = "tf.Conv2D"(%t, %w) {"NCHW"}
//!                                          %y = "tf.Transpose"(%c, [0, 2, 3, 1])
//! ```

use super::formats::{Format, may_have_rank, permuted_type, transpose};
use crate::prelude::*;
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::ops::{Const, Conv2D, DataFormatVecPermute, FusedBatchNormV3};

/// `--tf-layout-assignment`.
pub static ASSIGN_LAYOUTS: Pass = Pass::per_function(
    "tf-layout-assignment",
    "Gives convolutions, pools, biases and batch norms the format that suits the GPUs in `tf.devices`.",
    run,
)
.with_options(&[FORCED_FORMAT]);

pub(crate) const FORCED_FORMAT: PassOption =
    PassOption::text("force-data-format", "", "`NHWC` or `NCHW`, for all such ops on any device.");

/// Which of an op's values depend on its format.
struct Parts {
    images: &'static [usize],
    returns_image: bool,
    /// The operand that lists sizes.
    sizes: Option<usize>,
}

const KINDS: [Tf; 8] = [
    Tf::BiasAdd,
    Tf::Conv2D,
    Tf::Conv2DBackpropFilter,
    Tf::Conv2DBackpropInput,
    Tf::FusedBatchNormGradV3,
    Tf::FusedBatchNormV2,
    Tf::FusedBatchNormV3,
    Tf::MaxPool,
];

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let (forced, gpus) = (cx.text(&FORCED_FORMAT), gpu_generations(cx.module_attrs()));
    if forced.is_empty() && gpus.is_empty() {
        return Ok(());
    }
    let has_tensor_cores = gpus.iter().all(|&generation| generation >= Some(7));
    for op in ir.snapshot_of(&KINDS) {
        let wanted = if forced.is_empty() {
            fastest(ir, op, has_tensor_cores)
        } else {
            Format::parse(forced)
        };
        if let Some(format) = wanted.filter(|wanted| Format::of(ir, op) == Some(wanted.other())) {
            convert(ir, op, format);
        }
    }
    Ok(())
}

/// The major compute capability of each GPU, where the module gives it.
fn gpu_generations(module: &Dict) -> Vec<Option<u32>> {
    let is_gpu = |name: &str| DeviceName::parse(name).is_some_and(|name| name.kind == Some("GPU"));
    // The parser carries `#tf_type.gpu_device_metadata<cc_major = 7, ...>` through as text.
    let generation = |metadata: &Attr| {
        let text = metadata.to_string();
        let value = text.split_once("cc_major")?.1.split([',', '>']).next()?;
        value.trim_matches([' ', '=']).parse().ok()
    };
    match module.get(keys::DEVICES) {
        Some(Attr::Dict(devices)) => {
            devices.iter().filter(|(name, _)| is_gpu(name)).map(|(_, it)| generation(it)).collect()
        }
        Some(Attr::Array(names)) => {
            names.iter().filter(|name| name.as_str().is_some_and(is_gpu)).map(|_| None).collect()
        }
        _ => Vec::new(),
    }
}

/// The best format for `op` on a GPU, unless it is as good as it is.
fn fastest(ir: &Body, op: Op, has_tensor_cores: bool) -> Option<Format> {
    let element = ir.ty(ir.operand(op, parts(ir, op).images[0])).element();
    let is_training = ir.bool_attr(op, FusedBatchNormV3::IS_TRAINING) != Some(false);
    match Tf::of(ir, op)? {
        Tf::BiasAdd => Some(Format::Nhwc),
        Tf::MaxPool => Some(Format::Nchw),
        Tf::FusedBatchNormV2 | Tf::FusedBatchNormV3 if !is_training => None,
        _ if has_tensor_cores && element == Type::F16 => Some(Format::Nhwc),
        Tf::Conv2D if element != Type::F32 && element != Type::F16 => None,
        Tf::Conv2D => {
            let conv = Conv2D::assume(op);
            let &[height, width, _, _] = ir.ty(conv.filter(ir)).shape()? else { return None };
            // With a window of one pixel, it is a product of matrices.
            let mut steps =
                conv.strides(ir).into_iter().chain(conv.dilations(ir)).chain([height, width]);
            Some(if steps.all(|step| step == 1) { Format::Nhwc } else { Format::Nchw })
        }
        _ => Some(Format::Nchw),
    }
}

fn parts(ir: &Body, op: Op) -> Parts {
    match Tf::of(ir, op) {
        Some(Tf::Conv2DBackpropFilter) => {
            Parts { images: &[0, 2], returns_image: false, sizes: Some(1) }
        }
        Some(Tf::Conv2DBackpropInput) => {
            Parts { images: &[2], returns_image: true, sizes: Some(0) }
        }
        Some(Tf::FusedBatchNormGradV3) => {
            Parts { images: &[0, 1], returns_image: true, sizes: None }
        }
        _ => Parts { images: &[0], returns_image: true, sizes: None },
    }
}

fn convert(ir: &mut Body, op: Op, format: Format) {
    let (parts, result) = (parts(ir, op), ir.result(op, 0));
    let mut images = parts.images.iter().map(|&index| ir.operand(op, index)).chain([result]);
    if !images.all(|image| may_have_rank(ir, image, 4)) {
        return;
    }
    write_defaults(ir, op);
    format.impose(ir, op);
    if ir.is(op, Tf::Conv2DBackpropFilter) {
        let problem = "now has its `filter_sizes` permuted, as in TensorFlow, though a filter is HWIO in either format";
        ir.warn(
            ir.error(op, problem).help("the op computes a filter of the wrong shape, or fails"),
        );
    }

    let (forth, back) = (format.permutation(), format.other().permutation());
    let b = &mut ir.before(op);
    if let Some(index) = parts.sizes {
        let sizes = b.operand(op, index);
        let sizes = DataFormatVecPermute::build(b, sizes)
            .set_src_format(b, format.other().name())
            .set_dst_format(b, format.name())
            .y(b);
        b.set_operand(op, index, sizes);
    }
    let constant = Const::build(b, Dense::vector(Type::I64, &forth));
    for &index in parts.images {
        let image = b.operand(op, index);
        let image = transpose(b, image, constant, &forth).y(b);
        b.set_operand(op, index, image);
    }
    let b = &mut ir.after(op);
    let constant = Const::build(b, Dense::vector(Type::I64, &back));
    if parts.returns_image {
        let ty = permuted_type(b.ty(result), &forth);
        b.set_type(result, ty);
        let restore = transpose(b, result, constant, &back);
        let restored = restore.y(ir);
        ir.replace_uses_if(result, restored, |_, it| it.op != restore.op());
    }
}

/// TensorFlow writes out the lists that it permutes, even where the op left them to their defaults.
fn write_defaults(ir: &mut Body, op: Op) {
    let defaults = dict! {
        Conv2D::DILATIONS => Attr::array([1_i64; 4]),
        Conv2D::EXPLICIT_PADDINGS => Attr::array([0_i64; 0]),
    };
    let own = defaults.filtered(|key, _| ir.def(op).properties().contains(&key));
    ir.set_attrs(op, own.merged(ir.attrs(op)));
}
