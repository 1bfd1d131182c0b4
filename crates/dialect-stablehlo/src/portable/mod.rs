//! Portable artifacts: StableHLO as bytecode that other versions of StableHLO can read.
//!
//! An artifact holds VHLO, in which each op has a name for each form that it has had, such as
//! `vhlo.gather_v2`, and spells out every attribute. No module here is ever in VHLO: ops are
//! converted as they are read and written.
//!
//! ```
//! use atoll_dialect_stablehlo::portable::{self, Version};
//!
//! let text = "func.func @main(%x: tensor<f32>) -> tensor<f32> {
//!   %y = stablehlo.tan %x : tensor<f32>
//!   return %y : tensor<f32>
//! }";
//! let registry = atoll_dialect_stablehlo::registry();
//! let module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &registry)?;
//! let artifact = portable::write(&module, Version::CURRENT)?;
//! let again = portable::read(&artifact.into(), "f.mlirbc", &registry)?;
//! assert_eq!(again.to_string(), module.to_string());
//! assert!(portable::write(&module, Version::OLDEST).is_err(), "`tan` came later");
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod casts;
mod defaults;
mod downgrade;
mod entries;
mod table;
mod upgrade;
mod version;

pub use version::Version;

use atoll_ir_core::bytecode::{self, Format};
use atoll_ir_core::{Module, Registry, Result};

/// What the producer of an artifact starts with. Its version follows.
const PRODUCER: &str = "StableHLO_v";

/// The version of the artifact `bytes`, if they are one.
pub fn version_of(bytes: &[u8]) -> Option<Version> {
    Version::parse(bytecode::producer(bytes)?.strip_prefix(PRODUCER)?)
}

/// Reads the artifact in the file called `name` as StableHLO. The result is not verified.
pub fn read(bytes: &bytes::Bytes, name: &str, registry: &Registry) -> Result<Module> {
    let read = bytecode::read_versioned(bytes, name, registry, &upgrade::Vhlo);
    let mut module = read.map_err(|error| match version_of(bytes) {
        Some(version) if version > Version::CURRENT => error.help(format!(
            "it is StableHLO {version}, and the newest known is {}",
            Version::CURRENT
        )),
        _ => error,
    })?;
    for ir in module.bodies_mut() {
        casts::remove(ir);
    }
    Ok(module)
}

/// The artifact of a verified `module` for readers of `version` and later. Fails at an op that needs
/// a later one. Ops of other dialects are written as they are, from 1.11 on.
pub fn write(module: &Module, version: Version) -> Result<Vec<u8>> {
    if !(Version::OLDEST..=Version::CURRENT).contains(&version) {
        let (oldest, newest) = (Version::OLDEST, Version::CURRENT);
        let message = format!("StableHLO {version} cannot be written; {oldest} to {newest} can");
        return Err(module.error(message));
    }
    let (producer, downgrade) = (format!("{PRODUCER}{version}"), downgrade::To(version));
    let mut format = Format::default();
    format.version = table::format_of(version);
    format.producer = &producer;
    format.downgrade = Some(&downgrade);
    bytecode::to_bytes(&casts::with_casts(module), &format)
}
