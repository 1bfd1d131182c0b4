//! The reader of MLIR bytecode and of portable artifacts. What it accepts must be written and read
//! back the same.

#![no_main]

use atoll_dialect_stablehlo::portable::{self, Version};
use atoll_ir_core::bytecode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let registry = atoll_passes::registry().allow_unregistered(true);
    let read = if portable::version_of(bytes).is_some() { portable::read } else { bytecode::read };
    let Ok(module) = read(&bytes.to_vec().into(), "input", &registry) else { return };
    module.self_check().unwrap();
    if module.verify().is_ok() {
        let written = bytecode::to_bytes(&module, &Default::default()).unwrap();
        let again = bytecode::read(&written.into(), "output", &registry).unwrap();
        assert!(again.to_string() == module.to_string());
        drop(portable::write(&module, Version::CURRENT));
    }
});
