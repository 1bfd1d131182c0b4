//! The attributes of the three dialects: enumerations, records of named fields, and bounds.

mod enums;
mod layout;
mod records;

pub use enums::*;
pub use records::*;

pub(crate) use layout::{parse_layout, print_layout};

use atoll_ir_core::{Attr, AttrDef, AttrWriter, DYNAMIC, Parser, Result, Type};

macro_rules! listed {
    ($family:literal: $($kind:ident)* $(; $($more:ident)*)?) => {
        &[$(&$kind.defs[$family],)* $($(&$more,)*)?]
    };
}

pub(crate) static OF_STABLEHLO: &[&AttrDef] = listed!(0:
    COMPARISON_DIRECTION COMPARISON_TYPE PRECISION FFT_TYPE RNG_ALGORITHM RNG_DISTRIBUTION TRANSPOSE
    RESULT_ACCURACY_MODE DOT GATHER SCATTER CONV CHANNEL_HANDLE OUTPUT_OPERAND_ALIAS DOT_ALGORITHM
    RESULT_ACCURACY; BOUNDS
);

pub(crate) static OF_CHLO: &[&AttrDef] =
    listed!(1: COMPARISON_DIRECTION COMPARISON_TYPE PRECISION RAGGED_DOT);

pub(crate) static OF_MHLO: &[&AttrDef] = listed!(2:
    COMPARISON_DIRECTION COMPARISON_TYPE PRECISION FFT_TYPE RNG_ALGORITHM RNG_DISTRIBUTION TRANSPOSE
    RESULT_ACCURACY_MODE CUSTOM_CALL_SCHEDULE DOT GATHER SCATTER CONV CHANNEL_HANDLE
    OUTPUT_OPERAND_ALIAS DOT_ALGORITHM RESULT_ACCURACY; MHLO_BOUNDS
);

static BOUNDS: AttrDef = AttrDef::new("stablehlo.bounds", parse_bounds, |params, w| {
    print_bounds(["<", ">"], params, w);
});

static MHLO_BOUNDS: AttrDef = AttrDef::new("mhlo.type_extensions", parse_bounds, |params, w| {
    print_bounds(["<bounds = [", "]>"], params, w);
});

/// `#stablehlo.bounds<?, 4>`: as a tensor's encoding, the most that each of its `?` sizes can be.
pub fn bounds(sizes: &[i64]) -> Attr {
    Attr::dialect(&BOUNDS, [Attr::dense_array(Type::I64, sizes)])
}

/// The sizes in [`bounds`], or in its `mhlo` spelling.
pub fn as_bounds(attr: &Attr) -> Option<Vec<i64>> {
    attr.as_dialect(&BOUNDS).or_else(|| attr.as_dialect(&MHLO_BOUNDS))?.first()?.to_ints()
}

pub(crate) fn respell(older: &str) -> Option<String> {
    (older == "#stablehlo.type_extensions").then(|| "#stablehlo.bounds".to_owned())
}

fn parse_bounds(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    let mut sizes = Vec::new();
    p.list("<", ">", |p| {
        if p.eat_keyword("bounds") {
            p.expect("=")?;
            return p.list("[", "]", |p| p.dimension().map(|size| sizes.push(size)));
        }
        p.dimension().map(|size| sizes.push(size))
    })?;
    Ok(vec![Attr::dense_array(Type::I64, &sizes)])
}

fn print_bounds([open, close]: [&str; 2], params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text(open);
    let sizes = params.first().and_then(Attr::to_ints).unwrap_or_default();
    w.list(sizes, |w, size| if size == DYNAMIC { w.text("?") } else { w.int(size) });
    w.text(close);
}
