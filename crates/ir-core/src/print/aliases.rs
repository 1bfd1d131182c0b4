//! Gives aliases to the attributes that MLIR does: affine maps, integer sets, and `distinct` ones.

use crate::collections::IndexMap;
use crate::marks::Marks;
use crate::{Attr, Body, Item, Module};

/// Each attribute with its alias, after those inside it.
#[derive(Default)]
pub(super) struct AttrAliases {
    names: IndexMap<Attr, String>,
    /// How many aliases start with each stem.
    counts: IndexMap<&'static str, usize>,
}

impl AttrAliases {
    pub(super) fn collect(&mut self, ir: &Body, module: Option<&Module>) {
        if ir.may_have(Marks::ALIASED) {
            for op in ir.walk(ir.root()) {
                if ir.attrs(op).marks().has(Marks::ALIASED) {
                    self.visit(&Attr::Dict(ir.attrs(op).clone()));
                }
            }
        }
        let Some(module) = module else { return };
        for item in module.items() {
            match item {
                Item::Func(func) => self.collect(&module[func], None),
                Item::Module(_, inner) => self.collect(inner.top(), Some(inner)),
                Item::Op(_) => {}
            }
        }
    }

    fn visit(&mut self, attr: &Attr) {
        if let Attr::Dict(dict) = attr {
            for (_, value) in dict.iter() {
                self.visit(value);
            }
        }
        for part in attr.parts() {
            self.visit(part);
        }
        if let Some(stem) = attr.alias_stem()
            && !self.names.contains_key(attr)
        {
            let count = self.counts.entry(stem).or_default();
            let name = if *count == 0 { format!("#{stem}") } else { format!("#{stem}{count}") };
            *count += 1;
            self.names.insert(attr.clone(), name);
        }
    }

    #[inline]
    pub(super) fn get(&self, attr: &Attr) -> Option<&str> {
        if self.names.is_empty() || attr.alias_stem().is_none() {
            return None;
        }
        self.names.get(attr).map(String::as_str)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Attr, &str)> {
        self.names.iter().map(|(attr, name)| (attr, name.as_str()))
    }
}
