//! Gives an op the form that it has in one version of VHLO, or says which version it needs.

use super::defaults::{self, TYPED_FFI, field_key, says_nothing, spread_record};
use super::entries::MIXED_SINCE;
use super::table::{self, OpForm};
use super::version::Version;
use super::{casts, entries};
use crate::code::Code;
use crate::hlo::Hlo;
use crate::signature::Kind;
use atoll_ir_core::bytecode::{Downgrade, StoredOp, Tables};
use atoll_ir_core::{Attr, Body, Dict, Key, Op, Result, Value};

pub(super) struct To(pub Version);

impl Downgrade for To {
    fn op(&self, ir: &Body, op: Op) -> Result<Option<StoredOp>> {
        let forms = casts::forms_of(ir.def(op));
        let Some(newest) = forms.last() else {
            if self.0 < MIXED_SINCE && ir.def(op).dialect() != "builtin" {
                let problem = entries::too_new("to stand beside its ops", MIXED_SINCE, self.0);
                return Err(ir.error(op, problem));
            }
            return Ok(None);
        };
        let hlo = Hlo::of(ir, op);
        let mut attrs = hlo.map_or_else(|| ir.attrs(op).clone(), spread);
        let form = forms.iter().rfind(|form| form.since <= self.0).unwrap_or(&forms[0]);

        let mut needs = form.since.max(hlo.map_or(Version::OLDEST, version_of_features));
        let is_later =
            |key: Key| newest.attributes.contains(&key) && !form.attributes.contains(&key);
        if attrs.iter().any(|(key, attr)| is_later(key) && !says_nothing(key, attr)) {
            needs = needs.max(newest.since);
        }
        if needs > self.0 {
            return Err(ir.error(op, entries::too_new("in this form", needs, self.0)));
        }
        attrs = completed(form, attrs.filtered(|key, _| !is_later(key)));
        if let Some(number) = hlo.and_then(|_| attrs.get(API_VERSION)?.as_int())
            && form.attributes.contains(&API_VERSION)
        {
            attrs = attrs.with(API_VERSION, entries::api_version(number));
        }
        Ok(Some(StoredOp { name: form.name, properties: form.attributes, attrs }))
    }

    fn attr(&self, attr: &Attr, tables: &mut Tables) -> std::result::Result<u64, String> {
        entries::Writer { version: self.0, tables }.attr(attr)
    }

    fn type_of(
        &self,
        ir: &Body,
        value: Value,
        tables: &mut Tables,
    ) -> std::result::Result<u64, String> {
        if casts::is_plain(ir, value) {
            return Ok(tables.ty(ir.ty(value)));
        }
        entries::Writer { version: self.0, tables }.ty(ir.ty(value))
    }
}

const API_VERSION: Key = "api_version";

/// The attributes of `op`, with an attribute for each field of a record.
fn spread(op: Hlo<'_>) -> Dict {
    let properties = op.ir.def(op.op).properties();
    let mut entries = Vec::new();
    for (key, attr) in op.ir.attrs(op.op).iter() {
        let kind = if properties.contains(&key) { Kind::of(op.code, key) } else { Kind::Any };
        if let Some(fields) = spread_record(kind).and_then(|record| record.fields(attr)) {
            // Only a transfer says of what type its channel is.
            let is_kept = |field| field != "type" || matches!(op.code, Code::Send | Code::Recv);
            let kept = fields.iter().filter(|&(field, _)| is_kept(field));
            entries.extend(kept.map(|(field, value)| (field_key(field), as_tensor(value))));
        } else if matches!(kind, Kind::Unit) {
            entries.push((key, true.into()));
        } else {
            entries.push((key, as_tensor(attr)));
        }
    }
    if op.code == Code::SelectAndScatter && op.attr("window_dimensions").is_none() {
        let rank = op.ir.ty(op.operands()[0]).rank().unwrap_or(0);
        entries.push((
            "window_dimensions",
            as_tensor(&Attr::dense_array(atoll_ir_core::Type::I64, &vec![1; rank])),
        ));
    }
    Dict::from_entries(entries)
}

fn as_tensor(attr: &Attr) -> Attr {
    if let Attr::DenseArray(list) = attr { list.clone().into() } else { attr.clone() }
}

fn completed(form: &OpForm, attrs: Dict) -> Dict {
    let missing = form.attributes.iter().filter(|key| !attrs.contains(key));
    attrs.merged(&missing.map(|&key| (key, defaults::of(key, &attrs))).collect())
}

/// The first version that allows what `op` does with its operands, beyond having attributes.
fn version_of_features(op: Hlo<'_>) -> Version {
    use Code::*;
    let element = |value: &Value| op.ir.ty(*value).element();
    let widens = op.operands().iter().zip(op.results()).any(|(a, b)| element(a) != element(b));
    match op.code {
        AllGather | AllReduce | AllToAll if op.operands().len() > 1 => {
            table::forms_of("all_gather").last().map_or(Version::OLDEST, |form| form.since)
        }
        CustomCall if op.int(API_VERSION) == TYPED_FFI => Version::new(1, 3),
        AllReduce | Reduce | ReduceScatter | ReduceWindow | Scatter | SelectAndScatter
            if widens =>
        {
            Version::new(0, 17)
        }
        _ => Version::OLDEST,
    }
}
