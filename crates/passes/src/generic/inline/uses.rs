//! How often each private function is referred to, kept up to date while calls are inlined.

use atoll_ir_core::prelude::*;

pub(super) struct UseCounts {
    /// How many references each function has that may be erased once it has none.
    uses: HashMap<Func, usize>,
    /// What each function adds to `uses`.
    references: HashMap<Func, HashMap<Func, usize>>,
    nested_names: HashSet<Bytes>,
}

impl UseCounts {
    pub(super) fn new(module: &Module, pinned: &HashSet<Bytes>) -> UseCounts {
        let mut counts = UseCounts {
            uses: HashMap::new(),
            references: HashMap::new(),
            nested_names: HashSet::new(),
        };
        for (func, ir) in module.bodies() {
            let is_kept = ir.visibility() == Visibility::Public || pinned.contains(ir.func_name());
            if !is_kept && !ir.is_declaration() {
                counts.uses.insert(func, 0);
            }
        }
        let top = module.top();
        for op in top.all_ops() {
            top.attrs(op).for_each_symbol(&mut |symbol| {
                counts.nested_names.extend(symbol.nested().iter().cloned());
                if let Some(func) = module.lookup(symbol.root()) {
                    counts.uses.remove(&func);
                }
            });
        }
        for (func, _) in module.bodies() {
            counts.recount(module, func);
        }
        counts
    }

    /// The names in nested modules that this one refers to.
    pub(super) fn nested_names(&self) -> &HashSet<Bytes> {
        &self.nested_names
    }

    pub(super) fn is_unused(&self, func: Func) -> bool {
        self.uses.get(&func) == Some(&0)
    }

    pub(super) fn has_one_use(&self, func: Func) -> bool {
        self.uses.get(&func) == Some(&1)
    }

    /// Counts the references in `func` afresh.
    pub(super) fn recount(&mut self, module: &Module, func: Func) {
        self.forget(func);
        let ir = &module[func];
        for op in [ir.root()].into_iter().chain(ir.symbol_users()) {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                self.nested_names.extend(symbol.nested().iter().cloned());
                if let Some(target) = module.lookup(symbol.root()) {
                    self.add(func, target, 1);
                }
            });
        }
    }

    /// Stops counting the references in `func`.
    pub(super) fn forget(&mut self, func: Func) {
        for (target, count) in self.references.remove(&func).unwrap_or_default() {
            self.uses.entry(target).and_modify(|uses| *uses -= count);
        }
    }

    /// Trades the references of `call` for those of its callee.
    pub(super) fn note_inlined(&mut self, module: &Module, caller: Func, call: Op, callee: Func) {
        let own = self.references.entry(caller).or_default();
        module[caller].attrs(call).for_each_symbol(&mut |symbol| {
            let Some(target) = module.lookup(symbol.root()) else { return };
            if let Some(count) = own.get_mut(&target) {
                *count -= 1;
                self.uses.entry(target).and_modify(|uses| *uses -= 1);
                if *count == 0 {
                    own.remove(&target);
                }
            }
        });
        for (target, count) in self.references.get(&callee).cloned().unwrap_or_default() {
            self.add(caller, target, count);
        }
    }

    fn add(&mut self, user: Func, target: Func, count: usize) {
        if let Some(uses) = self.uses.get_mut(&target) {
            *uses += count;
            *self.references.entry(user).or_default().entry(target).or_default() += count;
        }
    }
}
