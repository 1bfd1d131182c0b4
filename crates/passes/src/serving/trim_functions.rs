//! Keeps only the listed functions, and makes the first of them `main` unless one already is.
//!
//! ```text
//! func @encode(), func @decode()   =>   func @main()    // with trim-funcs-allowlist=decode
//! ```

use crate::prelude::*;

/// `--tfl-trim-funcs-tf`.
pub static TRIM_FUNCTIONS: Pass =
    Pass::per_module("tfl-trim-funcs-tf", "Removes every function but those listed.", run)
        .with_options(&[ALLOWLIST]);

const ALLOWLIST: PassOption = PassOption::text(
    "trim-funcs-allowlist",
    "",
    "The functions to keep, with commas between. The first becomes `main` if that is not listed.",
);

const MAIN: &str = "main";

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let names: Vec<&str> = cx.list(&ALLOWLIST).collect();
    let Some(&first) = names.first() else { return Ok(()) };
    let kept: IndexSet<Func> = names.iter().filter_map(|name| module.lookup(name)).collect();
    for ir in kept.iter().map(|&func| &module[func]) {
        if let Some(&lost) = module.referenced_funcs(ir).iter().find(|&func| !kept.contains(func)) {
            let name = module[lost].func_name();
            let error = ir.error(ir.root(), format_args!("uses `@{name}`, which is not kept"));
            return Err(error.help(format!("add `{name}` to `{}`", ALLOWLIST.name())));
        }
    }
    for func in module.funcs().into_iter().filter(|func| !kept.contains(func)) {
        module.remove(func);
    }
    if let Some(func) = module.lookup(first)
        && !names.contains(&MAIN)
    {
        let new = Attr::symbol(module.rename(func, MAIN));
        module.map_symbols(&mut |symbol| (symbol.root() == first).then(|| new.clone()));
    }
    Ok(())
}
