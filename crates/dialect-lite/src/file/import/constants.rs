//! Makes an op of a tensor that no operator writes: a constant, or the state of a recurrent op.

use super::source::Source;
use super::{literal, types};
use crate::attrs::{Dimension, External, Sparsity};
use crate::file::elements;
use crate::file::metadata::KEEP_HLO_CONSTANTS;
use crate::file::record::{Outcome, Record, lookup};
use crate::keys;
use crate::quant::storage_type;
use crate::table::Tfl;
use atoll_dialect_tf::types::{is_resource, is_variant};
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Sign, TypeKind};

pub(super) struct Constants<'a> {
    source: &'a Source<'a>,
    /// By buffer and type, since many tensors can share one.
    contents: HashMap<(i64, Type), Attr>,
    externals: HashMap<i64, &'a Record>,
    variables: i64,
}

impl<'a> Constants<'a> {
    pub(super) fn new(source: &'a Source<'a>) -> Self {
        let externals =
            source.model.many("external_buffers").iter().map(|it| (it.int("id"), it)).collect();
        Constants { source, contents: HashMap::new(), externals, variables: 0 }
    }

    /// Adds the op for `tensor`, which is one of `tensors`.
    pub(super) fn build(
        &mut self,
        b: &mut Builder<'_>,
        tensor: &Record,
        tensors: &[Record],
    ) -> Outcome<Value> {
        let value = self.plain(b, tensor)?;
        let Some((quantization, details)) = types::blocks(tensor) else { return Ok(value) };
        let [scales, zero_points, size, axis] = keys::BLOCK_FIELDS;
        let mut fields = dict! { size => details.int(size), axis => quantization.int(axis) };
        for key in [scales, zero_points] {
            if details.int(key) >= 0 {
                let record = lookup(tensors, details.int(key), "tensor")?;
                fields = fields
                    .with(key, self.content(record.int("buffer"), types::of_constant(record)?)?);
            }
        }
        let op = b.defining_op(value).expect("a constant is the result of an op");
        b.set_attr(op, keys::BLOCKWISE, fields);
        Ok(value)
    }

    fn plain(&mut self, b: &mut Builder<'_>, tensor: &Record) -> Outcome<Value> {
        let is_literal = self.source.is_literal;
        let mut ty = types::of_constant(tensor)?;
        if is_literal {
            ty = literal::narrowed(ty);
        }
        if tensor.int("external_buffer") != 0 {
            return Ok(b.value(
                Tfl::ExternalConst,
                &[],
                ty,
                self.external(tensor.int("external_buffer"))?,
            ));
        }
        let bits = storage_type(ty).and_then(Type::bit_width);
        let stored =
            bits.map_or(ty, |bits| ty.with_element(Type::new(TypeKind::Int(bits, Sign::Signless))));
        let mut attrs = if bits.is_some() {
            dict! { keys::QTYPE => ty }
        } else {
            Dict::EMPTY
        };
        let mut kind = if bits.is_some() { Tfl::PseudoQconst } else { Tfl::PseudoConst };
        if tensor.int("is_variable") != 0 {
            // Each gets another value, so that no pass takes two of them for the same.
            attrs = attrs.with(VALUE, splat(stored, self.variables)?);
            self.variables += 1;
            if bits.is_none() || !is_literal {
                attrs = attrs.with(keys::IS_VARIABLE, Attr::Unit);
            }
        } else if let Some(sparsity) = tensor.one("sparsity") {
            kind = if bits.is_some() { Tfl::PseudoSparseQconst } else { Tfl::PseudoSparseConst };
            let (buffer, element) = (tensor.int("buffer"), stored.element());
            let size = self.source.buffer(buffer)?.len();
            let count =
                size * elements::per_byte(element) / Dense::element_width(element).unwrap_or(1);
            attrs = attrs
                .with(VALUE, splat(stored, 0)?)
                .with(keys::SPARSITY, read_sparsity(sparsity).attr());
            attrs = attrs.with(
                keys::COMPRESSED_DATA,
                self.content(buffer, stored.with_shape(&[count as i64]))?,
            );
        } else {
            let is_hlo = bits.is_none()
                && self.source.metadata.get(KEEP_HLO_CONSTANTS).is_some_and(|it| it == "true");
            let value = match self.content(tensor.int("buffer"), stored)? {
                Attr::Dense(dense) if is_hlo => {
                    return Ok(atoll_dialect_stablehlo::ops::Constant::build(b, dense));
                }
                Attr::Dense(_) if is_literal && ty.element().is_complex() => {
                    elements::read_opaque(ty, &self.source.buffer(tensor.int("buffer"))?)?
                }
                value => value,
            };
            attrs = attrs.with(VALUE, value);
        }
        Ok(b.value(kind, &[], ty, attrs))
    }

    fn content(&mut self, index: i64, ty: Type) -> Outcome<Attr> {
        if let Some(known) = self.contents.get(&(index, ty)) {
            return Ok(known.clone());
        }
        let buffer = self.source.buffer(index)?;
        if buffer.is_empty() && ty.element_count() != Some(0) {
            return Err("it is no input, has no data, and no earlier operator writes it".into());
        }
        let element = ty.element();
        let is_one_element =
            Some(buffer.len()) == Dense::element_width(element) && elements::per_byte(element) == 1;
        let content = if is_variant(element) || is_resource(element) {
            elements::read_opaque(ty, &buffer)?
        } else if self.source.is_literal && is_one_element && ty.element_count().is_some() {
            // TensorFlow's importer fills the tensor with a lone element. The runtime refuses it.
            elements::read(ty.with_shape(&[]), &buffer)?
                .reshaped(ty.shape().unwrap_or_default())
                .into()
        } else {
            elements::read(ty, &buffer)?.into()
        };
        self.contents.insert((index, ty), content.clone());
        Ok(content)
    }

    fn external(&self, id: i64) -> Outcome<Dict> {
        let buffer =
            self.externals.get(&id).ok_or_else(|| format!("there is no external buffer {id}"))?;
        let groups = self.source.model.many("external_buffer_groups");
        let external = External {
            group: lookup(groups, buffer.int("group"), "group of external buffers")?.text("name"),
            offset: buffer.int("offset"),
            length: buffer.int("length"),
            packing: buffer.text("packing"),
        };
        let attrs = dict! { keys::EXTERNAL_BUFFER => external.attr() };
        Ok(if self.source.is_literal { attrs } else { attrs.with(keys::EXTERNAL_ID, id) })
    }
}

fn splat(ty: Type, value: i64) -> Outcome<Dense> {
    match (ty.element_count(), Dense::element_width(ty.element())) {
        (Some(_), Some(_)) => Ok(Dense::from_ints(ty, [value])),
        _ => Err(format!("`{ty}` is no type of a variable or of a sparse constant")),
    }
}

fn read_sparsity(record: &Record) -> Sparsity {
    let dimension = |it: &Record| {
        let ints = |name| it.one(name).map(|vector| vector.ints("values")).unwrap_or_default();
        Dimension {
            is_sparse: it.int("format") != 0,
            dense_size: it.int("dense_size"),
            segments: ints("array_segments"),
            indices: ints("array_indices"),
        }
    };
    Sparsity {
        traversal_order: record.ints("traversal_order"),
        block_map: record.ints("block_map"),
        dimensions: record.many("dim_metadata").iter().map(dimension).collect(),
    }
}
