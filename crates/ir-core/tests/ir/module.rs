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

#[test]
fn two_threads_find_the_same_first_fault_as_one() {
    const COUNT: usize = 12_000;
    let verdicts = |faults: &[(usize, &str)]| {
        let line = |index| match faults.iter().find(|(at, _)| *at == index) {
            Some((_, fault)) => format!("{fault}\n"),
            None => format!("%v{index} = \"t.a\"(%x) : (i32) -> i32\n"),
        };
        let ops: String = (0..COUNT).map(line).collect();
        let text = format!("func.func @f(%x: i32) {{\n{ops}return\n}}");
        let module =
            atoll_ir_core::parse_module(text.as_bytes(), "in", &crate::registry()).unwrap();
        [module.verify(), module.verify_in_parallel()]
            .map(|verdict| verdict.err().map(|error| error.loc().position().unwrap().1 - 2))
    };
    let early_use = format!("\"t.a\"(%v{}) : (i32) -> ()", COUNT - 1);
    let end = "\"func.return\"() : () -> ()";
    assert_eq!(verdicts(&[]), [None; 2]);
    assert_eq!(verdicts(&[(9000, &early_use)]), [Some(9000); 2]);
    assert_eq!(verdicts(&[(10, &early_use), (9000, &early_use)]), [Some(10); 2]);
    assert_eq!(verdicts(&[(10, &early_use), (9000, end)]), [Some(9000); 2]);
    assert_eq!(verdicts(&[(10, end), (9000, end)]), [Some(10); 2]);
}
