//! Works out the kind and the attributes of an op from its name, its dictionary and its properties.

use super::cursor::Cursor;
use super::entries::{Decoders, Entries};
use super::file::OpName;
use crate::bytecode::codes::since;
use crate::bytecode::layout::{Property, in_stored_order};
use crate::collections::HashMap;
use crate::ops::UNKNOWN_PROPERTIES;
use crate::{Attr, Dict, Key, OpDef, Result, Type};

/// A dialect that exists only in files, with a name for each version of each op.
pub trait Upgrade {
    /// Its name.
    fn dialect(&self) -> &str;

    /// How its attributes and its types are decoded.
    fn decoders(&self) -> Decoders;

    /// The properties of the op with this full name in the order of the file, if there is such an op.
    fn properties(&self, name: &str) -> Option<Vec<(Key, Property)>>;

    /// Today's form of the op `name` with `attrs` inside a `parent`, or what is wrong with it.
    fn op(
        &self,
        name: &str,
        attrs: &Dict,
        parent: &OpDef,
    ) -> std::result::Result<(&'static OpDef, Dict), String>;
}

/// The indices that an op's record holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Record {
    pub name: u64,
    pub attrs: Option<u64>,
    pub properties: Option<u64>,
}

pub(super) struct Kinds<'a> {
    upgrade: Option<&'a dyn Upgrade>,
    /// For each op name of the file, once it has been used.
    kinds: Vec<Option<Kind>>,
    /// Ops with the same record share one dictionary.
    known: HashMap<(Record, &'static OpDef), (&'static OpDef, Dict)>,
}

struct Kind {
    name: String,
    /// `None` for an op of a versioned dialect.
    def: Option<&'static OpDef>,
    defaults: Dict,
    layout: Option<Vec<(Key, Property)>>,
}

impl<'a> Kinds<'a> {
    pub(super) fn new(entries: &Entries<'_>, upgrade: Option<&'a dyn Upgrade>) -> Self {
        let kinds = entries.file.op_names.iter().map(|_| None).collect();
        Kinds { upgrade, kinds, known: HashMap::new() }
    }

    #[inline(always)]
    pub(super) fn resolve(
        &mut self,
        record: Record,
        parent: &'static OpDef,
        entries: &mut Entries<'_>,
        at: &Cursor<'_>,
    ) -> Result<(&'static OpDef, Dict)> {
        if let Some(Kind { def: Some(def), defaults, .. }) =
            at.item(&self.kinds, record.name, "op name")?
            && record.properties.is_none()
            && defaults.is_empty()
        {
            return Ok((def, dict(record.attrs, entries, at)?));
        }
        match self.known.get(&(record, parent)) {
            Some(known) => Ok(known.clone()),
            None => self.resolve_anew(record, parent, entries, at),
        }
    }

    #[inline(never)]
    fn resolve_anew(
        &mut self,
        record: Record,
        parent: &'static OpDef,
        entries: &mut Entries<'_>,
        at: &Cursor<'_>,
    ) -> Result<(&'static OpDef, Dict)> {
        let name = &entries.file.op_names[record.name as usize];
        let kind = match &mut self.kinds[record.name as usize] {
            Some(kind) => kind,
            slot => slot.insert(Kind::find(name, self.upgrade, entries, at)?),
        };
        let mut attrs = kind.defaults.merged(&dict(record.attrs, entries, at)?);
        if let Some(index) = record.properties {
            let stored = *at.item(&entries.file.properties, index, "list of properties")?;
            attrs = attrs.merged(&kind.properties(stored, name.was_registered, entries)?);
        }
        let resolved = match (kind.def, self.upgrade) {
            (None, Some(upgrade)) => upgrade
                .op(&kind.name, &attrs, parent)
                .map_err(|problem| at.error(format!("`{}` {problem}", kind.name)))?,
            (def, _) => (def.unwrap_or_else(|| OpDef::unregistered(&kind.name)), attrs),
        };
        self.known.insert((record, parent), resolved.clone());
        Ok(resolved)
    }
}

#[inline(always)]
fn dict(index: Option<u64>, entries: &mut Entries<'_>, at: &Cursor<'_>) -> Result<Dict> {
    let Some(index) = index else { return Ok(Dict::EMPTY) };
    match entries.attr(index, at)? {
        Attr::Dict(dict) => Ok(dict.clone()),
        _ => Err(at.error(format!("attribute {index} is not a dictionary"))),
    }
}

impl Kind {
    fn find(
        &OpName { dialect, name, .. }: &OpName<'_>,
        upgrade: Option<&dyn Upgrade>,
        entries: &Entries<'_>,
        at: &Cursor<'_>,
    ) -> Result<Kind> {
        let name = match str::from_utf8(name) {
            Ok("") if !dialect.is_empty() => dialect.to_owned(),
            Ok(name) if name.len() + dialect.len() <= MAX_NAME => format!("{dialect}.{name}"),
            _ => return Err(at.error("an op's name must be UTF-8, and short")),
        };
        let no_such_op = || at.error(format!("the `{dialect}` dialect has no op `{name}`"));
        if let Some(upgrade) = upgrade.filter(|upgrade| upgrade.dialect() == dialect) {
            let layout = Some(upgrade.properties(&name).ok_or_else(no_such_op)?);
            return Ok(Kind { name, def: None, defaults: Dict::EMPTY, layout });
        }
        let (registry, owner) = (entries.registry, entries.registry.dialect(dialect));
        let def = match (registry.op(&name), owner) {
            (Some(def), _) => def,
            (None, Some(owner)) if !owner.is_open => return Err(no_such_op()),
            (None, None) if !registry.allows_unregistered() => {
                let error = at.error(format!("`{name}` belongs to no known dialect"));
                return Err(error.help("`--allow-unregistered-dialect` carries such ops through"));
            }
            (None, _) => OpDef::unregistered(&name),
        };
        let packs_sizes = entries.file.version >= since::PACKED_SIZES;
        let layout =
            if def.is_registered() { owner.and_then(|it| it.property_layout) } else { None };
        let layout =
            layout.map(|of| in_stored_order(def.properties(), packs_sizes, |key| of(def, key)));
        Ok(Kind { name, def: Some(def), defaults: def.defaults(), layout })
    }

    fn properties(
        &self,
        mut stored: Cursor<'_>,
        was_registered: bool,
        entries: &mut Entries<'_>,
    ) -> Result<Dict> {
        if !was_registered {
            return Ok(match entries.attr(stored.varint()?, &stored)? {
                Attr::Dict(dict) if self.def.is_none_or(OpDef::is_registered) => dict.clone(),
                attr => Dict::EMPTY.with(UNKNOWN_PROPERTIES, attr),
            });
        }
        let unknown = |stored: &Cursor<'_>| {
            let error =
                stored.error(format!("`{}` stores other properties than are known", self.name));
            error.help("write the module as text, or with `--emit-bytecode-version=4`")
        };
        let mut found = Vec::new();
        for &(key, how) in self.layout.as_ref().ok_or_else(|| unknown(&stored))? {
            if stored.is_empty() {
                return Err(unknown(&stored));
            }
            let index = match how {
                Property::Sizes(count) if entries.file.version >= since::PACKED_SIZES => {
                    found.push((key, packed_sizes(&mut stored, count)?));
                    continue;
                }
                Property::Required | Property::Sizes(_) => stored.varint()?,
                Property::Optional => match stored.flagged()? {
                    (index, true) => index,
                    (_, false) => continue,
                },
            };
            found.push((key, entries.attr(index, &stored)?.clone()));
        }
        if stored.is_empty() { Ok(Dict::from_entries(found)) } else { Err(unknown(&stored)) }
    }
}

/// Names are kept for the whole process, and many may share one long string of the file.
const MAX_NAME: usize = 1024;

/// The first few sizes in order, or those that are not zero, each with its index in its low bits.
fn packed_sizes(stored: &mut Cursor<'_>, count: usize) -> Result<Attr> {
    let mut sizes = vec![0; count];
    let (listed, has_indices) = stored.flagged()?;
    let index_bits = if has_indices && listed > 0 { stored.varint()?.min(8) } else { 0 };
    for next in 0..listed {
        let both = stored.varint()?;
        let index = if has_indices { both & ((1 << index_bits) - 1) } else { next };
        stored.item(&sizes, index, "group")?;
        sizes[index as usize] = (both >> index_bits) as i64;
    }
    Ok(Attr::dense_array(Type::I32, &sizes))
}
