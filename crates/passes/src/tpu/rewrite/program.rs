//! The text of the module that the TPU compiler gets: a cluster's function, and all that it names.

use crate::prelude::*;
use atoll_dialect_tpu::fingerprint;
use atoll_ir_core::PrintOptions;
use atoll_ir_core::ops::SYM_NAME;

const ENTRY: &str = "main";
const MODULE_NAME: &str = "module_unknown_graph";

#[derive(Clone)]
pub(super) struct Program {
    pub text: Bytes,
    pub fingerprint: u64,
}

/// The programs that are already written, by their entry function.
#[derive(Default)]
pub(super) struct Programs(HashMap<Func, Program>);

impl Programs {
    pub(super) fn of(&mut self, module: &mut Module, entry: Func) -> Result<Program> {
        if let Some(known) = self.0.get(&entry) {
            return Ok(known.clone());
        }
        let text = write(module, entry)?;
        let program = Program { fingerprint: fingerprint(&text), text: text.into() };
        self.0.insert(entry, program.clone());
        Ok(program)
    }
}

fn write(module: &mut Module, entry: Func) -> Result<Vec<u8>> {
    let Some(versions) = module.attrs().get(keys::VERSIONS).cloned() else {
        return Err(module
            .error("the module needs `tf.versions`, which the TPU compiler reads")
            .help("add `tf.versions = {producer = N : i32}`, with the graph's version for N"));
    };
    let mut program = Module::new(module.registry(), Loc::Unknown);
    program.set_attr(SYM_NAME, MODULE_NAME);
    program.set_attr(keys::VERSIONS, versions);
    let mut options = PrintOptions::default();
    options.debug_info = true;

    let (funcs, is_recursive) = reachable(module, entry);
    if is_recursive || funcs[1..].iter().any(|&func| module[func].func_name() == ENTRY) {
        add_renamed_copies(module, &funcs, &mut program);
        return Ok(program.to_text(&options));
    }

    // These functions are nearly all of a model, so they move there and back, uncopied.
    let placeholder = || Body::function("", &[], &[], Loc::Unknown);
    let mut moved = Vec::with_capacity(funcs.len());
    for &func in &funcs {
        let ir = std::mem::replace(&mut module[func], placeholder());
        let attrs = ir.attrs(ir.root()).clone();
        moved.push((func, add(&mut program, ir, func == entry), attrs));
    }
    let text = program.to_text(&options);
    for (func, in_program, attrs) in moved {
        let mut ir = program.remove(in_program);
        ir.set_attrs(ir.root(), attrs);
        module[func] = ir;
    }
    Ok(text)
}

fn add(program: &mut Module, mut function: Body, is_entry: bool) -> Func {
    if is_entry {
        function.set_attr(function.root(), SYM_NAME, ENTRY);
    }
    function.set_visibility(if is_entry { Visibility::Public } else { Visibility::Private });
    program.add(function)
}

/// Adds `funcs` where naming the first `main` changes what references must say.
fn add_renamed_copies(module: &Module, funcs: &[Func], program: &mut Module) {
    let mut names: HashMap<Bytes, Attr> = HashMap::new();
    for (index, &func) in funcs.iter().enumerate() {
        let copy = add(program, module[func].clone(), index == 0);
        names.insert(module[func].func_name().clone(), Attr::symbol(program[copy].func_name()));
    }
    program.map_symbols(&mut |symbol| names.get(symbol.root()).cloned());
}

/// `entry` and the functions that it names, in TensorFlow's order; and whether any names `entry`.
fn reachable(module: &Module, entry: Func) -> (Vec<Func>, bool) {
    let (mut funcs, mut is_recursive) = (IndexSet::default(), false);
    let mut pending = vec![entry];
    while let Some(func) = pending.pop() {
        if !funcs.insert(func) {
            is_recursive |= func == entry;
            continue;
        }
        let ir = &module[func];
        if module.referenced_funcs(ir).is_empty() {
            continue;
        }
        let mut visit = |op: Op, regions: &mut Vec<_>| {
            ir.attrs(op)
                .for_each_symbol(&mut |symbol| pending.extend(module.lookup(symbol.root())));
            regions.extend_from_slice(ir.regions(op));
        };
        let mut regions = Vec::new();
        visit(ir.root(), &mut regions);
        while let Some(region) = regions.pop() {
            for &block in ir.blocks(region) {
                for op in ir.ops(block) {
                    visit(op, &mut regions);
                }
            }
        }
    }
    (funcs.into_iter().collect(), is_recursive)
}
