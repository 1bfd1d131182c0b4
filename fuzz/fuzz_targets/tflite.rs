//! The reader of `.tflite` files. What it accepts must verify or be refused, and then be written.

#![no_main]

use atoll_dialect_lite::{Reading, export, import, registry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for reading in [Reading::Whole, Reading::Literal] {
        let Ok(module) = import(bytes.to_vec().into(), reading, &registry()) else { continue };
        if module.verify().is_ok() {
            let text = module.to_text(&Default::default());
            atoll_ir_core::parse_module(&text, "printed", &registry()).expect("its text is read");
            drop(export(&module));
        }
    }
});
