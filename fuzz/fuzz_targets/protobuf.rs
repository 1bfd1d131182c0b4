//! The readers of binary GraphDefs, MetaGraphs and SavedModels.

#![no_main]

use atoll_graphdef::{Encoding, detect};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if matches!(detect(bytes), None | Some((_, Encoding::Binary))) {
        atoll_generator::checks::check_import(bytes).unwrap();
    }
});
