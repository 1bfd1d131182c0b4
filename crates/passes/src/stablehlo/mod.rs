//! Passes on StableHLO.

mod legalize;
mod simplify;

crate::passes! {
    legalize: LEGALIZE_TO_TF;
    simplify: SIMPLIFY;
}
