//! The text of `--pass-pipeline`, and of a pass's flag with its options.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let catalog = atoll_passes::Catalog::new();
    let (name, options) = text.split_once('=').unwrap_or((text, ""));
    for error in
        [catalog.parse(text), catalog.lookup(name, options)].into_iter().filter_map(Result::err)
    {
        assert!(!error.to_string().is_empty());
    }
});
