//! The printer writes what the parser reads.

use crate::{read, registry};
use atoll_ir_core::{Attr, Dense, PrintOptions, Type, parse_attr};

const MODULE: &str = r#"module @m attributes {t.a = 1 : i32} {
  func.func private @"declared f"(i1 {t.b})
  func.func @f(%arg0: i1, %arg1: f32) -> (f32 {t.c = "\00"}) {
    %cst = arith.constant 1.000000e-01 : f32
    %0:2 = "t.pair"(%arg1) <{p = 1 : i64}> ({
    ^bb0(%arg2: i1):
      "t.end"(%arg2, %cst) : (i1, f32) -> ()
    }) {q} : (f32) -> (f32, f32)
    cf.cond_br %arg0, ^bb1(%0#0 : f32), ^bb1(%0#1 : f32)
  ^bb1(%1: f32):  // 2 preds: ^bb0, ^bb0
    call @"declared f"(%arg0) : (i1) -> ()
    return %1 : f32
  }
}
"#;

#[test]
fn a_module_survives_every_way_of_printing() {
    for bits in 0..8 {
        let mut options = PrintOptions::default();
        (options.generic, options.debug_info, options.local_scope) =
            (bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
        let text = String::from_utf8(read(MODULE).to_text(&options)).unwrap();
        assert_eq!(read(&text).to_string(), MODULE, "{text}");
        assert_eq!(read(&text).to_text(&options), text.as_bytes());
    }
}

#[test]
fn attributes_print_as_they_are_written() {
    for text in [
        "[1, 2 : i32, 1.000000e+00, 0x7FC00000 : f32, unit, true]",
        "{\"a b\" = @x::@\"y z\", c}",
        "0.123456791 : f32",
        "-0.000000e+00 : bf16",
        "18446744073709551615 : ui64",
        "array<i64>",
        "array<i1: true, false>",
        "dense<[[1, 2], [3, 4]]> : tensor<2x2xi4>",
        "dense<(1.000000e+00,2.000000e+00)> : tensor<9xcomplex<f32>>",
        "dense<[\"a\", \"\"]> : tensor<2x!t.string>",
        "dense<> : tensor<0x3xf32>",
        "dense<[1, 2]> : vector<2xi32>",
        "dense_resource<__elided__> : tensor<9xf32>",
        "loc(fused<\"m\">[callsite(\"a\"(\"f\":1:2) at \"g\":3:4 to :9), \"b\"])",
        "() -> (() -> i1)",
    ] {
        assert_eq!(parse_attr(text, &registry()).unwrap().to_string(), text);
    }
}

#[test]
fn half_precision_floats_are_read_back_bit_for_bit() {
    for (ty, bits) in [Type::F16, Type::BF16]
        .into_iter()
        .flat_map(|ty| (0..1 << 16).step_by(7).map(move |bits| (ty, bits)))
    {
        let attr = Attr::Float(bits, ty);
        assert_eq!(parse_attr(&attr.to_string(), &registry()).unwrap(), attr);
    }
}

#[test]
fn a_long_tensor_is_written_in_hex_or_elided() {
    let long = Attr::from(Dense::vector(Type::I8, &Vec::from_iter(0..101)));
    assert!(long.to_string().starts_with("dense<\"0x000102"));
    assert_eq!(parse_attr(&long.to_string(), &registry()).unwrap(), long);

    let mut options = PrintOptions::default();
    options.elide_elements_above = Some(100);
    let text = read(&format!("module attributes {{t.a = {long}}} {{}}")).to_text(&options);
    assert!(
        String::from_utf8(text).unwrap().contains("dense_resource<__elided__> : tensor<101xi8>")
    );
}

#[test]
fn a_long_string_is_clipped_on_request() {
    let mut options = PrintOptions::default();
    options.clip_strings_above = Some(3);
    let text = read(r#"module attributes {t.a = "abc", t.b = "abcd"} {}"#).to_text(&options);
    assert!(String::from_utf8(text).unwrap().contains(r#"{t.a = "abc", t.b = "abc..."}"#));
}

#[test]
fn an_error_of_the_sink_is_returned() {
    let error = read(MODULE).write_to(&mut &mut [0; 8][..], &PrintOptions::default()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn long_attributes_reach_the_sink_in_pieces() {
    struct Pieces(Vec<Vec<u8>>);
    impl std::io::Write for Pieces {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.push(bytes.to_vec());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let string = format!(r"{}\22\\\FF", "plain".repeat(30_000)).repeat(8);
    let data = "0123456789ABCDEF".repeat(80_000);
    let op = format!(
        "  \"t.a\"() {{d = dense<\"0x{data}\"> : tensor<160000xi32>, s = \"{string}\"}} : () -> ()\n"
    );
    let text = format!("module {{\n{op}{op}}}\n");
    let (mut module, mut pieces) = (read(&text), Pieces(Vec::new()));
    // Shared attributes are otherwise printed once and copied.
    let ops = Vec::from_iter(module.top().ops(module.block()));
    let attrs = module.top().attrs(ops[0]).clone();
    module.top_mut().set_attrs(ops[1], attrs);
    module.write_to(&mut pieces, &Default::default()).unwrap();
    assert!(pieces.0.concat() == text.as_bytes());
    assert!(pieces.0.iter().all(|piece| piece.len() < 256 << 10));
}

#[test]
fn maps_sets_and_distinct_attributes_get_aliases() {
    let module = read(
        r#""t.a"() {a = distinct[1]<distinct[0]<"x">>, b = [affine_map<(i) -> (i)>, distinct[2]<>]} : () -> ()
        func.func private @f(i1 {t.c = affine_map<(j) -> (j)>, t.d = affine_set<(i) : (i >= 0)>})"#,
    );
    let text = r#"#distinct = distinct[0]<"x">
#distinct1 = distinct[1]<#distinct>
#map = affine_map<(d0) -> (d0)>
#set = affine_set<(d0) : (d0 >= 0)>
module {
  "t.a"() {a = #distinct1, b = [#map, distinct[2]<>]} : () -> ()
  func.func private @f(i1 {t.c = #map, t.d = #set})
}
"#;
    assert_eq!(module.to_string(), text);
    assert_eq!(read(text).to_string(), text);
}

#[test]
fn a_large_function_is_the_same_on_any_number_of_threads() {
    let args = Vec::from_iter((0..5000).map(|i| format!("%a{i}: i32 {{t.n = {}}}", i % 7)));
    let ops = |range: std::ops::Range<usize>| {
        String::from_iter(range.map(|i| {
            let attr = match i {
                // Workers hand back a run that names a resource, and one that is too long to hold.
                700 | 5200 => format!("dense_resource<r{i}> : tensor<1xi8>"),
                3000 => format!("\"{}\"", "x".repeat(5 << 20)),
                _ => (i % 5).to_string(),
            };
            format!("%v{i} = \"t.op\"(%a{}) {{a = {attr}}} : (i32) -> i32\n", i % 5000)
        }))
    };
    let module = read(&format!(
        r#"func.func @f({}) {{ {} "t.loop"() ({{ {} }}) : () -> () {} return }}
        {{-# dialect_resources: {{ builtin: {{ r700: "0x0100000001", r5200: "0x0100000002" }} }} #-}}"#,
        args.join(", "),
        ops(0..4000),
        ops(4000..9000),
        ops(9000..9100),
    ));
    for debug_info in [false, true] {
        let mut options = PrintOptions::default();
        options.debug_info = debug_info;
        let print = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut written = Vec::new();
            pool.install(|| module.write_to(&mut written, &options)).unwrap();
            [written, pool.install(|| module.to_text(&options))]
        };
        let [expected, _] = print(1);
        assert!(expected.ends_with(b"r5200: \"0x0100000002\"\n    }\n  }\n#-}\n"));
        assert!(print(3).iter().all(|text| *text == expected));
    }
}
