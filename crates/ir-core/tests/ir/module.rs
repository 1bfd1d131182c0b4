//! The functions of a module, and the symbols that name them.

use crate::read;
use atoll_ir_core::prelude::*;

const CALLS: &str = "func.func @f() { call @g() : () -> () return }
    func.func private @g()
    module @inner { func.func private @h() }";

#[test]
fn a_function_that_is_added_gets_a_name_of_its_own() {
    let mut module = read(CALLS);
    let g = module.lookup("g").unwrap();
    let copy = module.add(module[g].clone());
    let name = module[copy].func_name().clone();
    assert_ne!(&name, "g");
    assert_eq!((module.lookup(&name), module.lookup("g")), (Some(copy), Some(g)));
    module.verify().unwrap();
}

#[test]
fn removing_a_callee_is_caught_by_the_verifier() {
    let mut module = read(CALLS);
    let (f, g) = (module.lookup("f").unwrap(), module.lookup("g").unwrap());
    assert_eq!(Vec::from_iter(module.referenced_funcs(&module[f])), [g]);
    module.remove(g);
    assert!(module.verify().unwrap_err().message().contains("`@g`"));
}

#[test]
fn nested_symbols_resolve_only_through_their_module() {
    let module = read(CALLS);
    let nested = atoll_ir_core::SymbolRef::new("inner".into(), ["h".into()]);
    assert_eq!(module.resolve(&nested).unwrap().func_name(), "h");
    assert_eq!(module.lookup("h"), None);
}

#[test]
fn arguments_keep_their_attributes_when_others_go() {
    let mut module = read("func.func @f(%a: i1 {t.a}, %b: i8 {t.b}) { return }");
    let f = module.lookup("f").unwrap();
    module[f].retain_func_args(|index| index == 1);
    assert_eq!(module[f].func_inputs(), [Type::I8]);
    assert_eq!(module[f].all_arg_attrs(), [dict! { "t.b" => Attr::Unit }]);
    module.verify().unwrap();
}
