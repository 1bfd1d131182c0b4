//! Passes on TFLite models.

mod arithmetic_count;
mod composites_to_custom;
mod decompose_hybrid;
mod outline_control_flow;
mod pin_side_effects;

crate::passes! {
    arithmetic_count: ARITHMETIC_COUNT;
    composites_to_custom: COMPOSITES_TO_CUSTOM;
    decompose_hybrid: DECOMPOSE_HYBRID;
    outline_control_flow: OUTLINE_IF, OUTLINE_WHILE;
    pin_side_effects: PIN_SIDE_EFFECTS;
}
