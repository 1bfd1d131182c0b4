//! Every builtin type and attribute, wherever an alias may stand for it, and resources.

use crate::{read, registry, try_read};
use atoll_ir_core::{Attr, Dict, parse_attr};

#[track_caller]
fn reprinted(text: &str) -> String {
    let attr = parse_attr(text, &registry()).unwrap();
    assert_eq!(parse_attr(&attr.to_string(), &registry()).unwrap(), attr);
    attr.to_string()
}

#[test]
fn each_spelling_gives_the_usual_one() {
    for (text, usual) in [
        ("0.3 : f4E2M1FN", "5.000000e-01 : f4E2M1FN"),
        ("1.0e9 : f6E3M2FN", "2.800000e+01 : f6E3M2FN"),
        ("1.0e9 : f8E4M3", "0x78 : f8E4M3"),
        ("1.0e9 : f8E4M3B11FNUZ", "0x80 : f8E4M3B11FNUZ"),
        ("-0.0 : f8E5M2FNUZ", "0.000000e+00 : f8E5M2FNUZ"),
        ("3.0 : f8E8M0FNU", "4.000000e+00 : f8E8M0FNU"),
        ("0.3 : tf32", "3.000490e-01 : tf32"),
        ("0.3 : f80", "0.299999999999999988898 : f80"),
        ("0x3FFF8000000000000001 : f80", "0x3FFF8000000000000001 : f80"),
        ("0x10000000000000000 : i128", "18446744073709551616 : i128"),
        ("340282366920938463463374607431768211455 : i128", "-1 : i128"),
        ("18446744073709551615 : ui65", "18446744073709551615 : ui65"),
        ("dense<[1, 18446744073709551616]> : tensor<2xi128>", ""),
        ("array<i128:1,-0x2>", "array<i128: 1, -2>"),
        ("dense<[1, 0]> : tensor<2xui1>", "dense<[true, false]> : tensor<2xui1>"),
        ("dense<[7,7]> : vector< 2 x i8>", "dense<7> : vector<2xi8>"),
        ("vector<[4]x2xf16>", ""),
        ("memref<2xf32,affine_map<(i)->(i)>,0>", "memref<2xf32>"),
        ("memref<?xf32,strided<[2],offset:0>,1>", "memref<?xf32, strided<[2]>, 1>"),
        (
            "affine_map<(i,j)[n]->(-(i+j)*n mod 2)>",
            "affine_map<(d0, d1)[s0] -> (-(d0 + d1) * s0 mod 2)>",
        ),
        ("affine_set<(i):(i>=1,i<=9,i==2)>", "affine_set<(d0) : (d0 >= 1, d0 <= 9, d0 == 2)>"),
        ("[distinct[1]<2>, distinct[0]<unit>]", "[distinct[1]<2 : i64>, distinct[0]<>]"),
        ("sparse<[[0, 1]], [5]> : tensor<2x2xi32>", ""),
        ("[!t<a<b>>, #t<a>, !t<a b>]", "[!t.a<b>, #t.a, !t<a b>]"),
    ] {
        assert_eq!(reprinted(text), if usual.is_empty() { text } else { usual });
    }
}

#[test]
fn what_mlir_refuses_is_refused() {
    let too_long = format!("{} : i1000000", "9".repeat(10_001));
    for (text, fault) in [
        ("340282366920938463463374607431768211456 : i128", "out of range"),
        ("170141183460469231731687303715884105728 : si128", "out of range"),
        ("dense<[1, -1]> : tensor<2xui128>", "out of range"),
        (&too_long, "more digits than the limit"),
        ("0x10 : f4E2M1FN", "as its bits in hex"),
        ("vector<0xf32>", "must be positive"),
        ("tensor<2xmemref<2xf32>>", "cannot have elements"),
        ("affine_map<(i, j) -> (i * j)>", "not affine"),
        ("affine_map<(i) -> (j)>", "a dimension or a symbol"),
        ("[distinct[0]<1>, distinct[0]<2>]", "already holds"),
        ("sparse<[[2, 0]], [5]> : tensor<2x2xi32>", "lies outside"),
        ("dense_resource<a> : i32", "needs a shaped type"),
    ] {
        let error = parse_attr(text, &registry()).unwrap_err();
        assert!(error.message().contains(fault), "{text}: {error}");
    }
}

#[test]
fn aliases_stand_anywhere() {
    let aliased = r#"!e = f32
        !f = (!e) -> ()
        #layout = strided<[2]>
        #p = {p = vector<2x!e>}
        #g = @g
        func.func @g(%x: !e) {
          call #g(%x) : !f
          "t.a"(%x) <#p> {m = memref<2x!e, #layout>} : !f
          return loc(#late)
        } #first = loc("a") #late = loc(fused[#first, "b#c = "])"#;
    let plain = r#"func.func @g(%x: f32) {
          call @g(%x) : (f32) -> ()
          "t.a"(%x) <{p = vector<2xf32>}> {m = memref<2xf32, strided<[2]>>} : (f32) -> ()
          return
        }"#;
    assert_eq!(read(aliased).to_string(), read(plain).to_string());
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let text =
        "// A comment.\nfunc.func @f() { // Another.\n  return loc(#a)\n}\n#a = loc(\"a\")\n";
    assert_eq!(read(&text.replace('\n', "\r")).to_string(), read(text).to_string());
}

fn with_resource(data: &str) -> String {
    format!(
        r#"module attributes {{t.a = dense_resource<w> : tensor<2xi8>}} {{
}}

{{-#
  dialect_resources: {{
    builtin: {{
      w: "0x{data}"
    }}
  }}
#-}}
"#
    )
}

#[test]
fn resources_go_where_their_attributes_go() {
    let text = with_resource("010000000708");
    let mut module = read(&text);
    assert_eq!(module.to_string(), text);
    let Some(Attr::Resource(resource)) = module.attrs().get("t.a") else { panic!("no resource") };
    assert_eq!(resource.to_dense().unwrap().to_ints(), Some(vec![7, 8]));

    let other: Dict = read(&with_resource("010000000102")).attrs().clone();
    module.set_attr("t.b", other.get("t.a").unwrap());
    let both = module.to_string();
    assert!(both.contains(r#"w: "0x010000000708""#) && both.contains(r#"w_1: "0x010000000102""#));

    module.remove_attr("t.a");
    module.remove_attr("t.b");
    assert_eq!(module.to_string(), "module {\n}\n");
    assert!(try_read(&with_resource("03000000")).unwrap_err().message().contains("malformed"));
}

#[test]
fn layouts_and_alias_names_are_checked() {
    let fault = |text: &str| crate::try_read(text).unwrap_err().message().to_owned();
    for layout in
        ["strided<[1, 1]>", "strided<[]>", "affine_map<(a, b) -> (a)>", "affine_map<()[s] -> (s)>"]
    {
        let text = format!("func.func private @f(memref<2xf32, {layout}>)");
        assert_eq!(fault(&text), "this layout is not for a rank of 1");
    }
    for text in ["#a.b = 1", "!a.b = i1"] {
        assert_eq!(fault(text), "a name with a dot belongs to a dialect, so no alias can have it");
    }
}
