//! Replaces an op with a made-up function of its operands, the same in every program.

use crate::array::LARGE;
use crate::call::{Call, Outputs};
use crate::key::Key;
use crate::value::Value;
use atoll_dialect_tf::kernel::{to_dense, to_dtype};
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{effects, keys, shape, types};
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Access, Attr, Body, Dense, Dict, Effects, Loc, Type};
use atoll_kernels::Result;

/// Stands in for an op that has no kernel. It reads its variables, and its effects are recorded.
pub(crate) fn for_missing_kernel(call: &mut Call<'_>) -> Outputs {
    let site = &call.event.site;
    call.state.trace.stand_ins.entry(site.name).or_insert_with(|| site.clone());
    let mut label = label(call);
    let mut operands = call.inputs.clone();
    for index in 0..call.inputs.len() {
        let Ok(id) = call.inputs[index].handle() else { continue };
        if call.state.resources[id.0].ty.is_some() {
            operands.push(call.read(index, None)?);
        }
        if !only_reads(call, index) {
            // What it changes, it answers differently the next time.
            let id = call.touch(index, true)?;
            let resource = Key::of(&*call.state.resources[id.0].name);
            label = label.with(call.state.count(label.and(resource), 1));
        }
    }
    record_effect(call);
    results(call, label, &operands, &result_types(call))
}

/// Makes up results of the given types from `operands`.
pub(crate) fn results(
    call: &mut Call<'_>,
    label: Key,
    operands: &[Value],
    types: &[Type],
) -> Outputs {
    let contents = call.state.contents(operands);
    let seed = call.state.world.ask(label, contents)?;
    let mut results = Vec::with_capacity(types.len());
    for (index, &ty) in types.iter().enumerate() {
        let seed = seed.with(index as u64);
        results.push(match to_dtype(ty) {
            Some(dtype) => {
                let shape = call.state.world.shape(ty);
                call.state.world.answer(seed, dtype, &shape)?.into()
            }
            None if types::is_resource(ty) => {
                let name = format!("{} {:08x}", call.kind(), seed.0 as u32);
                Value::Handle(call.state.shared(&name, types::subtypes(ty).first().copied()))
            }
            None => Value::Opaque(seed),
        });
    }
    Ok(results)
}

/// Records the op as an effect, if it may be seen from outside.
pub(crate) fn record_effect(call: &mut Call<'_>) {
    let makes_resource =
        call.ir.results(call.op).iter().any(|&it| types::is_resource(call.ir.ty(it)));
    let channel = match call.ir.def(call.op).effects() {
        Effects::None => return,
        Effects::Computed(list) => list(call.ir, call.op).map(|all| {
            let written = all.iter().find(|effect| effect.access == Access::Write);
            written.map(|effect| effect.resource)
        }),
        _ if makes_resource => return,
        _ => None,
    };
    let handles =
        call.inputs.iter().filter(|input| matches!(input, Value::Handle(_) | Value::Broadcast(_)));
    let handles = Vec::from_iter(handles.cloned());
    let channel = match channel {
        Some(None | Some(effects::RANDOM_GENERATOR)) => return,
        None if handles.is_empty() => None,
        state => {
            let state = Key::of(state.flatten().unwrap_or_default());
            Some(state.and(call.state.contents(&handles).structure))
        }
    };
    call.emit(label(call), channel);
}

fn only_reads(call: &Call<'_>, index: usize) -> bool {
    let operand = call.ir.operands(call.op).get(index).copied();
    call.ir.all_effects(call.op, &|_, effects| {
        effects.iter().all(|effect| effect.on != operand || effect.access == Access::Read)
    })
}

/// A hash of the kind of op, and of the attributes that say what it computes.
pub(crate) fn label(call: &Call<'_>) -> Key {
    let mut attrs = call.ir.attrs(call.op).clone();
    if let Some(signature) = Signature::of(call.ir, call.op) {
        // Lengths and types follow from the operands, and not every form of a program spells them.
        let lengths =
            signature.inputs().chain(signature.outputs()).filter_map(|it| it.number_attr());
        let lengths = Vec::from_iter(lengths);
        let declared = signature.attrs().filter(|spec| !lengths.contains(&spec.name()));
        attrs = Dict::from_iter(
            declared.filter_map(|spec| Some((spec.name(), call.attr(spec.name())?))),
        );
    }
    let mut label = Key::of(call.event.site.name);
    for (key, attr) in attrs.iter() {
        let first = attr.as_array().map_or(Some(attr), <[Attr]>::first);
        let is_placement = key.starts_with('_')
            || key.starts_with("tac.")
            || [keys::DEVICE, keys::DEVICE_ORDINAL].contains(&key);
        if is_placement || matches!(first, None | Some(Attr::Type(_) | Attr::Symbol(_))) {
            continue;
        }
        label = match attr.as_int() {
            Some(number) => label.with_bytes(key).with(number as u64),
            None => label.with_bytes(key).with_bytes(format!("{attr:?}")),
        };
    }
    label
}

/// The types of the op's results, as far as its shape function knows them from these operands.
pub(crate) fn result_types(call: &Call<'_>) -> Vec<Type> {
    let (ir, op) = (call.ir, call.op);
    let declared = ir.result_types(op);
    if !declared.iter().any(|&ty| shape::can_refine(ty)) {
        return declared.to_vec();
    }
    let actual = |(input, &operand): (&Value, _)| match input {
        Value::Array(array) => array.ty(),
        _ => ir.ty(operand),
    };
    let types = Vec::from_iter(call.inputs.iter().zip(ir.operands(op)).map(actual));
    let defaults = Signature::of(ir, op).into_iter().flat_map(Signature::attrs);
    let defaults =
        Dict::from_iter(defaults.filter_map(|spec| Some((spec.name(), spec.default()?))));

    let mut scratch = Body::function("", &types, &[], Loc::Unknown);
    let (entry, args) = (scratch.body(scratch.root()), scratch.func_args().to_vec());
    let copy =
        scratch.at_end(entry).op(ir.def(op), &args, &declared, defaults.merged(ir.attrs(op)));
    let mut operands = Operands(args.into_iter().zip(&call.inputs).collect());
    shape::infer(&scratch, copy, &mut operands).to_vec()
}

struct Operands<'a>(HashMap<atoll_ir_core::Value, &'a Value>);

impl shape::Contents for Operands<'_> {
    fn tensor(&mut self, _: &Body, value: atoll_ir_core::Value) -> Option<Dense> {
        let array: Result<_> = self.0.get(&value)?.array();
        let small = array.ok().filter(|array| array.len() <= LARGE)?;
        Some(to_dense(&small.to_tensor().ok()?))
    }
}
