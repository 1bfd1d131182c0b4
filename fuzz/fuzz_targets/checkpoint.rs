//! The reader of checkpoints. An input is the index, and also a block of one, plain and compressed.

#![no_main]

#[path = "../../crates/graphdef/tests/files/framing.rs"]
mod framing;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/serving/variables/variables");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for index in [bytes.to_vec(), framing::index_of(bytes, false), framing::index_of(bytes, true)] {
        framing::count_readable(DATA.as_ref(), index);
    }
});
