//! What each version has. In `generated.rs`, two numbers in a row are the version that brought it.

use super::version::Version;
use atoll_ir_core::Key;
use atoll_ir_core::collections::HashMap;
use std::sync::LazyLock;

/// One form of an op.
pub(super) struct OpForm {
    /// Such as `vhlo.add_v1`.
    pub name: &'static str,
    /// Such as `add`.
    pub stem: &'static str,
    pub since: Version,
    /// In order of name. An op has every one.
    pub attributes: &'static [Key],
}

/// A type that is stored as one number.
pub(super) struct Scalar {
    pub code: u64,
    pub text: &'static str,
    pub since: Version,
}

macro_rules! formats {
    ($($major:literal $minor:literal => $format:literal;)*) => {
        const FORMATS: &[(Version, u64)] = &[$((Version::new($major, $minor), $format)),*];
    };
}

macro_rules! scalars {
    ($($code:literal $text:literal $major:literal $minor:literal;)*) => {
        pub(super) const SCALARS: &[Scalar] =
            &[$(Scalar { code: $code, text: $text, since: Version::new($major, $minor) }),*];
    };
}

macro_rules! ops {
    ($($stem:literal $form:literal $major:literal $minor:literal [$($key:ident)*];)*) => {
        /// The forms of one op are next to each other, oldest first.
        static OPS: &[OpForm] = &[$(OpForm {
            name: concat!("vhlo.", $stem, "_v", $form),
            stem: $stem,
            since: Version::new($major, $minor),
            attributes: &[$(stringify!($key)),*],
        }),*];
    };
}

include!("generated.rs");

/// The version of the bytecode in which artifacts of `version` are written.
pub(super) fn format_of(version: Version) -> u64 {
    FORMATS.iter().rfind(|(since, _)| *since <= version).map_or(0, |&(_, format)| format)
}

/// The forms of the op called `stem`, oldest first.
pub(super) fn forms_of(stem: &str) -> &'static [OpForm] {
    static BY_STEM: LazyLock<HashMap<&str, &[OpForm]>> = LazyLock::new(|| {
        OPS.chunk_by(|a, b| a.stem == b.stem).map(|forms| (forms[0].stem, forms)).collect()
    });
    BY_STEM.get(stem).copied().unwrap_or_default()
}

/// The form with this full name.
pub(super) fn form_named(name: &str) -> Option<&'static OpForm> {
    let (stem, _) = name.strip_prefix("vhlo.")?.rsplit_once("_v")?;
    forms_of(stem).iter().find(|form| form.name == name)
}
