//! The definition and the typed view of each op. [`Hlo`](crate::Hlo) reads their attributes.

use crate::code::{Code, Form, each_op};
use crate::copy::COPY;
use crate::signature::{count, regions, signature};
use crate::{interfaces, kernel, older, syntax, verify};
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{
    Builder, Dense, Dict, Effects, Fold, Key, OpDef, Traits, Type, Value, View, dict, view,
};
use std::sync::LazyLock;

macro_rules! definitions {
    ($($code:ident $dialect:literal $name:literal $effects:ident $form:ident $mhlo:ident
        [$($key:ident)*];)*) => {
        static DEFS: [OpDef; Code::ALL.len()] = [$(define(Code::$code, false)),*];
        static MHLO_DEFS: [OpDef; Code::ALL.len()] = [$(define(Code::$code, true)),*];

        view! {$(
            #[doc = concat!("`", $dialect, ".", $name, "`.")]
            pub struct $code = &DEFS[Code::$code as usize];
        )*}
    };
}

each_op!(definitions);

impl Code {
    /// The kind of op in `stablehlo` or `chlo`.
    pub fn def(self) -> &'static OpDef {
        &DEFS[self as usize]
    }

    /// The kind of op in the dialect of `other`, which is `mhlo` or else the code's own.
    pub fn def_beside(self, other: &OpDef) -> &'static OpDef {
        let has_twin = self.facts().mhlo_form != Form::Absent;
        if has_twin && other.dialect() == "mhlo" { &MHLO_DEFS[self as usize] } else { self.def() }
    }
}

impl Constant {
    /// Adds a constant, and returns its value.
    pub fn build(b: &mut Builder<'_>, value: Dense) -> Value {
        let ty: Type = value.ty();
        b.value(Constant::DEF, &[], ty, dict! { "value" => value })
    }
}

/// The op with this full name, in any of the three dialects.
pub(crate) fn find(name: &str) -> Option<&'static OpDef> {
    static BY_NAME: LazyLock<HashMap<&str, &OpDef>> = LazyLock::new(|| {
        let twins = Code::ALL.iter().filter(|code| code.facts().mhlo_form != Form::Absent);
        let all = DEFS.iter().chain(twins.map(|&code| &MHLO_DEFS[code as usize])).chain([&COPY]);
        let older = [
            ("mhlo.dynamic-slice", Code::DynamicSlice),
            ("mhlo.dynamic-update-slice", Code::DynamicUpdateSlice),
            ("mhlo.exp", Code::Exponential),
        ];
        let older = older.map(|(name, code)| (name, &MHLO_DEFS[code as usize]));
        all.map(|def| (def.name(), def)).chain(older).collect()
    });
    BY_NAME.get(name).copied()
}

const fn define(code: Code, is_mhlo: bool) -> OpDef {
    let (facts, (operands, results)) = (code.facts(), signature(code));
    let (name, form) =
        if is_mhlo { (facts.mhlo_name, facts.mhlo_form) } else { (facts.name, facts.form) };
    let mut traits = match code {
        Code::Constant | Code::ChloConstant => Traits::CONSTANT.union(Traits::LOCAL_RULES),
        Code::Return => Traits::TERMINATOR,
        _ => Traits::SINGLE_BLOCK.union(Traits::LOCAL_RULES),
    };
    let mut def = OpDef::new(name)
        .with_id(code as u16)
        .with_counts(count(operands), count(results), regions(code))
        .with_effects(facts.effects)
        .with_properties(if is_mhlo { mhlo_attributes(code) } else { facts.attributes })
        .with_modernize(older::modernized)
        .with_verify(verify::verify)
        .with_infer_types(interfaces::infer_types)
        .with_evaluate(kernel::evaluate)
        // As in TensorFlow, `canonicalize` folds none of them. `shlo-simplify` does.
        .with_fold(|_, _| Fold::No)
        .with_region_branch(interfaces::region_branch)
        .with_result_name(interfaces::result_name);
    if matches!(form, Form::Custom) {
        def = def.with_parse(syntax::parse).with_print(syntax::print);
        if !matches!(code, Code::ChloScan) {
            traits = traits.union(Traits::CUSTOM_SYNTAX);
        }
    }
    def = def.with_traits(traits);
    match code {
        Code::Case => def.with_canonicalize(interfaces::take_known_branch),
        Code::Composite => def
            .with_call_site(interfaces::composite_call)
            .with_verify_symbols(verify::verify_symbols),
        Code::CustomCall => def.with_effects(Effects::Computed(interfaces::custom_call_effects)),
        Code::Infeed => def.with_defaults(|_| Dict::EMPTY.with("infeed_config", "")),
        Code::Outfeed => def.with_defaults(|_| Dict::EMPTY.with("outfeed_config", "")),
        Code::While => def.with_arg_name(|_, _| Some("iterArg")),
        _ => def,
    }
}

#[rustfmt::skip]
const fn mhlo_attributes(code: Code) -> &'static [Key] {
    match code {
        Code::CustomCall => &[
            "api_version", "backend_config", "call_target_name", "called_computations",
            "custom_call_schedule", "has_side_effect", "operand_layouts", "output_operand_aliases",
            "result_layouts",
        ],
        Code::DynamicConv => &[
            "batch_group_count", "dimension_numbers", "feature_group_count", "lhs_dilation",
            "padding", "precision_config", "rhs_dilation", "window_reversal", "window_strides",
        ],
        _ => code.facts().attributes,
    }
}
