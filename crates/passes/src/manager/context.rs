//! What a running pass can ask for beside the IR.

use super::options::PassOption;
use super::values::StoredValues;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Attr, Diagnostic, Dict, Item, Loc, Module, Registry, Result};
use std::any::{Any, TypeId};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// The options of a running pass, facts about its module, and cached analyses.
pub struct Context<'a> {
    /// The options that were given, in order.
    pub(super) options: &'a [(&'static str, String)],
    pub(super) session: &'a Session,
    pub(super) registry: Registry,
    pub(super) module_attrs: Dict,
}

/// What lasts from one pass to the next.
#[derive(Default)]
pub(super) struct Session {
    pub is_parallel: bool,
    pub values: Option<StoredValues>,
    pub read_file: Option<ReadFile>,
    /// What the running pass has reported.
    pub report: Mutex<String>,
    analyses: Mutex<HashMap<TypeId, Cached>>,
}

/// Gives the contents of a file.
pub type ReadFile = fn(&Path) -> io::Result<Vec<u8>>;

struct Cached {
    revisions: Vec<u64>,
    analysis: Arc<dyn Any + Send + Sync>,
}

impl Context<'_> {
    /// The value of an option, as text.
    pub fn text(&self, option: &PassOption) -> &str {
        let given = self.options.iter().rev().find(|(name, _)| *name == option.name());
        given.map_or(option.default(), |(_, value)| value)
    }

    /// Whether a flag is on.
    pub fn flag(&self, option: &PassOption) -> bool {
        self.text(option) == "true"
    }

    /// The value of an integer option.
    pub fn int(&self, option: &PassOption) -> i64 {
        self.text(option).parse().unwrap_or_default()
    }

    /// The items of an option that is a list with commas between.
    pub fn list(&self, option: &PassOption) -> impl Iterator<Item = &str> {
        self.text(option).split(',').map(str::trim).filter(|item| !item.is_empty())
    }

    /// The dialects of the module.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The attributes that the module had when the pass began.
    pub fn module_attrs(&self) -> &Dict {
        &self.module_attrs
    }

    /// The stored value of the variable that is shared as `name` and opened at `loc`, if it has one.
    pub fn stored_value(&self, name: &str, loc: &Loc) -> Result<Option<Attr>> {
        let Some(StoredValues(lookup)) = &self.session.values else {
            let problem =
                format!("the value of the variable `{name}` is in a checkpoint, and there is none");
            return Err(Diagnostic::error(loc.clone(), problem)
                .help("give a SavedModel as the input, or as the pass's option `model=FOLDER`"));
        };
        lookup(name)
    }

    /// The contents of a file that the program names, if the [`Runner`](crate::Runner) may read files.
    pub fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = self
            .session
            .read_file
            .ok_or_else(|| io::Error::other("passes may not read files here"))?;
        read(path)
    }

    /// Hands text that the user asked for to [`Observer::report`](crate::Observer::report).
    pub fn report(&self, text: &str) {
        self.session.report.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
    }

    /// The analysis `T` of `module`. `compute` runs only if the module has changed since it last did.
    pub fn cached<T: Any + Send + Sync>(
        &self,
        module: &Module,
        compute: impl FnOnce() -> T,
    ) -> Arc<T> {
        let table = || self.session.analyses.lock().unwrap_or_else(PoisonError::into_inner);
        let revisions = revisions(module);
        let known = table()
            .get(&TypeId::of::<T>())
            .filter(|cached| cached.revisions == revisions)
            .map(|cached| cached.analysis.clone());
        known.and_then(|analysis| analysis.downcast().ok()).unwrap_or_else(|| {
            let analysis = Arc::new(compute());
            table().insert(TypeId::of::<T>(), Cached { revisions, analysis: analysis.clone() });
            analysis
        })
    }
}

/// Numbers that are all the same only while nothing in the module changes.
pub(super) fn revisions(module: &Module) -> Vec<u64> {
    let mut all = vec![module.top().revision()];
    for item in module.items() {
        match item {
            Item::Func(func) => all.push(module[func].revision()),
            Item::Module(_, inner) => all.extend(revisions(inner)),
            Item::Op(_) => {}
        }
    }
    all
}
