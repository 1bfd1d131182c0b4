//! Turns variables into globals of `ml_program`, and their reads and writes into loads and stores.
//!
//! ```text
//! global_tensor mutable @v = 2.0                       ml_program.global mutable @global_ml_v(2.0)
//! func @f(%v {bound @v}) { "tf.ReadVariableOp"(%v) } => func @f() { ml_program.global_load @global_ml_v }
//! ```

use super::bound_inputs::replace_bound_inputs;
use crate::analysis::dataflow::{Facts, Problem, Results, solve};
use crate::prelude::*;
use crate::rewrite::cast_to;
use crate::tf::decompose_resource_op;
use atoll_dialect_ml_program::{Global, GlobalLoad, GlobalStore};
use atoll_dialect_tf::ops::{
    AssignVariable, Cast, ReadVariable, VarHandle, is_region_control_flow,
};
use atoll_dialect_tf::saved_model::{self, GlobalTensor, bound_input, exported_names};
use atoll_ir_core::ops::SYM_NAME;

/// `--tf-saved-model-lower-globals-to-mlprogram`.
pub static GLOBALS_TO_ML_PROGRAM: Pass = Pass::per_module(
    "tf-saved-model-lower-globals-to-mlprogram",
    "Replaces global tensors with globals of `ml_program`, which exported functions load and store.",
    lower_globals,
);

/// `--tf-saved-model-lower-variable-ops-to-mlprogram`.
pub static VARIABLES_TO_ML_PROGRAM: Pass = Pass::per_module(
    "tf-saved-model-lower-variable-ops-to-mlprogram",
    "Replaces each read and write whose variable is known, also through calls, with a load or a store of a new global.",
    lower_variables,
);

/// What a handle refers to.
#[derive(Clone, PartialEq)]
enum Variable {
    /// The global tensor of this name.
    Bound(Bytes),
    /// What a `VarHandleOp` names, and the type that it gives the variable.
    Named(Bytes, Option<Type>),
}

/// Follows handles through branches between blocks and, if `is_deep`, all else that passes them on.
struct Handles {
    is_deep: bool,
}

impl Problem for Handles {
    type Fact = Variable;

    fn transfer(&self, ir: &Body, op: Op, facts: &Facts<Variable>) -> Option<Results<Variable>> {
        let variable = match ir.cast::<VarHandle>(op) {
            _ if !self.is_deep => return None,
            None => facts.get(ir.cast::<Cast>(op)?.x(ir))?.clone(),
            Some(handle) => Variable::named_by(ir, handle)?,
        };
        Some(Results::from_buf([Some(variable)]))
    }

    fn sees_through(&self, ir: &Body, op: Op) -> bool {
        self.is_deep && (ir.regions(op).is_empty() || is_region_control_flow(ir, op))
    }

    fn argument(&self, ir: &Body, index: usize) -> Option<Variable> {
        bound_input(ir, index).cloned().map(Variable::Bound)
    }
}

/// Finds the values that on no path are a handle of one of these globals.
struct Unrelated<'a>(&'a IndexMap<Bytes, NewGlobal>);

impl Unrelated<'_> {
    fn fact(&self, variable: Option<Variable>) -> Option<()> {
        variable.is_none_or(|it| !self.0.contains_key(&it.global_name())).then_some(())
    }
}

impl Problem for Unrelated<'_> {
    type Fact = ();

    fn transfer(&self, ir: &Body, op: Op, facts: &Facts<()>) -> Option<Results<()>> {
        let fact = match ir.cast::<Cast>(op) {
            Some(cast) => facts.get(cast.x(ir)).copied(),
            None => self.fact(ir.cast(op).and_then(|handle| Variable::named_by(ir, handle))),
        };
        Some(ir.results(op).iter().map(|_| fact).collect())
    }

    fn sees_through(&self, ir: &Body, op: Op) -> bool {
        Handles { is_deep: true }.sees_through(ir, op)
    }

    fn argument(&self, ir: &Body, index: usize) -> Option<()> {
        self.fact(Handles { is_deep: true }.argument(ir, index))
    }
}

fn lower_globals(module: &mut Module, _: &Context<'_>) -> Result {
    if !saved_model::is_saved_model(module) {
        return Ok(());
    }
    let solution = solve(module, &Handles { is_deep: false });
    let globals = convert_global_tensors(module)?;
    for (func, facts) in solution {
        let ir = &mut module[func];
        if !saved_model::is_exported(ir, ir.root()) {
            continue;
        }
        decompose_updates(ir, &facts);
        for op in accesses(ir) {
            let global = match facts.get(ir.operand(op, 0)) {
                Some(Variable::Bound(name)) => globals.get(name),
                _ => None,
            };
            let (name, ty, is_mutable) = global.ok_or_else(|| unresolved(ir, op))?;
            if !is_mutable && ir.isa::<AssignVariable>(op) {
                return Err(ir.error(op, "writes a global tensor that is not mutable"));
            }
            lower_access(ir, op, name, *ty);
        }
        refuse_other_uses(ir, |op| !ir.successors(op).is_empty(), |it| facts.get(it).is_some())?;
        // Branches may still carry a handle around.
        replace_bound_inputs(ir, |ir, arg, name| {
            let (ty, entry) = (ir.ty(arg), ir.entry_block()?);
            globals.contains_key(name).then(|| {
                VarHandle::build(&mut ir.at_start(entry), ty, "dummy", "dummy").resource(ir)
            })
        });
    }
    Ok(())
}

/// Replaces the global tensors, and gives for each old name the new name, the type, and whether it
/// is mutable.
fn convert_global_tensors(module: &mut Module) -> Result<HashMap<Bytes, (Bytes, Type, bool)>> {
    let (mut globals, block) = (HashMap::new(), module.block());
    let top = module.top_mut();
    for tensor in top.snapshot::<GlobalTensor>().into_iter().rev() {
        let old = top.bytes_attr(tensor, SYM_NAME).cloned().unwrap_or_default();
        let name = match exported_names(top, tensor) {
            [] => Bytes::from([b"global_ml_", &*old].concat()),
            [name] => name.as_bytes().cloned().unwrap_or_default(),
            _ => {
                return Err(top.error(
                    tensor,
                    "has several exported names, but a global of `ml_program` has one",
                ));
            }
        };
        let (ty, value, is_mutable) =
            (tensor.ty(top), tensor.value(top).cloned(), tensor.is_mutable(top));
        Global::build(&mut top.at_start(block).located_as(tensor), &name, ty, value, is_mutable);
        top.erase(tensor);
        globals.insert(old, (name, ty, is_mutable));
    }
    Ok(globals)
}

fn unresolved(ir: &Body, access: Op) -> Diagnostic {
    let error = match ir.defining_op(ir.operand(access, 0)) {
        Some(source) => ir.error(source, "makes a handle that is bound to no global tensor"),
        None => ir
            .error(ir.root(), "uses a handle that is not bound to one global tensor on every path"),
    };
    error.note(ir.loc(access), "the handle is used here")
}

/// A global that is to stand for a variable.
struct NewGlobal {
    ty: Type,
    value: Option<Attr>,
    is_written: bool,
    loc: Loc,
}

fn lower_variables(module: &mut Module, _: &Context<'_>) -> Result {
    let (solution, tensors) =
        (solve(module, &Handles { is_deep: true }), saved_model::globals(module));
    for (&func, facts) in &solution {
        decompose_updates(&mut module[func], facts);
    }
    let mut globals = IndexMap::<Bytes, NewGlobal>::default();
    // A variable's first read decides its type, or else its first write.
    for kind in [Tf::ReadVariableOp, Tf::AssignVariableOp] {
        for (&func, facts) in &solution {
            for op in module[func].snapshot_of(&[kind]) {
                let (top, ir) = (module.top(), &module[func]);
                let Some(variable) = facts.get(ir.operand(op, 0)) else { continue };
                let (ty, value) = match variable {
                    Variable::Named(_, ty) => (ty.unwrap_or_else(|| ir.ty(accessed(ir, op))), None),
                    Variable::Bound(name) => {
                        let Some(tensor) =
                            tensors.get(name).and_then(|&op| top.cast::<GlobalTensor>(op))
                        else {
                            continue;
                        };
                        (tensor.ty(top), tensor.value(top).cloned())
                    }
                };
                let (name, loc) = (variable.global_name(), ir.loc(op).clone());
                let global = globals.entry(name.clone()).or_insert(NewGlobal {
                    ty,
                    value,
                    is_written: false,
                    loc,
                });
                global.is_written |= kind == Tf::AssignVariableOp;
                lower_access(&mut module[func], op, &name, global.ty);
            }
        }
    }
    if !globals.is_empty() {
        for (func, unrelated) in solve(module, &Unrelated(&globals)) {
            let ir = &module[func];
            let is_harmless = |op| !unrelated.reaches(ir, op) || passes_on(module, ir, op);
            refuse_other_uses(ir, is_harmless, |handle| unrelated.get(handle).is_none())?;
        }
    }
    let block = module.block();
    let b = &mut module.top_mut().at_start(block);
    for (name, NewGlobal { ty, value, is_written, loc }) in globals {
        let value = value.or_else(|| zeros(ty));
        let is_mutable = is_written || value.is_none();
        b.set_location(loc);
        Global::build(b, &name, ty, value, is_mutable).make_public(b);
    }
    Ok(())
}

impl Variable {
    fn named_by(ir: &Body, handle: VarHandle) -> Option<Variable> {
        let parts = [handle.container(ir)?, handle.shared_name(ir)?].map(|part| &**part);
        let name = parts[usize::from(parts[0].is_empty())..].join(&b'.');
        let ty = types::subtypes(ir.ty(handle.resource(ir))).first().copied();
        Some(Variable::Named(name.into(), ty))
    }

    fn global_name(&self) -> Bytes {
        let (Variable::Bound(name) | Variable::Named(name, _)) = self;
        [b"vars.", &**name].concat().into()
    }
}

fn zeros(ty: Type) -> Option<Attr> {
    let width = ty.static_shape().and(Dense::element_width(ty.element()))?;
    let is_number = ty.element().as_dialect().is_none();
    is_number.then(|| Dense::from_bytes(ty, vec![0; width]).into())
}

fn accesses(ir: &Body) -> Vec<Op> {
    ir.snapshot_of(&[Tf::ReadVariableOp, Tf::AssignVariableOp])
}

/// What a read returns, or a write takes.
fn accessed(ir: &Body, op: Op) -> Value {
    ir.cast::<ReadVariable>(op)
        .map_or_else(|| AssignVariable::assume(op).value(ir), |read| read.value(ir))
}

fn lower_access(ir: &mut Body, op: Op, global: &Bytes, ty: Type) {
    let value = accessed(ir, op);
    let b = &mut ir.before(op);
    if b.isa::<ReadVariable>(op) {
        let (loaded, wanted) = (GlobalLoad::build(b, global, ty), b.ty(value));
        let loaded = cast_to(b, loaded, wanted);
        ir.replace_op(op, &[loaded]);
    } else {
        let value = cast_to(b, value, ty);
        GlobalStore::build(b, global, value);
        ir.erase(op);
    }
}

/// Spells out ops such as `AssignAddVariableOp` on known variables as reads and writes.
fn decompose_updates(ir: &mut Body, facts: &Facts<Variable>) {
    let mut pending = Vec::from_iter(ir.all_ops());
    while let Some(op) = pending.pop() {
        let is_known = |&it: &Value| types::is_resource(ir.ty(it)) && facts.get(it).is_some();
        if !ir.operands(op).iter().any(is_known) {
            continue;
        }
        let (before, after) = (ir.prev_op(op), ir.next_op(op));
        if decompose_resource_op(ir, op) {
            let made = std::iter::successors(after, |&op| ir.prev_op(op)).skip(1);
            pending.extend(made.take_while(|&op| Some(op) != before));
        }
    }
}

/// Whether `op` only hands its operands to a place where they are followed.
fn passes_on(module: &Module, ir: &Body, op: Op) -> bool {
    if ir.has_trait(op, Traits::TERMINATOR) {
        return ir.parent_op(op).is_none_or(|it| it == ir.root() || is_region_control_flow(ir, it));
    }
    ir.isa::<Cast>(op)
        || is_region_control_flow(ir, op)
        || module.plain_callee(ir, op).is_some_and(|callee| !module[callee].is_declaration())
}

/// An op that still takes the handle of a lowered variable would not see the global.
fn refuse_other_uses(
    ir: &Body,
    is_harmless: impl Fn(Op) -> bool,
    is_lowered: impl Fn(Value) -> bool,
) -> Result {
    let uses_variable = |&it: &Value| types::is_resource(ir.ty(it)) && is_lowered(it);
    let is_left = |&op: &Op| ir.operands(op).iter().any(uses_variable) && !is_harmless(op);
    Diagnostic::fail_with_all(ir.all_ops().filter(is_left).map(|op| {
        ir.error(
            op,
            "may use a variable that becomes a global, and is no load or store of one global",
        )
    }))
}
