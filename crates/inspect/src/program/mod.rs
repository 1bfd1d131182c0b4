//! What XLA is given for one cluster: a function, and all that it runs.

mod settle;

pub(crate) use settle::Settled;

use atoll_dialect_tf::Tf;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Flow, Key};

/// On a function, that it was traced with `jit_compile=True`.
pub(crate) const MUST_COMPILE: Key = "tf._XlaMustCompile";

/// Hides whether control flow has functions or regions. The bridge has given each function one caller.
pub(crate) struct Program<'a> {
    pub module: &'a Module,
    pub entry: Func,
    /// Callers come before what they call.
    pub funcs: IndexSet<Func>,
    callers: HashMap<Func, (Func, Op)>,
}

/// An op that runs other ops: a call, a branch or a loop.
pub(crate) struct Control<'a> {
    pub flow: Flow,
    /// What the arguments of each block start as.
    pub args: &'a [Value],
    /// For a loop, the condition and the body.
    pub blocks: Vec<(Func, Block)>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(module: &'a Module, entry: Func) -> Self {
        let mut program = Program {
            module,
            entry,
            funcs: IndexSet::from_iter([entry]),
            callers: HashMap::default(),
        };
        let mut next = 0;
        while let Some(&func) = program.funcs.get_index(next) {
            next += 1;
            for op in module[func].symbol_users() {
                for (callee, _) in program.control(func, op).map(|it| it.blocks).unwrap_or_default()
                {
                    if program.funcs.insert(callee) {
                        program.callers.insert(callee, (func, op));
                    }
                }
            }
        }
        program
    }

    pub(crate) fn body(&self, func: Func) -> &'a Body {
        &self.module[func]
    }

    pub(crate) fn control(&self, func: Func, op: Op) -> Option<Control<'a>> {
        let ir = self.body(func);
        if let Some(branch) = ir.region_branch(op) {
            let blocks = (0..ir.regions(op).len()).map(|index| (func, ir.region_block(op, index)));
            return Some(Control {
                flow: branch.flow,
                args: branch.args,
                blocks: blocks.collect(),
            });
        }
        let site = ir.call_site(op)?;
        let blocks = site.callees.iter().map(|symbol| {
            let callee = self.module.lookup(symbol.root())?;
            Some((callee, self.body(callee).single_block()?))
        });
        Some(Control { flow: site.flow, args: site.args, blocks: blocks.collect::<Option<_>>()? })
    }

    /// The op that runs `block`, unless that is the entry.
    pub(crate) fn runner(&self, func: Func, block: Block) -> Option<(Func, Op)> {
        let ir = self.body(func);
        match ir.block_owner(block)? {
            owner if owner == ir.root() => self.callers.get(&func).copied(),
            owner => Some((func, owner)),
        }
    }

    pub(crate) fn returned(&self, (func, block): (Func, Block)) -> &'a [Value] {
        self.body(func).operands(self.body(func).block_terminator(block))
    }

    /// Whether the loop `control` hands on its value at `index` as it got it.
    pub(crate) fn is_invariant(&self, control: &Control<'_>, index: usize) -> bool {
        let Some(&(func, block)) = control.blocks.last() else { return false };
        let ir = self.body(func);
        let next = self.returned((func, block)).get(index);
        next.is_some_and(|&next| ir.args(block).get(index) == Some(&past_copies(ir, next)))
    }

    /// The value further out that `value` always equals, if it is an argument or a loop's result.
    pub(crate) fn passed(&self, func: Func, value: Value) -> Option<(Func, Value)> {
        let ir = self.body(func);
        let (outer, op) = match ir.owner(value) {
            Owner::Block(block) => self.runner(func, block)?,
            Owner::Op(op) => (func, op),
        };
        let (control, index) = (self.control(outer, op)?, ir.index_of(value));
        let is_passed = if control.is_loop() {
            self.is_invariant(&control, index)
        } else {
            ir.defining_op(value).is_none()
        };
        if is_passed { Some((outer, *control.args.get(index)?)) } else { None }
    }

    /// The constant that `value` holds, be it one of an outer function.
    pub(crate) fn constant(&self, mut func: Func, mut value: Value) -> Option<&'a Dense> {
        loop {
            value = past_copies(self.body(func), value);
            match self.body(func).constant(value) {
                Some(constant) => return constant.as_dense(),
                None => (func, value) = self.passed(func, value)?,
            }
        }
    }

    pub(crate) fn integer(&self, func: Func, value: Value) -> Option<i64> {
        self.constant(func, value)?.splat_int()
    }

    /// Whether a size of an input is known only when the program is called.
    pub(crate) fn has_open_inputs(&self) -> bool {
        self.body(self.entry).func_inputs().iter().copied().any(is_open)
    }

    /// Every block, each before those that its ops run.
    pub(crate) fn blocks(&self) -> IndexSet<(Func, Block)> {
        let entry = self.body(self.entry).single_block().map(|block| (self.entry, block));
        let (mut blocks, mut next) = (IndexSet::from_iter(entry), 0);
        while let Some(&(func, block)) = blocks.get_index(next) {
            next += 1;
            let controls = self.body(func).ops(block).filter_map(|op| self.control(func, op));
            blocks.extend(controls.flat_map(|control| control.blocks));
        }
        blocks
    }

    /// Every op that is a loop.
    pub(crate) fn loops(&self) -> impl Iterator<Item = (Func, Op)> {
        self.funcs.iter().flat_map(|&func| {
            let loops = self.body(func).snapshot_of(&[Tf::While, Tf::WhileRegion]);
            loops.into_iter().map(move |op| (func, op))
        })
    }
}

impl Control<'_> {
    pub(crate) fn is_loop(&self) -> bool {
        matches!(self.flow, Flow::While { .. })
    }
}

pub(crate) fn is_marked_function(ir: &Body) -> bool {
    ir.bool_attr(ir.root(), MUST_COMPILE) == Some(true)
}

/// The value that `value` is, but perhaps for a less precise shape.
pub(crate) fn past_copies(ir: &Body, mut value: Value) -> Value {
    while let Some(op) = ir.defining_op(value)
        && (ir.is(op, Tf::Identity) || ir.is(op, Tf::IdentityN) || ir.has_trait(op, Traits::CAST))
        && let Some(&input) = ir.operands(op).get(ir.index_of(value))
        && (ir.ty(input).element() == ir.ty(value).element() || !is_array(ir.ty(value)))
    {
        value = input;
    }
    value
}

/// Whether `ty` is a tensor of numbers, and no handle or string.
pub(crate) fn is_array(ty: Type) -> bool {
    ty.is_tensor() && Dense::element_width(ty.element()).is_some()
}

/// Whether `ty` is an array whose shape is not all known.
pub(crate) fn is_open(ty: Type) -> bool {
    is_array(ty) && ty.static_shape().is_none()
}

/// Whether `value` holds nothing that XLA computes: only cuDNN has a use for these results.
pub(crate) fn is_reserved_space(ir: &Body, value: Value) -> bool {
    match ir.defining_op(value).and_then(|op| Tf::of(ir, op)) {
        Some(Tf::FusedBatchNormV3 | Tf::_FusedBatchNormEx) => ir.index_of(value) == 5,
        Some(Tf::FusedBatchNormGrad | Tf::FusedBatchNormGradV2 | Tf::FusedBatchNormGradV3) => {
            ir.index_of(value) >= 3
        }
        _ => false,
    }
}
