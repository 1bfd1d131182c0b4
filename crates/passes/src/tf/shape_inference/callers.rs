//! The ops that name each function.

use crate::prelude::*;
use crate::tf::callees;

pub(super) struct Callers(HashMap<Func, Users>);

#[derive(Default)]
struct Users {
    ops: Vec<(Func, Op)>,
    /// Where the last disagreement was. Searching on from there keeps many searches linear.
    dissenter: usize,
}

impl Callers {
    pub fn of(module: &Module) -> Self {
        let mut all = HashMap::<Func, Users>::new();
        for (caller, ir) in module.bodies() {
            for (op, callee) in callees::references(module, ir) {
                all.entry(callee).or_default().ops.push((caller, op));
            }
        }
        Callers(all)
    }

    pub fn list(&self, func: Func) -> &[(Func, Op)] {
        self.0.get(&func).map_or(&[], |users| &users.ops)
    }

    /// Whether all the ops that name `func` have operands of these types.
    pub fn agree(&mut self, module: &Module, func: Func, types: &[Type]) -> bool {
        let Some(Users { ops, dissenter }) = self.0.get_mut(&func) else { return true };
        let differs = |&index: &usize| *module[ops[index].0].operand_types(ops[index].1) != *types;
        let found = (*dissenter..ops.len()).chain(0..*dissenter).find(differs);
        *dissenter = found.unwrap_or(0);
        found.is_none()
    }
}
