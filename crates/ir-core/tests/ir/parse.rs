//! What the parser accepts, and where it points when it does not.

use crate::{read, registry, try_read};
use atoll_ir_core::{Attr, DYNAMIC, Registry, Type, parse_attr, parse_module_at, parse_type};

fn attr(text: &str) -> Attr {
    parse_attr(text, &registry()).unwrap()
}

#[test]
fn types_have_the_structure_that_is_written() {
    let ty = |text| parse_type(text, &registry()).unwrap();
    assert_eq!(ty("tensor<2 x ? x f32>"), Type::tensor(&[2, DYNAMIC], Type::F32));
    assert_eq!(ty("tensor<0xf32>"), Type::tensor(&[0], Type::F32));
    assert_eq!(ty("tensor<*xcomplex<f64>>"), Type::unranked(Type::COMPLEX128));
    assert_eq!(ty("(i1) -> (ui8)"), Type::function(&[Type::I1], &[Type::U8]));
    assert_eq!(ty("!t.any<[a -> \">\"]>").text(), "!t.any<[a -> \">\"]>");
}

#[test]
fn numbers_keep_their_values_at_the_ends_of_their_ranges() {
    assert_eq!(attr("-9223372036854775808").as_int(), Some(i64::MIN));
    assert_eq!(attr("255 : i8").as_int(), Some(-1));
    assert_eq!(attr("255 : ui8").as_int(), Some(255));
    assert_eq!(attr("1 : i1"), Attr::Bool(true));
    assert_eq!(attr("0xFF800000 : f32").as_float(), Some(f64::NEG_INFINITY));
    assert_eq!(attr("-1.5e+3 : f16").as_float(), Some(-1500.0));
}

#[test]
fn every_way_to_write_a_tensor_gives_the_same_one() {
    let splat = attr("dense<258> : tensor<2xi16>");
    for text in ["[258, 0x102]", "\"0x0201\"", "\"0x02010201\""] {
        assert_eq!(attr(&format!("dense<{text}> : tensor<2xi16>")), splat, "{text}");
    }
    assert_eq!(attr("dense<\"0x05\"> : tensor<3xi1>").to_ints(), Some(vec![1, 0, 1]));
}

#[test]
fn strings_are_bytes() {
    assert_eq!(&**attr(r#""a\"\\\n\t\00\FFé""#).as_bytes().unwrap(), b"a\"\\\n\t\0\xFF\xC3\xA9");
}

#[test]
fn aliases_stand_for_their_targets_even_from_the_end_of_the_file() {
    let module =
        read("!t = i32\n#a = [1]\n%0 = \"t.a\"() {a = #a} : () -> !t loc(#l)\n#l = loc(\"x\")");
    let (ir, op) = (module.top(), module.top().first_op(module.block()).unwrap());
    assert_eq!(ir.attr(op, "a"), Some(&Attr::array([1i64])));
    assert_eq!(ir.ty(ir.result(op, 0)), Type::I32);
    assert_eq!(ir.loc(op).node_name().unwrap(), "x");
}

#[test]
fn ops_that_are_written_alike_keep_their_own_operands_and_places() {
    let module = read(
        "%a:2 = \"t.a\"() : () -> (i1, i1)\n\"t.b\"(%a#0) {x} : (i1) -> ()\n\"t.b\"(%a#1) {x} : (i1) -> ()\n",
    );
    let ir = module.top();
    let ops = Vec::from_iter(ir.ops(module.block()));
    assert_eq!([ir.operand(ops[1], 0), ir.operand(ops[2], 0)], ir.results(ops[0]));
    assert_eq!(ir.loc(ops[2]).position(), Some(("in", 3, 1)));
}

#[test]
fn lines_count_from_the_first_that_is_given() {
    let error = parse_module_at(b"\n  ?", "part", 40, &Registry::new()).unwrap_err();
    assert_eq!(error.loc().position(), Some(("part", 41, 3)));
}

#[test]
fn errors_say_what_is_wrong_and_where() {
    let attrs = [
        "256 : i8",
        "1 : f32",
        "\"open",
        "\"\\q\"",
        "{a, a}",
        "#none",
        "dense<[1, 2]> : tensor<3xi8>",
        "dense<[[1], 2]> : tensor<2x1xi8>",
        "dense<1> : tensor<?xi8>",
        "dense<\"0x010203\"> : tensor<2xi8>",
        "tensor<tensor<i1>>",
        "99999999999999999999",
        "“a”",
        "opaque<\"t\", \"0x00\"> : tensor<i8>",
    ];
    let ops = [
        "\"t.a\"(%x) : (i1) -> ()",
        "%x, %y = \"t.a\"() : () -> i1",
        "%x, %x = \"t.a\"() : () -> (i1, i1)",
        "%x = \"t.a\"() : () -> i1 \"t.b\"(%x) : (i8) -> ()",
        "%x = \"t.a\"() : () -> i1 \"t.b\"(%x#1) : (i1) -> ()",
        "func.func @f() { cf.br ^no }",
        "func.func @f() -> i1 { return }",
        "func.func @f() { call @g() : () -> () return }",
        "func.func private @f() func.func private @f()",
        "func.func @f()",
        "t.a",
        "module {",
    ];
    let attrs = attrs.map(|text| (text, parse_attr(text, &registry()).unwrap_err()));
    let ops = ops.map(|text| (text, try_read(text).unwrap_err()));
    let lines = attrs.iter().chain(&ops).map(|(text, error)| format!("{text}\n    {error}\n"));
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn a_declaration_may_name_its_arguments_but_nothing_can_use_them() {
    let declaration = "func.func private @f(%x: i32)";
    assert!(read(declaration).to_string().contains("@f(i32)"));
    assert!(try_read(&format!("\"t.a\"(%x) : (i32) -> ()\n{declaration}")).is_err());
}

#[test]
fn a_fault_in_a_later_alias_is_reported_where_it_is() {
    let error = try_read("module {} loc(#a)\n#a = loc(callsite(\"f\"))").unwrap_err();
    assert_eq!(error.loc().position(), Some(("in", 2, 22)));
}
