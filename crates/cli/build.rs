//! On Linux, links the binary statically and at a fixed address. Loading three shared libraries and
//! patching the pointers in the tables of ops would take as long as compiling a small model.
//!
//! `-C target-feature=+crt-static` does the same, but it cannot be set for one binary: it would also
//! apply to the procedural macros, which then do not build.

use std::env::var;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The libraries that rustc asks for, and the archives that stand in for each.
const STAND_INS: [(&str, &str); 7] = [
    ("c", "libc.a libgcc_eh.a libgcc.a"),
    ("m", "libm.a"),
    ("gcc_s", "libgcc_eh.a"),
    ("dl", "libdl.a"),
    ("pthread", "libpthread.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=ATOLL_LINK_DYNAMICALLY");
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if is_static || !var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let mut archives = STAND_INS.iter().flat_map(|(_, archives)| archives.split(' '));
    let is_native = var("HOST") == var("TARGET") && var("RUSTC_LINKER").is_err();
    if var("ATOLL_LINK_DYNAMICALLY").is_ok() || !is_native || !archives.all(is_installed) {
        return Ok(());
    }
    // The linker finds these scripts before the shared libraries of the same names.
    let folder = PathBuf::from(var("OUT_DIR").map_err(std::io::Error::other)?);
    for (library, archives) in STAND_INS {
        let inputs: String = archives.split(' ').map(|name| format!(" -l:{name}")).collect();
        std::fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({inputs} )\n"))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static");
    Ok(())
}

fn is_installed(archive: &str) -> bool {
    let found = Command::new("cc").arg(format!("-print-file-name={archive}")).output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
