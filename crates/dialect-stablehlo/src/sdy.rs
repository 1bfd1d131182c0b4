//! Shardy's `sdy`, as far as JAX puts it beside StableHLO to say how tensors are split among devices.
//!
//! Its attributes are carried through as text.

use crate::syntax::sdy as syntax;
use atoll_ir_core::bytecode::{Entry, Property};
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::{
    AlwaysInline, Attr, Body, Count, Dialect, Dict, Effects, Item, Key, Module, Op, OpDef,
    OperandTypes, Result, Traits, Type,
};

pub(crate) static DIALECT: Dialect = Dialect::new(
    "sdy",
    &[&MESH, &SHARDING_CONSTRAINT, &RESHARD, &SHARDING_GROUP, &MANUAL_COMPUTATION, &RETURN],
)
.with_unknown_ops()
.with_decoders((attr, |entry| Err(entry.error("`sdy` has no types"))))
.with_property_layout(|_, _| Property::Required)
.with_inlining(&AlwaysInline)
.with_operand_types(|_, _| OperandTypes::Refinable);

const ONE: Count = Count::exactly(1);

static MESH: OpDef = OpDef::new("sdy.mesh")
    .with_counts(Count::NONE, Count::NONE, Count::NONE)
    .with_traits(Traits::SYMBOL.union(Traits::CUSTOM_SYNTAX))
    .with_properties(&["mesh", SYM_NAME])
    .with_parse(syntax::parse_mesh)
    .with_print(syntax::print_mesh)
    .with_verify(|ir, op| expect_attr(ir, op, "mesh"));
static SHARDING_CONSTRAINT: OpDef = identity("sdy.sharding_constraint");
static RESHARD: OpDef = identity("sdy.reshard").with_effects(Effects::None);
static SHARDING_GROUP: OpDef = OpDef::new("sdy.sharding_group")
    .with_counts(ONE, Count::NONE, Count::NONE)
    .with_properties(&["group_id"])
    .with_parse(syntax::parse_group)
    .with_print(syntax::print_group)
    .with_traits(Traits::CUSTOM_SYNTAX)
    .with_verify(|ir, op| match ir.attr(op, "group_id") {
        Some(Attr::Int(_, ty)) if *ty == Type::I64 => Ok(()),
        _ => Err(ir.error(op, "needs an `i64` as its attribute `group_id`")),
    });
static MANUAL_COMPUTATION: OpDef = OpDef::new("sdy.manual_computation")
    .with_counts(Count::ANY, Count::ANY, ONE)
    .with_traits(Traits::SINGLE_BLOCK)
    .with_properties(&["in_shardings", "manual_axes", "out_shardings"])
    .with_parse(syntax::parse_manual_computation);
static RETURN: OpDef = OpDef::new("sdy.return")
    .with_counts(Count::ANY, Count::NONE, Count::NONE)
    .with_traits(Traits::TERMINATOR.union(Traits::CUSTOM_SYNTAX))
    .with_parse(syntax::parse_return)
    .with_print(syntax::print_return)
    .with_effects(Effects::None);

const fn identity(name: &'static str) -> OpDef {
    OpDef::new(name)
        .with_counts(ONE, ONE, Count::NONE)
        .with_properties(&["sharding"])
        .with_parse(syntax::parse_constraint)
        .with_print(syntax::print_constraint)
        .with_traits(Traits::CUSTOM_SYNTAX)
        .with_verify(|ir, op| {
            expect_attr(ir, op, "sharding")?;
            crate::identity::verify(ir, op)
        })
        .with_infer_types(|ir, op, _| Some(ir.operand_types(op)))
}

fn expect_attr(ir: &Body, op: Op, key: Key) -> Result {
    match syntax::parameters(ir, op, key) {
        Some(_) => Ok(()),
        None => Err(ir.error(op, format_args!("needs an `#sdy.{key}` as its attribute `{key}`"))),
    }
}

/// Whether an op of this kind only says where a tensor should be. Any result is its operand.
pub fn is_hint(def: &OpDef) -> bool {
    [&SHARDING_CONSTRAINT, &RESHARD, &SHARDING_GROUP].contains(&def)
}

/// Whether an op of this kind runs its region once on each device, with that device's share.
pub fn is_per_device(def: &OpDef) -> bool {
    def == &MANUAL_COMPUTATION
}

/// Writes each mesh out where it is named, and removes its op. The functions then stand alone.
pub fn inline_meshes(module: &mut Module) {
    let (mut ops, mut meshes) = (Vec::new(), Vec::new());
    for item in module.items() {
        if let Item::Op(op) = item
            && module.top().is(op, &MESH)
            && let Some(name) = module.top().bytes_attr(op, SYM_NAME)
            && let Some(mesh) = module.top().attr(op, "mesh")
        {
            ops.push(op);
            meshes
                .push((format!("<{},", Attr::symbol(name)), format!("<{},", bare(mesh, "#sdy."))));
        }
    }
    if ops.is_empty() {
        return;
    }
    module.top_mut().erase_all(&ops);
    for ir in module.bodies_mut() {
        let ops = Vec::from_iter(ir.walk(ir.root()));
        ir.map_attrs(&ops, |_, attrs| respelled_dict(attrs, &meshes));
    }
}

fn respelled_dict(dict: &Dict, meshes: &[(String, String)]) -> Dict {
    dict.iter().map(|(key, value)| (key, respelled(value, meshes))).collect()
}

fn respelled(attr: &Attr, meshes: &[(String, String)]) -> Attr {
    match attr {
        Attr::Array(items) => Attr::array(items.iter().map(|item| respelled(item, meshes))),
        Attr::Dict(dict) => respelled_dict(dict, meshes).into(),
        Attr::Opaque(opaque) if opaque.text.starts_with("#sdy.sharding") => {
            let text = meshes
                .iter()
                .fold(opaque.text.to_string(), |text, (name, mesh)| text.replace(name, mesh));
            Attr::opaque(text, None)
        }
        _ => attr.clone(),
    }
}

/// The numbers and the layouts were read from JAX's artifacts. What only occurs inside another
/// attribute becomes a string that holds its text.
fn attr(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    let text = match entry.varint()? {
        0 => {
            let names = entry.list(|entry| Ok(entry.attr()?.to_string()))?;
            format!("#sdy<manual_axes{{{}}}>", names.join(", "))
        }
        1 => format!("{}={}", Attr::from(entry.string()?), entry.signed()?),
        2 => {
            let (axes, ids) = (parts(entry)?, entry.list(|entry| Ok(entry.signed()?.to_string()))?);
            format!("#sdy.mesh<[{}]{}>", axes.join(", "), clause(", device_ids=[", &ids, "]"))
        }
        3 => format!(":({}){}", entry.signed()?, entry.signed()?),
        4 => {
            let (name, share) = (Attr::from(entry.string()?), entry.optional_attr()?);
            format!("{name}{}", share.map(|it| bare(&it, "")).unwrap_or_default())
        }
        5 => dimension(entry)?,
        6 => sharding(entry, false)?,
        7 => format!("#sdy.sharding_per_value<[{}]>", parts(entry)?.join(", ")),
        8 => factors(entry)?.concat(),
        9 => format!("[{}]", parts(entry)?.join(", ")),
        10 => rule(entry)?,
        15 => sharding(entry, true)?,
        code => return Err(entry.unknown("sdy", code)),
    };
    if text.starts_with('#') { entry.parse_attr(&text) } else { Ok(text.into()) }
}

fn dimension(entry: &mut Entry<'_, '_>) -> Result<String> {
    let mut axes = parts(entry)?;
    if entry.byte()? == 0 {
        axes.push("?".to_owned());
    }
    let priority = entry.varint()?;
    let priority = if priority & 1 == 0 { String::new() } else { format!("p{}", priority >> 1) };
    Ok(format!("{{{}}}{priority}", axes.join(", ")))
}

fn sharding(entry: &mut Entry<'_, '_>, has_unreduced: bool) -> Result<String> {
    let (mesh, dimensions) = (bare(&entry.attr()?, "#sdy."), parts(entry)?.join(", "));
    let replicated = clause(", replicated={", &parts(entry)?, "}");
    let unreduced =
        if has_unreduced { clause(", unreduced={", &parts(entry)?, "}") } else { String::new() };
    Ok(format!("#sdy.sharding<{mesh}, [{dimensions}]{replicated}{unreduced}>"))
}

fn rule(entry: &mut Entry<'_, '_>) -> Result<String> {
    let sizes =
        (0..).zip(entry.list(Entry::signed)?).map(|(i, size)| format!("{}={size}", factor(i)));
    let (sizes, operands, results) = (Vec::from_iter(sizes), parts(entry)?, parts(entry)?);
    let mut text = format!("({})->({})", operands.join(", "), results.join(", "));
    text += &clause(" {", &sizes, "}");
    for kind in ["reduction", "need_replication", "permutation", "blocked_propagation"] {
        text += &clause(&format!(" {kind}={{"), &factors(entry)?, "}");
    }
    let custom = if entry.byte()? == 0 { "" } else { ", custom" };
    Ok(format!("#sdy.op_sharding_rule<{text}{custom}>"))
}

fn factors(entry: &mut Entry<'_, '_>) -> Result<Vec<String>> {
    entry.list(|entry| entry.signed().map(factor))
}

/// Factors are called `i` to `z`, and then `z_1` and so on.
fn factor(index: i64) -> String {
    match index {
        0..=17 => char::from(b'i' + index as u8).into(),
        _ => format!("z_{}", index.saturating_sub(17)),
    }
}

fn parts(entry: &mut Entry<'_, '_>) -> Result<Vec<String>> {
    entry.list(|entry| Ok(bare(&entry.attr()?, "#sdy.sharding")))
}

/// The text that `attr` has inside another, where it goes without `prefix`.
fn bare(attr: &Attr, prefix: &str) -> String {
    let text = attr.as_str().map_or_else(|| attr.to_string(), str::to_owned);
    text.strip_prefix(prefix).unwrap_or(&text).to_owned()
}

fn clause(open: &str, items: &[String], close: &str) -> String {
    if items.is_empty() { String::new() } else { format!("{open}{}{close}", items.join(", ")) }
}
