//! Shrinks a module while a test still passes.
//!
//! Each kind of cut lists its targets. The reducer tries to cut them all at once, then each half,
//! and so on down to single ones, so one op among thousands is found in a few dozen tries. A
//! candidate reaches the test only if it verifies and is smaller than the best so far.
//!
//! ```
//! use atoll_inspect::reduce::{Size, reduce};
//!
//! let text = r#"func.func @f(%x: tensor<f32>) -> tensor<f32> {
//!   %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
//!   %1 = "tf.Neg"(%0) : (tensor<f32>) -> tensor<f32>
//!   return %1 : tensor<f32>
//! }"#;
//! let module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &atoll_passes::registry())?;
//! let mut has_neg = |module: &atoll_ir_core::Module| module.to_string().contains("tf.Neg");
//! let small = reduce(module, &mut has_neg);
//! assert_eq!(Size::of(&small).ops, 1);
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod attributes;
mod functions;
mod ops;
mod replicas;
mod targets;
mod wrappers;

use atoll_dialect_device::Replicate;

use atoll_ir_core::prelude::*;
use atoll_ir_core::{Item, PrintOptions};
use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use targets::is_node;

/// Decides which modules are worth keeping. A closure that takes a module is one.
pub trait Test {
    /// Whether `candidate`, which verifies, still shows what is looked for. A candidate that passes
    /// becomes the best so far.
    fn passes(&mut self, candidate: &Module) -> bool;

    /// Called as the reducer turns to another kind of target, such as `"ops"`.
    fn turn_to(&mut self, _targets: &'static str) {}

    /// Whether to give up and return the best so far.
    fn is_over(&self) -> bool {
        false
    }
}

impl<F: FnMut(&Module) -> bool> Test for F {
    fn passes(&mut self, candidate: &Module) -> bool {
        self(candidate)
    }
}

/// Returns the smallest module found that passes `test`. `module` must verify and should pass.
pub fn reduce(module: Module, test: &mut dyn Test) -> Module {
    let mut reducer = Reducer {
        size: Size::of(&module),
        best: module,
        test,
        tried: HashSet::new(),
        hasher: RandomState::new(),
        path: Vec::new(),
    };
    loop {
        let before = reducer.size;
        let mut paths = vec![Vec::new()];
        while let Some(path) = paths.pop() {
            reducer.path = path;
            reducer.round();
            let inner = 0..reducer.scope().nested_modules_mut().len();
            paths.extend(inner.map(|index| [&reducer.path[..], &[index]].concat()));
        }
        if reducer.size == before || reducer.test.is_over() {
            return reducer.best;
        }
    }
}

/// How large a module is. Sizes are ordered by their fields, the first one first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Size {
    /// The functions and nested modules.
    pub functions: usize,
    /// The ops in them, apart from terminators and graphs. An island that wraps one op counts once.
    pub ops: usize,
    /// All ops, operands, results, arguments, attributes and replicas.
    details: usize,
}

impl Size {
    /// Measures `module`.
    pub fn of(module: &Module) -> Size {
        let (mut size, mut pending) = (Size::default(), vec![module]);
        while let Some(module) = pending.pop() {
            size.details += attributes::count(module.top(), module.top().root());
            for item in module.items() {
                match item {
                    Item::Func(func) => {
                        let ir = &module[func];
                        size.functions += 1;
                        size.details += ir.func_inputs().len() + ir.func_results().len();
                        size.details += attributes::count(ir, ir.root());
                        for op in ir.nested(ir.root()) {
                            size.add(ir, op);
                        }
                    }
                    Item::Module(_, inner) => {
                        size.functions += 1;
                        pending.push(inner);
                    }
                    Item::Op(op) => {
                        for op in module.top().walk(op) {
                            size.add(module.top(), op);
                        }
                    }
                }
            }
        }
        size
    }

    fn add(&mut self, ir: &Body, op: Op) {
        self.ops += usize::from(is_node(ir, op));
        self.details += 1 + ir.operands(op).len() + ir.results(op).len();
        self.details += attributes::count(ir, op);
        // A candidate is measured before it is verified.
        if ir.isa::<Replicate>(op) {
            self.details += ir.int_attr(op, Replicate::N).unwrap_or(0) as usize;
        }
    }
}

struct Reducer<'a> {
    best: Module,
    size: Size,
    test: &'a mut dyn Test,
    /// The hashes of the texts that were tested. A test may take long, and cuts often coincide.
    tried: HashSet<u64>,
    hasher: RandomState,
    /// The way down to the nested module that is being cut.
    path: Vec<usize>,
}

impl Reducer<'_> {
    /// Tries every kind of cut, those that gain the most first.
    fn round(&mut self) {
        self.cut("functions", functions::items, functions::drop_items);
        self.cut("replicas", replicas::counts, replicas::lower);
        self.cut("results", functions::results, functions::drop_results);
        self.cut("ops", ops::nodes, ops::drop_nodes);
        self.cut("functions", functions::items, functions::drop_items);
        self.cut("regions", wrappers::dissolvable, wrappers::dissolve);
        self.cut("results", wrappers::results, wrappers::drop_results);
        self.cut("control edges", ops::control_edges, ops::drop_control_edges);
        self.cut("arguments", replicas::inputs, replicas::drop_inputs);
        self.cut("arguments", functions::arguments, functions::drop_arguments);
        self.cut("attributes", attributes::all, attributes::drop);
    }

    /// Cuts as many targets as can go. A handle means the same in every clone of a module, but
    /// `apply` must allow for targets that earlier cuts took with them.
    fn cut<T>(
        &mut self,
        name: &'static str,
        list: fn(&Module) -> Vec<T>,
        apply: fn(&mut Module, &[T]),
    ) {
        self.test.turn_to(name);
        let targets = list(self.scope());
        let mut pending = VecDeque::from([&targets[..]]);
        while let Some(some) = pending.pop_front() {
            if some.is_empty() || self.test.is_over() {
                break;
            }
            let mut candidate = self.best.clone();
            apply(descend(&mut candidate, &self.path), some);
            let size = Size::of(&candidate);
            if size < self.size && self.passes(&candidate) {
                (self.best, self.size) = (candidate, size);
            } else if some.len() > 1 {
                // Large cuts go before small ones, and users before what they use.
                pending.extend(some.chunks(some.len().div_ceil(2)).rev());
            }
        }
    }

    fn passes(&mut self, candidate: &Module) -> bool {
        if candidate.verify().is_err() {
            return false;
        }
        let hash = self.hasher.hash_one(candidate.to_text(&PrintOptions::default()));
        self.tried.insert(hash) && self.test.passes(candidate)
    }

    fn scope(&mut self) -> &mut Module {
        descend(&mut self.best, &self.path)
    }
}

fn descend<'a>(module: &'a mut Module, path: &[usize]) -> &'a mut Module {
    path.iter().fold(module, |module, &index| module.nested_modules_mut().swap_remove(index))
}
