//! The JAX programs that `tf.XlaCallModule` ops hold as bytecode.

use atoll_dialect_stablehlo::{Code, Exported, Hlo, kernel};
use atoll_dialect_tf::call_module::tf_function_call;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Attr, Body, Module, Op};

/// Ops with the same bytecode and platforms share a program. It is `None` if it cannot be read.
#[derive(Default)]
pub(crate) struct CalledModules(HashMap<Source, Option<Called>>);

type Source = [Option<Attr>; 2];

pub(crate) struct Called {
    pub(crate) exported: Exported,
    /// For each of its platforms, if it has several, whether all custom calls there have kernels.
    is_runnable: Vec<bool>,
}

impl CalledModules {
    /// Reads those of `module`. One that is damaged only matters if it is run.
    pub(crate) fn add_all(&mut self, module: &Module) {
        for (_, ir) in module.bodies() {
            for op in ir.snapshot::<XlaCallModule>().into_iter().map(Op::from) {
                let read = || Exported::called_by(ir, op, module.registry()).ok().map(Called::new);
                self.0.entry(source(ir, op)).or_insert_with(read);
            }
        }
    }

    pub(crate) fn get(&self, ir: &Body, op: Op) -> Option<&Called> {
        self.0.get(&source(ir, op))?.as_ref()
    }
}

fn source(ir: &Body, op: Op) -> Source {
    [XlaCallModule::MODULE, XlaCallModule::PLATFORMS].map(|key| ir.attr(op, key).cloned())
}

impl Called {
    fn new(exported: Exported) -> Called {
        let count = if exported.platforms.len() > 1 { exported.platforms.len() } else { 0 };
        let is_runnable = (0..count).map(|platform| has_kernels(&exported, platform)).collect();
        Called { exported, is_runnable }
    }

    /// The index of the platform whose code runs on a `device`, such as `TPU`. That is the device's
    /// own, unless the program lacks it or only another's code can be run here.
    pub(crate) fn platform_for(&self, device: &str) -> usize {
        let own = self.exported.platforms.iter().position(|name| name == device).unwrap_or(0);
        let mut choices = std::iter::once(own).chain(0..self.is_runnable.len());
        choices.find(|&index| self.is_runnable.get(index) == Some(&true)).unwrap_or(own)
    }
}

/// For a CPU or a GPU, JAX calls libraries where for a TPU it writes plain ops.
fn has_kernels(exported: &Exported, platform: usize) -> bool {
    let mut has_all = true;
    exported.visit_ops_on(platform, &mut |ir, op| {
        if let Some(call) = Hlo::of(ir, op).filter(|it| it.code == Code::CustomCall) {
            has_all &= kernel::has_kernel(call) || tf_function_call(ir, op).is_some();
        }
    });
    has_all
}
