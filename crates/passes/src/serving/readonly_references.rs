//! Turns the reference variables of TensorFlow 1 that are only read into resource variables.
//!
//! ```text
//! %v = "tf.VariableV2"() {_class = ["loc:@w"]}        %v = "tf.VarHandleOp"() {shared_name = "w"}
//! "tf.Identity"(%v)                              =>   "tf.ReadVariableOp"(%v)
//! ```

use crate::prelude::*;
use crate::rewrite::replace_refined;
use atoll_dialect_tf::ops::{Identity, ReadVariable, VarHandle, VariableV2, WithAttrs};

/// `--tf-readonly-references-to-resources`.
pub static READONLY_REFERENCES: Pass = Pass::per_function(
    "tf-readonly-references-to-resources",
    "Turns each `VariableV2` into a resource variable. Only `Identity` ops may use it.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for variable in ir.snapshot::<VariableV2>() {
        if !ir.is_unused(variable) {
            convert(ir, variable)?;
        }
        ir.erase(variable);
    }
    Ok(())
}

fn convert(ir: &mut Body, variable: VariableV2) -> Result {
    let reads = Vec::from_iter(ir.result_users(variable));
    if let Some(&other) = reads.iter().find(|&&user| !ir.isa::<Identity>(user)) {
        let error = ir.error(variable, "cannot become a resource, as it is not only read");
        return Err(error.note(ir.loc(other), "this use is no `tf.Identity`"));
    }
    let (name, ty) = (name(ir, variable)?, types::drop_ref(ir.ty(variable.ref_result(ir))));
    let [container, device] = [keys::CONTAINER, keys::DEVICE]
        .map(|key| ir.bytes_attr(variable, key).cloned().unwrap_or_default());
    let b = &mut ir.before(variable);
    let handle = VarHandle::build(b, Type::scalar(types::resource(&[ty])), container, name)
        .with_attr(b, keys::DEVICE, device)
        .resource(b);
    for identity in reads {
        let read = ReadVariable::build(&mut ir.before(identity), handle, ty).value(ir);
        replace_refined(ir, ir.result(identity, 0), read);
        ir.erase(identity);
    }
    Ok(())
}

/// Its shared name, or else that of its node, which `_class` gives if it is there.
fn name(ir: &Body, variable: VariableV2) -> Result<Bytes> {
    if let Some(name) = variable.shared_name(ir).filter(|name| !name.is_empty()) {
        return Ok(name.clone());
    }
    let classes = ir.array_attr(variable, keys::CLASS).unwrap_or_default();
    if let ([], Some(node)) = (classes, ir.loc(variable).node_name()) {
        return Ok(node.clone());
    }
    match *Vec::from_iter(classes.iter().filter_map(|class| class.as_str()?.strip_prefix("loc:@")))
    {
        [name] if !name.is_empty() => Ok(name.into()),
        _ => Err(ir.error(
            variable,
            "has no name: it needs a `shared_name`, or exactly one `loc:@NAME` in `_class`",
        )),
    }
}
