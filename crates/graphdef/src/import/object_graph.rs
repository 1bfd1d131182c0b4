//! Makes a global tensor of each variable and constant of a model's objects, and exports their functions
//! with what they capture bound to those.

use super::entry::{sort_functions, warn_of_unknown};
use super::function::import_function;
use super::library::Library;
use super::shapes;
use crate::checkpoint::Checkpoint;
use crate::saved_model::objects::{Objects, variable_type};
use crate::saved_model::structure::{self, Paths};
use crate::value;
use atoll_dialect_tf::ops::{Cast, ReadVariable, StatefulPartitionedCall};
use atoll_dialect_tf::saved_model::{
    BOUND_INPUT, EXPORTED_NAMES, GlobalTensor, INDEX_PATH, SEMANTICS,
};
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::ops::{SYM_NAME, VALUE};
use atoll_ir_core::prelude::*;
use atoll_proto::saved_object::Kind;
use atoll_proto::{AttrValue, MetaGraphDef, NodeDef, SavedConcreteFunction};

/// How the names of the functions start that only a session uses.
const FOR_SESSIONS: [&str; 3] =
    ["__inference__traced_save_", "__inference__traced_restore_", "__inference_signature_wrapper_"];
const USE_SIGNATURES: &str = "leave it out with --tf-savedmodel-exported-names, or import the \
    signatures with --savedmodel-signaturedefs-to-mlir";

/// What an argument can be bound to.
struct Global {
    symbol: Bytes,
    handle: Type,
    is_variable: bool,
}

/// `names` are the paths to export, or none for all.
pub(super) fn add(
    module: &mut Module,
    meta: &MetaGraphDef,
    library: &mut Library<'_>,
    checkpoint: Option<&Checkpoint>,
    names: &[String],
) -> Result {
    if !meta.object_graph_def.is_set() {
        let error = module.error("the model has no graph of objects: TensorFlow 1 wrote it");
        return Err(error.help("import it with --savedmodel-signaturedefs-to-mlir"));
    }
    let objects = Objects::of(meta)?;
    let mut paths = objects.all_paths()?;
    let wanted: HashSet<&str> = names.iter().map(String::as_str).collect();
    warn_of_unknown(module, names, &paths.iter().flatten().map(String::as_str).collect());
    let mut symbols = Vec::with_capacity(paths.len());
    for (id, own) in paths.iter_mut().enumerate() {
        let best = own.first().cloned();
        own.retain(|path| wanted.is_empty() || wanted.contains(path.as_str()));
        symbols.push(match own.first().or(best.as_ref()) {
            Some(path) => Bytes::from(format!("__sm_node{id}__{path}")),
            None => Bytes::from(format!("__sm_node{id}")),
        });
    }
    module.set_attr(SEMANTICS, Attr::Unit);
    let exports = exported_functions(&objects, &paths)?;
    let globals = add_globals(module, meta, &objects, checkpoint, (&paths, symbols))?;

    library.trusts_shapes = true;
    let mut symbols = HashMap::new();
    for name in meta.graph_def.library.function.iter().map(|function| function.name()) {
        if exports.contains_key(name) || !FOR_SESSIONS.iter().any(|start| name.starts_with(start)) {
            symbols.insert(name, library.symbol(name).map_err(|problem| module.error(problem.0))?);
        }
    }
    while let Some((symbol, function)) = library.next_function() {
        module.add(import_function(symbol, function, library)?);
    }

    shapes::infer(module);

    let called: HashSet<Func> =
        module.bodies().flat_map(|(_, ir)| module.referenced_funcs(ir)).collect();
    for (trace, names) in exports {
        let saved = meta.object_graph_def.concrete_functions.get(trace);
        let Some((mut func, saved)) =
            symbols.get(trace).and_then(|it| module.lookup(it)).zip(saved)
        else {
            return Err(refusal(names[0], &format!("is `{trace}`, which the model lacks")));
        };
        // Nothing may call an exported function.
        if called.contains(&func) {
            func = module.add(wrapper(&module[func]));
        }
        export(&mut module[func], saved, &names, &globals)?;
    }
    sort_functions(module);
    Ok(())
}

/// The names to export each traced function under.
fn exported_functions<'a>(
    objects: &'a Objects,
    paths: &'a [Vec<String>],
) -> Result<IndexMap<&'a str, Vec<&'a str>>> {
    let mut exports: IndexMap<&str, Vec<&str>> = IndexMap::default();
    for (id, names) in paths.iter().enumerate() {
        if let (Some(Kind::Function(function)), Some(first)) = (objects.kind(id), names.first()) {
            let [trace] = &function.concrete_functions[..] else {
                let count = function.concrete_functions.len();
                return Err(refusal(first, &format!("was traced {count} times, and not once")));
            };
            exports.entry(trace).or_default().extend(names.iter().map(String::as_str));
        }
    }
    Ok(exports)
}

/// `names` are the exported names and the symbol of each object.
fn add_globals(
    module: &mut Module,
    meta: &MetaGraphDef,
    objects: &Objects,
    checkpoint: Option<&Checkpoint>,
    (paths, symbols): (&[Vec<String>], Vec<Bytes>),
) -> Result<HashMap<usize, Global>> {
    let nodes: HashMap<&str, &NodeDef> =
        meta.graph_def.node.iter().map(|it| (&*it.name, it)).collect();
    let mut in_order = Vec::from_iter(symbols.into_iter().enumerate());
    in_order.sort_by_key(|&(id, _)| paths[id].first());
    let (block, mut globals) = (module.block(), HashMap::new());
    for (id, symbol) in in_order {
        let fail = |problem: &dyn std::fmt::Display| {
            module.error(format!("`{symbol}` has no value: {problem}"))
        };
        let (ty, value, is_variable) = match objects.kind(id) {
            Some(Kind::Variable(variable)) => {
                let checkpoint =
                    checkpoint.ok_or_else(|| fail(&"the model came without its checkpoint"))?;
                let stored = checkpoint.read(&objects.checkpoint_key(id))?;
                let stored =
                    value::convert(&AttrValue { value: Some(stored.into()), ..Default::default() });
                (variable_type(variable)?, stored.map_err(|problem| fail(&problem))?, true)
            }
            Some(Kind::Constant(constant)) => {
                let stored = nodes.get(&*constant.operation).and_then(|node| node.attr.get(VALUE));
                let stored = stored.and_then(|stored| value::read(stored).ok());
                let typed = stored.and_then(|stored| Some((stored.ty()?, stored, false)));
                typed.ok_or_else(|| {
                    fail(&format!("the graph has no constant `{}`", constant.operation))
                })?
            }
            _ => continue,
        };
        let b = &mut module.top_mut().at_end(block);
        let global = GlobalTensor::build(b, &symbol, ty, None, is_variable);
        b.set_attr(global, VALUE, value);
        b.set_attr(global, EXPORTED_NAMES, Attr::array(paths[id].iter().map(String::as_str)));
        globals.insert(id, Global { symbol, handle: global.handle_type(b), is_variable });
    }
    Ok(globals)
}

/// A function with the type and the attributes of `callee`, which it calls.
fn wrapper(callee: &Body) -> Body {
    let (name, results) = (callee.func_name(), callee.func_results());
    let mut ir = Body::function("", callee.func_inputs(), results, Loc::Unknown);
    let attrs =
        callee.attrs(callee.root()).with(SYM_NAME, Bytes::from(format!("__sm_exported_{name}")));
    ir.set_attrs(ir.root(), attrs);
    let (entry, args) = (ir.body(ir.root()), ir.func_args().to_vec());
    let b = &mut ir.at_end(entry);
    let call = StatefulPartitionedCall::build(b, Attr::symbol(name), &args, results);
    let results = b.results(call).to_vec();
    Return::build(b, &results);
    ir
}

fn export(
    ir: &mut Body,
    saved: &SavedConcreteFunction,
    names: &[&str],
    globals: &HashMap<usize, Global>,
) -> Result {
    let refuse = |problem: &str| refusal(names[0], problem);
    let place = |attrs: &mut [Dict], paths: Paths, verb: &str| {
        let paths = paths.map_err(|what| refuse(&format!("{verb} {what}")))?;
        if paths.len() != attrs.len() {
            return Err(refuse(&format!(
                "{verb} {} tensors, and only {} have a position",
                attrs.len(),
                paths.len()
            )));
        }
        for (attrs, path) in attrs.iter_mut().zip(paths) {
            *attrs = attrs.with(INDEX_PATH, Attr::array(path));
        }
        Ok(())
    };
    let (mut args, mut results) = (ir.all_arg_attrs(), ir.all_result_attrs());
    let own = args.len().checked_sub(saved.bound_inputs.len());
    let own = own.ok_or_else(|| refuse("captures more than it takes"))?;
    place(&mut args[..own], structure::input_paths(saved), "takes")?;
    place(&mut results, structure::output_paths(saved), "gives")?;

    let first = ir.first_op(ir.body(ir.root())).expect("a function ends with a return");
    for (index, &id) in (own..).zip(&saved.bound_inputs) {
        let global = globals.get(&(id as usize));
        let global = global.ok_or_else(|| {
            refuse("captures a table or an asset, which no global tensor can stand for")
        })?;
        args[index] = args[index].with(BOUND_INPUT, Attr::symbol(&global.symbol));
        let arg = ir.func_args()[index];
        let ty = ir.ty(arg);
        ir.set_type(arg, global.handle);
        let b = &mut ir.before(first);
        let as_before = if global.is_variable {
            Cast::build(b, arg, ty)
        } else {
            ReadVariable::build(b, arg, ty).value(b)
        };
        let adapter = ir.defining_op(as_before);
        ir.replace_uses_if(arg, as_before, |_, at| Some(at.op) != adapter);
    }
    ir.sync_func_type();
    ir.set_all_arg_attrs(args);
    ir.set_all_result_attrs(results);
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array(names.iter().copied()));
    ir.set_visibility(Visibility::Public);
    Ok(())
}

fn refusal(name: &str, problem: &str) -> Diagnostic {
    let problem = format!("cannot export the function `{}`: it {problem}", name.escape_debug());
    Diagnostic::error(Loc::Unknown, problem).help(USE_SIGNATURES)
}
