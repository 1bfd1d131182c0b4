//! Turns the regions of control flow into functions, and passes them the values that they captured.
//!
//! ```text
//! %y = "tf.IfRegion"(%p) ({                    %y = "tf.If"(%p, %x)
//!   %0 = "tf.Abs"(%x)  "tf.Yield"(%0)     =>     {then_branch = @tf.IfRegion_then,
//! }, { "tf.Yield"(%x) })                          else_branch = @tf.IfRegion_else}
//! ```
//!
//! Regions that only call a function with the same arguments use that function as it is.

use super::callees::set_branches;
use super::control_flow_to_regions::{
    BRANCH_NAMES, GENERATOR_FUNCS, change_form, change_loop_form, generator_attrs,
};
use crate::outline::outline;
use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, GeneratorDataset, If, ToBool, WhileRegion};
use atoll_ir_core::ops::func::{CALLEE, Call};

/// `--tf-region-control-flow-to-functional`.
pub static CONTROL_FLOW_TO_FUNCTIONAL: Pass = Pass::per_module(
    "tf-region-control-flow-to-functional",
    "Turns `IfRegion`, `CaseRegion` and `WhileRegion` into their forms with functions.",
    run,
);

const KINDS: [Tf; 4] = [Tf::IfRegion, Tf::CaseRegion, Tf::WhileRegion, Tf::GeneratorDatasetRegion];

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut names = Names::default();
    for func in module.funcs().into_iter().rev() {
        let ops = module[func].snapshot_of(&KINDS);
        if !ops.is_empty() {
            module.with_body(func, |ir, module| {
                for op in ops {
                    Conversion { module, names: &mut names, ir, op, stem: None }.convert()?;
                }
                Result::Ok(())
            })?;
        }
    }
    Ok(())
}

/// Numbers the repeats of a name: `a`, `a1`, `a2`.
#[derive(Default)]
struct Names(HashMap<Vec<u8>, usize>);

impl Names {
    fn fresh(&mut self, name: &[u8]) -> Vec<u8> {
        let count = self.0.entry_ref(name).or_default();
        *count += 1;
        if *count == 1 {
            name.to_vec()
        } else {
            [name, (*count - 1).to_string().as_bytes()].concat()
        }
    }
}

struct Conversion<'a> {
    module: &'a mut Module,
    names: &'a mut Names,
    ir: &'a mut Body,
    op: Op,
    /// What the names of the op's functions start with.
    stem: Option<Vec<u8>>,
}

impl Conversion<'_> {
    fn convert(mut self) -> Result {
        let (kind, funcs) = match Tf::of(self.ir, self.op) {
            Some(Tf::IfRegion) => (Tf::If, self.if_branches()),
            Some(Tf::CaseRegion) => (Tf::Case, self.case_branches()),
            Some(Tf::WhileRegion) => (Tf::While, self.loop_functions()),
            _ => return self.convert_generator(),
        };
        let op = self.without_regions();
        if kind == Tf::While {
            change_loop_form(self.ir, op, kind);
        } else {
            change_form(self.ir, op, kind, &[keys::IS_STATELESS]);
        }
        set_branches(self.module, self.ir, op, &funcs);
        self.ir.set_attr(op, "_xla_propagate_compile_time_consts", true);
        if let Some(if_op) = self.ir.cast::<If>(op) {
            bypass_to_bool(self.ir, if_op);
        }
        Ok(())
    }

    fn if_branches(&mut self) -> Vec<Func> {
        let (args, funcs) = match [0, 1].map(|index| self.lone_call(index, false)) {
            [Some((then, args)), Some((other, same))] if args == same => (args, vec![then, other]),
            _ => {
                let captured = self.captured();
                let funcs = [(0, "_then"), (1, "_else")].map(|(index, suffix)| {
                    let name = match self.ir.bytes_attr(self.op, BRANCH_NAMES[index]) {
                        Some(name) if !name.is_empty() => self.names.fresh(name),
                        _ => self.name(suffix),
                    };
                    self.outline(index, &captured, name)
                });
                (captured, funcs.to_vec())
            }
        };
        for arg in args {
            self.ir.push_operand(self.op, arg);
        }
        funcs
    }

    fn case_branches(&mut self) -> Vec<Func> {
        let captured = self.captured();
        for &arg in &captured {
            self.ir.push_operand(self.op, arg);
        }
        let count = self.ir.regions(self.op).len();
        let outline = |index| {
            let name = self.name(&format!("_branch{index}"));
            self.outline(index, &captured, name)
        };
        (0..count).map(outline).collect()
    }

    fn loop_functions(&mut self) -> Vec<Func> {
        let while_op = WhileRegion::assume(self.op);
        let condition = self.ir.block_terminator(while_op.cond_block(self.ir));
        self.ir.retain_operands(condition, |index, _| index == 0);
        if let [Some(cond), Some(body)] =
            [self.forwarding_call(0, true), self.forwarding_call(1, false)]
        {
            return vec![cond, body];
        }
        let captured = self.captured();
        let end = self.ir.block_terminator(while_op.body_block(self.ir));
        for &value in &captured {
            self.ir.push_operand(self.op, value);
            self.ir.push_result(self.op, self.ir.ty(value));
            self.ir.push_operand(end, value);
        }
        let funcs = [(0, "_cond"), (1, "_body")].map(|(index, suffix)| {
            let name = self.name(suffix);
            self.outline(index, &captured, name)
        });
        funcs.to_vec()
    }

    fn convert_generator(mut self) -> Result {
        if !self.captured().is_empty() {
            let error = self.ir.error(self.op, "uses values from outside its regions");
            return Err(error.help("pass them as operands"));
        }
        let mut attrs = generator_attrs(self.ir, self.op);
        let parts = GENERATOR_FUNCS.into_iter().zip(["_init", "_next", "_finalize"]);
        for (index, (key, suffix)) in parts.enumerate() {
            let func = self.forwarding_call(index, false).unwrap_or_else(|| {
                let name = self.name(suffix);
                self.outline(index, &[], name)
            });
            attrs = attrs.with(key, Attr::symbol(self.module[func].func_name()));
        }
        let op = self.without_regions();
        self.ir.set_kind(op, GeneratorDataset::DEF);
        self.ir.set_attrs(op, attrs);
        Ok(())
    }

    /// The values that the regions take from outside, once each region has its own constants.
    fn captured(&mut self) -> Vec<Value> {
        let (ir, mut captured) = (&mut *self.ir, IndexSet::default());
        for index in 0..ir.regions(self.op).len() {
            let (region, block) = (ir.regions(self.op)[index], ir.region_block(self.op, index));
            let mut copies = ValueMap::new();
            let mut has_copies = false;
            for value in ir.captured_values(&[region]) {
                match ir.defining_op(value).filter(|&op| ir.has_trait(op, Traits::CONSTANT)) {
                    Some(constant) => {
                        ir.at_start(block).copy(constant, &mut copies);
                        has_copies = true;
                    }
                    None => drop(captured.insert(value)),
                }
            }
            if !has_copies {
                continue;
            }
            for op in ir.walk_region(region).collect::<Vec<_>>() {
                for index in 0..ir.operands(op).len() {
                    if let Some(copy) = copies.get(ir.operand(op, index)) {
                        ir.set_operand(op, index, copy);
                    }
                }
            }
        }
        captured.into_iter().collect()
    }

    /// The callee and the arguments, if a region only casts values, calls a function with them and
    /// yields its results. The arguments are those from before any cast that keeps the value.
    fn lone_call(&self, region: usize, is_condition: bool) -> Option<(Func, Vec<Value>)> {
        let (ir, block) = (&*self.ir, self.ir.region_block(self.op, region));
        let mut ops = ir.ops(block).rev();
        let (mut user, mut call) = (ops.next()?, ops.next()?);
        if is_condition && ir.isa::<ToBool>(call) && ir.operands(user) == ir.results(call) {
            (user, call) = (call, ops.next()?);
        }
        let is_lone = ir.isa::<Call>(call)
            && ir.operands(user) == ir.results(call)
            && ops.all(|op| ir.isa::<Cast>(op));
        if !is_lone {
            return None;
        }
        let uncast = |&(mut value): &Value| {
            while ir.value_block(value) == Some(block) {
                let Some(cast) = ir.defining_op(value) else { break };
                let input = *ir.operands(cast).first()?;
                if !types::cast_compatible(&[ir.ty(input), ir.ty(value)]) {
                    return None;
                }
                value = input;
            }
            Some(value)
        };
        let args = ir.operands(call).iter().map(uncast).collect::<Option<_>>()?;
        Some((self.module.callee(ir, call, CALLEE)?, args))
    }

    /// The callee, if a region is a lone call with the region's own arguments.
    fn forwarding_call(&self, region: usize, is_condition: bool) -> Option<Func> {
        let (func, args) = self.lone_call(region, is_condition)?;
        (args == self.ir.args(self.ir.region_block(self.op, region))).then_some(func)
    }

    fn name(&mut self, suffix: &str) -> Vec<u8> {
        let stem =
            self.stem.get_or_insert_with(|| self.names.fresh(self.ir.name(self.op).as_bytes()));
        [stem, suffix.as_bytes()].concat()
    }

    /// Adds the function for one region at the start of the module.
    fn outline(&mut self, region: usize, captured: &[Value], name: Vec<u8>) -> Func {
        let function = outline(self.ir, self.ir.regions(self.op)[region], captured, name);
        self.module.insert(function, Position::Start(self.module.block()))
    }

    fn without_regions(&mut self) -> Op {
        let (ir, op) = (&mut *self.ir, self.op);
        let (kind, attrs) = (ir.def(op), ir.attrs(op).clone());
        let (operands, results) = (ir.operands(op).to_vec(), ir.result_types(op));
        let new = ir.before(op).op(kind, &operands, &results, attrs);
        ir.replace_with_op(op, new);
        new
    }
}

/// `If` takes a condition of any type.
fn bypass_to_bool(ir: &mut Body, op: If) {
    let Some(to_bool) = ir.defined_by::<ToBool>(op.condition(ir)) else { return };
    op.set_condition(ir, to_bool.input(ir));
    if ir.is_unused(to_bool) {
        ir.erase(to_bool);
    }
}
