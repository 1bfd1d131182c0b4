//! Plants a fault in a compiled program, and judges without `check` whether it matters.

use atoll_dialect_executor::{Graph, Island, control_inputs, is_control};
use atoll_dialect_tf::ops::{Const, constant_tensor};
use atoll_dialect_tf::{Tf, keys, types};
use atoll_generator::Dice;
use atoll_interpreter::{Arrays, Options, Program, Tensor, run};
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::{Body, Bytes, Dense, Func, Module, Op, PrintOptions, Value, parse_module};

/// On how many sets of inputs a program with a fault is run beside the sound one.
const RUNS: u64 = 8;

pub(crate) struct Fault {
    pub(crate) name: &'static str,
    /// Edits a module, if it has a place for the fault.
    plant: fn(&mut Module, &mut Dice) -> Option<Edit>,
}

pub(crate) const FAULTS: &[Fault] = &[
    Fault { name: "planted, swap", plant: swap_operands },
    Fault { name: "planted, control edge", plant: drop_control_edge },
    Fault { name: "planted, write", plant: drop_write },
    Fault { name: "planted, constant", plant: change_constant },
    Fault { name: "planted, device", plant: change_device },
];

struct Edit {
    description: String,
    /// Whether it is wrong although every run may give the same values.
    is_wrong: bool,
}

pub(crate) struct Planting {
    pub(crate) module: Module,
    pub(crate) description: String,
    swaps_variables: bool,
    is_wrong: bool,
}

impl Planting {
    pub(crate) fn of(compiled: &Module, fault: &Fault, dice: &mut Dice) -> Option<Planting> {
        let mut module = compiled.clone();
        let Edit { description, is_wrong } = (fault.plant)(&mut module, dice)?;
        module.verify().ok()?;
        let swaps_variables = description.starts_with("variable");
        Some(Planting { module, description, swaps_variables, is_wrong })
    }

    /// Whether the fault is wrong on its face, or plain runs show it, on seeds that `check` does not use.
    pub(crate) fn changes_behaviour(&self, sound: &Module) -> bool {
        let behaviour = |module: &Module, seed: u64| {
            let mut options = short_run();
            options.seed = seed;
            options.weights = variables(sound, seed, self.swaps_variables);
            let outcome = run(&Program::new(module).ok()?, &options).ok()?;
            let mut effects =
                Vec::from_iter(outcome.effects.iter().map(|effect| format!("{effect:?}")));
            effects.sort();
            Some((outcome.results, outcome.variables, effects))
        };
        self.is_wrong
            || (1..=RUNS).any(|seed| behaviour(sound, seed) != behaviour(&self.module, seed))
    }
}

/// For programs that may loop for ever, as a changed constant makes many do.
pub(crate) fn short_run() -> Options {
    let mut options = Options::default();
    options.max_steps = 20_000;
    options
}

/// Values for the variables that `main` takes. A plain run would draw a mirrored variable by the name
/// of the copy that it meets first, which a fault may change. Only copies that `are_equal` can be swapped.
fn variables(module: &Module, seed: u64, are_equal: bool) -> Arrays {
    let inputs = module.lookup("main").map_or(&[][..], |main| module[main].func_inputs());
    let value = |index: usize| {
        let mut dice = Dice::new(if are_equal { seed } else { seed + RUNS * index as u64 });
        let elements = (0..16).map(|_| dice.between(1, 500) as f32 / 1000.0);
        Tensor::from_vec(&[4, 4], elements.collect()).expect("there are 16 elements")
    };
    let variables = inputs.iter().enumerate().filter(|&(_, &ty)| types::is_resource(ty));
    variables.map(|(index, _)| (format!("in{index}"), value(index))).collect()
}

/// One of the ops of `module` that `accept` takes.
fn choose(
    module: &Module,
    dice: &mut Dice,
    accept: impl Fn(&Body, Op) -> bool,
) -> Option<(Func, Op)> {
    let all = module.bodies().flat_map(|(func, ir)| ir.all_ops().map(move |op| (func, op)));
    let candidates = Vec::from_iter(all.filter(|&(func, op)| accept(&module[func], op)));
    (!candidates.is_empty()).then(|| dice.pick(&candidates))
}

fn edit(ir: &Body, op: Op, what: &str, is_wrong: bool) -> Edit {
    Edit {
        description: format!("{what}: {} in @{}, {:?}", ir.name(op), ir.func_name(), ir.loc(op)),
        is_wrong,
    }
}

fn is_execute(ir: &Body, op: Op) -> bool {
    ir.is(op, Tf::TPUExecute) || ir.is(op, Tf::TPUExecuteAndUpdateVariables)
}

fn swap_operands(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let (func, first) = choose(module, dice, is_execute)?;
    let ir = &mut module[func];
    let key = ir.operands(first).last();
    let second = ir
        .all_ops()
        .find(|&op| op != first && is_execute(ir, op) && ir.operands(op).last() == key)?;
    let differing =
        (0..ir.operands(first).len()).filter(|&it| ir.operand(first, it) != ir.operand(second, it));
    let differing = Vec::from_iter(differing);
    let index = (!differing.is_empty()).then(|| dice.pick(&differing))?;
    let values = [first, second].map(|op| ir.operand(op, index));
    ir.set_operand(first, index, values[1]);
    ir.set_operand(second, index, values[0]);
    let kind = if types::is_resource(ir.ty(values[0])) { "variable" } else { "operand" };
    Some(edit(ir, first, &format!("{kind} {index} swapped with another replica's"), false))
}

fn drop_control_edge(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let (func, island) =
        choose(module, dice, |ir, op| ir.isa::<Island>(op) && !control_inputs(ir, op).is_empty())?;
    let ir = &mut module[func];
    let index = dice.below(ir.operands(island).len());
    let source = ir.defining_op(ir.operand(island, index))?;
    let mut operands = ir.operands(island).to_vec();
    operands.remove(index);
    ir.set_operands(island, &operands);
    let [first, second] = [source, island].map(|node| ir.nested(node).next().unwrap_or(node));
    let is_in_main = ir.func_name() == "main";
    // A node that nothing waits for any more does not run, and so cannot race.
    let fetch = ir.enclosing::<Graph>(island)?.fetch(ir);
    let is_wrong = is_in_main
        && precedes(ir, source, fetch.into())
        && conflict(ir, first, second)
        && !precedes(ir, source, island);
    Some(edit(ir, second, &format!("no longer after {}", ir.name(first)), is_wrong))
}

/// Whether two ops are plain accesses to one variable, and one is sure to change it.
fn conflict(ir: &Body, a: Op, b: Op) -> bool {
    let is_access =
        |op| ir.name(op).ends_with("VariableOp") && types::is_resource(ir.ty(ir.operand(op, 0)));
    let is_change =
        |op| ir.is(op, Tf::AssignVariableOp) && ir.func_arg_index(ir.operand(op, 1)).is_some();
    is_access(a)
        && is_access(b)
        && ir.operand(a, 0) == ir.operand(b, 0)
        && is_change(a) != is_change(b)
}

/// Whether a path of edges leads from the node `source` to the node `target`.
fn precedes(ir: &Body, source: Op, target: Op) -> bool {
    let (mut pending, mut seen) = (vec![target], HashSet::new());
    while let Some(node) = pending.pop() {
        let inputs = ir.walk(node).flat_map(|op| ir.operands(op));
        pending.extend(
            inputs.filter_map(|&value| ir.defining_op(value)).filter(|&op| seen.insert(op)),
        );
    }
    seen.contains(&source)
}

fn drop_write(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let is_write =
        |ir: &Body, op| ir.name(op).starts_with("tf.Assign") && ir.enclosing::<Graph>(op).is_some();
    let (func, write) = choose(module, dice, is_write)?;
    let ir = &mut module[func];
    let edit = edit(ir, write, "dropped", false);
    ir.erase(write);
    Some(edit)
}

/// Half of the time, the constant is in the text of a compiled program.
fn change_constant(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let compile = choose(module, dice, |ir, op| ir.is(op, Tf::_TPUCompileMlir));
    let (func, compile) = match compile {
        Some(compile) if dice.percent(50) => compile,
        _ => return add_one(module, dice),
    };
    let text = module[func].bytes_attr(compile, "mlir_module")?;
    let mut program = parse_module(text, "program", module.registry()).ok()?;
    let edit = add_one(&mut program, dice)?;
    let mut options = PrintOptions::default();
    options.debug_info = true;
    module[func].set_attr(compile, "mlir_module", Bytes::from(program.to_text(&options)));
    Some(edit)
}

fn add_one(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let is_used = |ir: &Body, value: Value| ir.has_uses(value) && !is_control(ir, value);
    let (func, op) =
        choose(module, dice, |ir, op| ir.isa::<Const>(op) && is_used(ir, ir.result(op, 0)))?;
    let ir = &mut module[func];
    let old = constant_tensor(ir, ir.result(op, 0))?;
    let new = match old.to_ints() {
        Some(ints) => Dense::from_ints(old.ty(), ints.into_iter().map(|int| int ^ 1)),
        None => Dense::from_floats(old.ty(), old.to_floats()?.into_iter().map(|float| float + 1.0)),
    };
    let what = format!("{old:?} changed to {new:?}");
    ir.set_attr(op, VALUE, new);
    Some(edit(ir, op, &what, false))
}

fn change_device(module: &mut Module, dice: &mut Dice) -> Option<Edit> {
    let (func, op) = choose(module, dice, is_execute)?;
    let ir = &mut module[func];
    let (host, ordinal) = ir.str_attr(op, keys::DEVICE)?.rsplit_once(':')?;
    let device = format!("{host}:{}", (ordinal.parse::<usize>().ok()? + dice.between(1, 7)) % 8);
    ir.set_attr(op, keys::DEVICE, device.as_str());
    Some(edit(ir, op, &format!("moved to {device}"), ir.func_name() == "main"))
}
