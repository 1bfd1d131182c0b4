//! On Linux, links the binary for a quick start. Loading three shared libraries, patching the
//! pointers in the tables of ops and paging in scattered code would take as long as compiling a
//! small model.

use std::env::var;
use std::io;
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

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    println!("cargo::rerun-if-env-changed=ATOLL_PLAIN_LINK");
    // Whoever chooses a linker or its flags gets what they chose.
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let is_chosen = ["link", "crt-static", "sanitizer"].iter().any(|flag| flags.contains(flag))
        || var("RUSTC_LINKER").is_ok()
        || var("ATOLL_PLAIN_LINK").is_ok();
    let is_native_linux = var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"))
        && var("HOST") == var("TARGET");
    if is_chosen || !is_native_linux {
        return Ok(());
    }
    let folder = PathBuf::from(var("OUT_DIR").map_err(io::Error::other)?);
    link_with("-no-pie");
    if STAND_INS.iter().flat_map(|(_, archives)| archives.split(' ')).all(is_installed) {
        link_statically(&folder)?;
    }
    if var("PROFILE").is_ok_and(|profile| profile == "release") {
        gather_hot_functions(&folder)?;
    }
    Ok(())
}

/// `-C target-feature=+crt-static` cannot be set for one binary: it would also apply to the
/// procedural macros, which then do not build. So scripts take the shared libraries' names.
fn link_statically(folder: &Path) -> io::Result<()> {
    for (library, archives) in STAND_INS {
        let inputs: String = archives.split(' ').map(|name| format!(" -l:{name}")).collect();
        std::fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({inputs} )\n"))?;
    }
    link_with(&format!("-L{}", folder.display()));
    link_with("-static");
    Ok(())
}

/// Puts the functions that `scripts/hot_functions.py` has listed side by side.
fn gather_hot_functions(folder: &Path) -> io::Result<()> {
    let rule = |name| format!("*(.text.{name}17h* .text.unlikely.{name}17h*)\n");
    let rules: String = std::fs::read_to_string("hot-functions.txt")?.lines().map(rule).collect();
    let script = folder.join("hot-functions.ld");
    std::fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT BEFORE .text;\n"),
    )?;
    link_with(&format!("-T{}", script.display()));
    Ok(())
}

fn link_with(flag: &str) {
    println!("cargo::rustc-link-arg-bins={flag}");
}

fn is_installed(archive: &str) -> bool {
    let found = Command::new("cc").arg(format!("-print-file-name={archive}")).output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
