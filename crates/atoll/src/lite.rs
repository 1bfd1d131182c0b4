//! Reads a `.tflite` file.

use crate::error::{Error, Result};
use crate::input::read::Input;
use crate::origin::Origin;
use crate::program::Program;
use atoll_dialect_lite::{Reading, import, is_tflite};

/// Whether `input` is a TFLite model, or is named as one and is nothing else that Atoll reads.
pub(crate) fn is_lite(input: &Input) -> bool {
    let is_damaged = || {
        input.source.name().ends_with(".tflite")
            && str::from_utf8(&input.bytes).is_err()
            && atoll_graphdef::detect(&input.bytes).is_none()
    };
    is_tflite(&input.bytes) || is_damaged()
}

/// The outer error is about the options, and the inner about the file.
pub(crate) fn read(input: &Input, origin: &Origin) -> Result<atoll_ir_core::Result<Program>> {
    let (options, name) = (&origin.options, input.source.name());
    options.check_as(name, None, "a TFLite model")?;
    if options.dump.is_some() {
        return Err(Error::usage(format!("--dump has no effect: {name} is a TFLite model")));
    }
    let reading = if options.literal { Reading::Literal } else { Reading::Whole };
    Ok(import(input.bytes.clone(), reading, &options.registry).and_then(|mut module| {
        origin.report_warnings(&mut module);
        Program::of_module(module, options)
    }))
}
