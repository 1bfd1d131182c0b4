//! Moves each run of ops of one dialect into a function of its own.
//!
//! ```text
//! %a = tf.Abs(%x)              %b = call @tf1(%x)
//! %b = tf.Neg(%a)         =>   %c = call @stablehlo2(%b)
//! %c = stablehlo.abs %b
//! ```
//!
//! Calls stay, and so do the ops of the dialect around them: in a region that of its op, and in a
//! function `glue`.

use crate::prelude::*;
use atoll_dialect_tf::saved_model::is_saved_model;
use atoll_ir_core::Key;
use atoll_ir_core::ops::func::{Call, Return};

/// `--tf-group-by-dialect`.
pub static GROUP_BY_DIALECT: Pass = Pass::per_module(
    "tf-group-by-dialect",
    "Replaces each run of ops of one dialect with a call of a new function.",
    run,
);

/// On a function that this pass has made, the dialect of its ops.
const DIALECT: Key = "dialect";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut number = 0;
    for func in module.funcs() {
        if !module[func].has_attr(module[func].root(), DIALECT) {
            module.with_body(func, |ir, module| {
                Grouper { module, number: &mut number }.group_regions(ir, ir.root(), "glue");
            });
        }
    }
    Ok(())
}

struct Grouper<'a> {
    module: &'a mut Module,
    /// Ends the next function's name. As in TensorFlow, it counts blocks as well as functions.
    number: &'a mut usize,
}

impl Grouper<'_> {
    fn group_regions(&mut self, ir: &mut Body, owner: Op, home: &str) {
        let blocks = ir.regions(owner).iter().flat_map(|&region| ir.blocks(region)).copied();
        for block in Vec::from_iter(blocks) {
            let mut run: Vec<Op> = Vec::new();
            for (index, op) in Vec::from_iter(ir.ops(block)).into_iter().enumerate() {
                let dialect = ir.def(op).dialect();
                self.group_regions(ir, op, dialect);
                *self.number += usize::from(index == 0);
                let stays = dialect == home
                    || dialect == Call::DEF.dialect()
                    || ir.has_trait(op, Traits::TERMINATOR)
                    // An unknown op at the end of a function's block is its terminator.
                    || (owner == ir.root() && ir.next_op(op).is_none());
                if stays || run.last().is_some_and(|&last| ir.def(last).dialect() != dialect) {
                    self.outline(ir, &std::mem::take(&mut run));
                }
                if !stays {
                    run.push(op);
                }
            }
            self.outline(ir, &run);
        }
    }

    fn outline(&mut self, ir: &mut Body, run: &[Op]) {
        let Some(&first) = run.first() else { return };
        let parts: IndexSet<Op> = run.iter().flat_map(|&op| ir.walk_post(op)).collect();
        let source =
            |value| ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
        let operands = parts.iter().flat_map(|&op| ir.operands(op)).copied();
        let inputs: IndexSet<Value> =
            operands.filter(|&it| source(it).is_none_or(|op| !parts.contains(&op))).collect();
        let results = run.iter().flat_map(|&op| ir.results(op)).copied();
        let outputs =
            Vec::from_iter(results.filter(|&it| ir.users(it).any(|user| !parts.contains(&user))));
        let (inputs, types) = (Vec::from_iter(inputs), ir.types(&outputs));

        let dialect = ir.def(first).dialect();
        let name = self.module.unique_name(&format!("{dialect}{}", self.number).into());
        *self.number += 1;
        let mut function =
            Body::function(name.clone(), &ir.types(&inputs), &types, ir.loc(first).clone());
        function.set_attr(function.root(), DIALECT, dialect);
        if is_saved_model(self.module) {
            function.set_visibility(Visibility::Private);
        }
        let (entry, mut map) = (function.body(function.root()), ValueMap::new());
        map.insert_all(&inputs, function.func_args());
        let b = &mut function.at_end(entry);
        for &op in run {
            b.import(ir, op, &mut map);
        }
        Return::build(b, &Vec::from_iter(outputs.iter().map(|&output| map.get_or_same(output))));
        self.module.add(function);

        let call = Call::build(&mut ir.before(first), &name, &inputs, &types);
        for (index, output) in outputs.into_iter().enumerate() {
            ir.replace_uses(output, ir.result(call, index));
        }
        ir.erase_all(run);
    }
}
