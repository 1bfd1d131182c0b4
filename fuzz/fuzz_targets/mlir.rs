//! The MLIR parser and the verifiers. What they accept must print as text that reads back the same.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    atoll_generator::checks::check_templates(text).unwrap();
    if let Ok(module) = atoll_generator::checks::load(text) {
        module.self_check().unwrap();
        atoll_generator::checks::check_text(&module).unwrap();
        atoll_generator::checks::try_export(&module);
    }
});
