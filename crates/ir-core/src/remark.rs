//! Remarks: the reasons that passes give for what they did, when someone asks.

use crate::intern::lock;
use crate::{Body, Loc, Module, Op, Type};
use std::sync::{Arc, Mutex};

/// Something that a pass has to say about one op.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// What it is about, by a name that the pass chooses.
    pub topic: &'static str,
    /// What there is to say.
    pub detail: String,
    /// Any types that it concerns.
    pub types: Vec<Type>,
    /// The name of the op's kind.
    pub op_name: &'static str,
    /// Where the op comes from.
    pub loc: Loc,
    /// Where each op around it comes from, innermost first.
    pub enclosing: Vec<(&'static str, Loc)>,
}

impl Remark {
    /// A remark for [`Body::remark`], which adds the op.
    pub fn new(topic: &'static str, detail: impl Into<String>) -> Self {
        let (types, loc, enclosing) = Default::default();
        Remark { topic, detail: detail.into(), types, op_name: "", loc, enclosing }
    }

    /// Adds the types that it concerns.
    pub fn with_types(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        self.types.extend(types);
        self
    }
}

/// Receives the remarks made about a module. See [`Module::listen`].
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Vec<Remark>>>);

impl Remarks {
    /// Takes the remarks made so far. Their order is fixed only if one thread made them.
    pub fn take(&self) -> Vec<Remark> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Body {
    /// Makes a remark about `op`. Unless someone listens, `make` is not called.
    #[inline]
    pub fn remark(&self, op: impl Into<Op>, make: impl FnOnce() -> Remark) {
        if let Some(listener) = &self.listener {
            self.record(listener, op.into(), make());
        }
    }

    fn record(&self, listener: &Remarks, op: Op, remark: Remark) {
        let enclosing =
            self.ancestors(op).map(|outer| (self.name(outer), self.loc(outer).clone())).collect();
        lock(&listener.0).push(Remark {
            op_name: self.name(op),
            loc: self.loc(op).clone(),
            enclosing,
            ..remark
        });
    }
}

impl Module {
    /// Starts to keep the remarks about every function, those added later included.
    pub fn listen(&mut self) -> Remarks {
        let listener = Remarks::default();
        self.top_mut().listener = Some(listener.clone());
        for ir in self.bodies_mut() {
            ir.listener = Some(listener.clone());
        }
        listener
    }
}
