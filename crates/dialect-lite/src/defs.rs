//! Makes a kind of op of each row of the table.

use crate::table::{Group, Tfl};
use crate::{fold, syntax, verify};
use atoll_ir_core::bytecode::Property;
use atoll_ir_core::{Count, Effects, Key, Kind, OpDef};

pub(crate) static DEFS: [OpDef; Tfl::ALL.len()] = {
    let mut defs = [const { OpDef::new("") }; Tfl::ALL.len()];
    let mut index = 0;
    while index < defs.len() {
        defs[index] = define(Tfl::ALL[index]);
        index += 1;
    }
    defs
};

impl Kind for Tfl {
    fn def(self) -> &'static OpDef {
        &DEFS[self as usize]
    }
}

pub(crate) fn find(name: &str) -> Option<&'static OpDef> {
    Tfl::named(name).map(Kind::def)
}

pub(crate) fn property_layout(def: &OpDef, key: Key) -> Property {
    Property::required_if(Tfl::of(def).map(Tfl::row).is_some_and(|row| {
        row.keys.iter().zip(row.attrs).any(|(&own, rule)| own == key && rule.is_required)
    }))
}

const fn define(kind: Tfl) -> OpDef {
    let row = kind.row();
    let def = OpDef::new(row.name)
        .with_id(kind as u16 + 1)
        .with_counts(count(row.operands), count(row.results), Count::exactly(row.regions))
        .with_traits(row.traits)
        .with_effects(if row.has_effects { Effects::Unknown } else { Effects::None })
        .with_properties(row.keys)
        .with_verify(verify::verify)
        .with_fold(fold::fold)
        .with_result_name(|ir, op, index| {
            Some((*Tfl::of(ir.def(op))?.row().result_names.get(index)?).into())
        });
    if row.traits.contains(atoll_ir_core::Traits::CUSTOM_SYNTAX) {
        return def.with_parse(syntax::parse).with_print(syntax::print);
    }
    def
}

const fn count(groups: &[Group]) -> Count {
    match groups {
        [fixed @ .., last] if last.is_list => Count::at_least(fixed.len() as u32),
        _ => Count::exactly(groups.len() as u32),
    }
}
