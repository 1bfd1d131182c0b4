//! The readers of GraphDefs, MetaGraphs and SavedModels in the text format.

#![no_main]

use atoll_graphdef::{Encoding, detect};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if matches!(detect(bytes), None | Some((_, Encoding::Text))) {
        atoll_generator::checks::check_import(bytes).unwrap();
    }
});
