//! Ops on strings.

use super::call::Recipe::{self, OfOne, One};
use super::call::{Call, axes_of};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::text::{self, Notation, Style};
use atoll_kernels::{Result, Tensor, bail, ensure, layout, strings};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "AsString" => One(as_string),
        "StringFormat" => One(format),
        "StringToNumber" => One(|c| text::parse(c.only()?, c.dtype()?)),
        "StringJoin" => One(join),
        "ReduceJoin" => One(reduce_join),
        "ShardedFilename" => One(|c| {
            let [base, shard, count] = c.take()?;
            let suffix = format!("-{:05}-of-{:05}", shard.to_int()?, count.to_int()?);
            base.expect_rank(0)?;
            strings::join(&[base.clone(), Tensor::string(suffix)], b"")
        }),
        "StringStrip" => OfOne(|x| strings::map(x, |text, out| out.extend(strings::strip(text)))),
        "StringLower" => One(|c| change_case(c, |text, out| out.extend(text.to_ascii_lowercase()))),
        "StringUpper" => One(|c| change_case(c, |text, out| out.extend(text.to_ascii_uppercase()))),
        "StringLength" => One(|c| {
            let counts_bytes = c.is("unit", "BYTE");
            let is_counted = |&&byte: &&u8| counts_bytes || byte >> 6 != 0b10;
            strings::measure(c.only()?, &|text| text.iter().filter(is_counted).count() as i64)
        }),
        "StringToHashBucketFast" => One(|c| {
            let count = c.size("num_buckets")? as u64;
            ensure!(count > 0, "there must be a bucket");
            strings::measure(c.only()?, &|text| (farmhash::fingerprint64(text) % count) as i64)
        }),
        _ => return None,
    })
}

fn as_string(call: &Call<'_>) -> Result<Tensor> {
    let notation = match (call.flag("scientific"), call.flag("shortest")) {
        (false, false) => Notation::Fixed,
        (true, false) => Notation::Scientific,
        (false, true) => Notation::General,
        (true, true) => bail!("`scientific` and `shortest` cannot both be set"),
    };
    let flag = match call.bytes("fill")?[..] {
        [] => None,
        [flag @ (b'0' | b'+' | b'-' | b' ')] => Some(flag),
        ref fill => bail!("numbers cannot be filled with `{}`", fill.escape_ascii()),
    };
    let (precision, width) = (call.size("precision").unwrap_or(6), call.size("width").unwrap_or(0));
    text::format(call.only()?, Style { notation, precision, width, flag })
}

fn format(call: &Call<'_>) -> Result<Tensor> {
    // The dialect's own name for the template stands, with its default, beside an imported one.
    let has_imported = call.ir.has_attr(call.op, "template");
    let template = call.bytes(if has_imported { "template" } else { "strtemplate" });
    let template = template.or_else(|_| call.bytes("template"))?;
    let (placeholder, ends) =
        (call.bytes("placeholder")?, call.size("summarize").unwrap_or(usize::MAX));
    ensure!(!placeholder.is_empty(), "the placeholder is empty");
    let find = |text: &[u8]| text.windows(placeholder.len()).position(|part| *part == *placeholder);
    let (mut text, mut rest) = (Vec::new(), &template[..]);
    for x in call.inputs {
        let Some(at) = find(rest) else { bail!("the template has too few placeholders") };
        text.extend_from_slice(&rest[..at]);
        text.extend(text::summarize(x, ends)?);
        rest = &rest[at + placeholder.len()..];
    }
    ensure!(find(rest).is_none(), "the template has too many placeholders");
    text.extend_from_slice(rest);
    Ok(Tensor::string(text))
}

fn join(call: &Call<'_>) -> Result<Tensor> {
    let joined = strings::join(call.inputs, &call.bytes("separator")?)?;
    for part in call.inputs {
        if part.rank() > 0 {
            shape::expect(part.shape(), joined.shape())?;
        }
    }
    Ok(joined)
}

fn reduce_join(call: &Call<'_>) -> Result<Tensor> {
    let [x, axes] = call.take()?;
    // The axis that is named first varies fastest.
    let mut order = Shape::from_iter(axes_of(x, axes)?.into_iter().rev());
    let (count, mut shape) = (order.len(), Shape::new());
    for (axis, &size) in x.shape().iter().enumerate() {
        if !order.contains(&axis) {
            order.push(axis);
            shape.push(size);
        } else if call.flag("keep_dims") {
            shape.push(1);
        }
    }
    let moved = layout::transpose(x, &order)?;
    let rows = moved.reshape(&shape::join(&[&[shape::count(&moved.shape()[..count])?], &shape]))?;
    layout::broadcast_to(
        &strings::join(&layout::unstack(&rows, 0)?, &call.bytes("separator")?)?,
        &shape,
    )
}

fn change_case(call: &Call<'_>, function: fn(&[u8], &mut Vec<u8>)) -> Result<Tensor> {
    ensure!(call.is("encoding", ""), "only the case of ASCII letters can be changed");
    strings::map(call.only()?, function)
}
