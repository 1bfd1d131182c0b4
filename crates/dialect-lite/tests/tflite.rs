//! Writes the modules in `inputs/` as `.tflite` files, and reads those back, whole and damaged.

use atoll_dialect_lite::{Reading, export, import, registry};
use atoll_ir_core::{Module, Result, parse_module};
use bytes::Bytes;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

const INPUTS: [(&str, &str); 4] = [
    ("constants", include_str!("inputs/constants.mlir")),
    ("control_flow", include_str!("inputs/control_flow.mlir")),
    ("options", include_str!("inputs/options.mlir")),
    ("stablehlo", include_str!("inputs/stablehlo.mlir")),
];

fn write(text: &str) -> Result<Bytes> {
    let module = parse_module(text.as_bytes(), "in.mlir", &registry())?;
    module.verify()?;
    let mut file = Vec::new();
    export(&module)?.write_to(&mut file).unwrap();
    Ok(file.into())
}

fn read(file: Bytes, reading: Reading) -> Result<Module> {
    let module = import(file, reading, &registry())?;
    module.verify().map(|()| module)
}

#[test]
fn a_module_is_read_back_and_then_stays_the_same() {
    for (name, text) in INPUTS {
        let once = read(write(text).unwrap(), Reading::Whole).unwrap().to_string();
        insta::assert_snapshot!(name, once);
        assert_eq!(read(write(&once).unwrap(), Reading::Whole).unwrap().to_string(), once);
    }
}

#[test]
fn a_literal_reading_narrows_weights_and_folds() {
    let text = r#"!w = tensor<1x1x!quant.uniform<i8:f32, 0.5>>
    func.func @main(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {
      %w = "tfl.pseudo_qconst"() {qtype = !w, value = dense<3> : tensor<1x1xi8>} : () -> !w
      %one = arith.constant dense<1.0> : tensor<1x1xf32>
      %same = tfl.mul %one, %x {fused_activation_function = "NONE", tfl.version = 7 : i32} : tensor<1x1xf32>
      %more = tfl.add %one, %same {fused_activation_function = "NONE", tfl.version = 3 : i32} : tensor<1x1xf32>
      %y = "tfl.fully_connected"(%more, %w, %one) {fused_activation_function = "NONE", keep_num_dims = false,
        weights_format = "DEFAULT"} : (tensor<1x1xf32>, !w, tensor<1x1xf32>) -> tensor<1x1xf32>
      return %y : tensor<1x1xf32>
    }"#;
    insta::assert_snapshot!(read(write(text).unwrap(), Reading::Literal).unwrap());
}

/// A fully connected layer in 16 bits, with a bias of `bits` bits.
fn layer(bits: u32, bias: i64, attrs: &str) -> String {
    format!(
        r#"!x = tensor<1x1x!quant.uniform<i16:f32, 0.5>>
        !w = tensor<1x1x!quant.uniform<i8:f32, 0.5>>
        !b = tensor<1x!quant.uniform<i{bits}:f32, 0.25>>
        func.func @main(%x: !x, %w: !w) -> !x {{
          %b = "tfl.pseudo_qconst"() {{qtype = !b, value = dense<{bias}> : tensor<1xi{bits}>}} : () -> !b
          %y = "tfl.fully_connected"(%x, %w, %b) {{fused_activation_function = "NONE", keep_num_dims = false,
            weights_format = "DEFAULT"{attrs}}} : (!x, !w, !b) -> !x
          return %y : !x
        }}"#
    )
}

#[test]
fn a_bias_that_a_literal_reading_shrinks_is_written_wide_again() {
    for (bias, bits) in [(-127, 8), (127, 16), (32767, 32), (i32::MAX.into(), 64)] {
        let literal = read(write(&layer(64, bias, "")).unwrap(), Reading::Literal).unwrap();
        assert!(literal.to_string().contains(&format!("dense<{bias}> : tensor<1xi{bits}>")));
        let again = read(write(&literal.to_string()).unwrap(), Reading::Whole).unwrap();
        assert!(again.to_string().contains(&format!("dense<{bias}> : tensor<1xi64>")));
    }
}

#[test]
fn a_bias_that_is_narrow_in_a_file_stays_so() {
    let once = read(write(&layer(32, 5, ", tfl.narrow_bias")).unwrap(), Reading::Whole).unwrap();
    let twice = read(write(&once.to_string()).unwrap(), Reading::Whole).unwrap();
    assert!(twice.to_string().contains("dense<5> : tensor<1xi32>"));
}

#[test]
fn a_scale_of_zero_is_written_again() {
    let text = "!t = tensor<!quant.uniform<i8:f32, 1234.5>> func.func @main(%x: !t) -> !t { return %x : !t }";
    let mut file = write(text).unwrap().to_vec();
    let at = file.windows(4).position(|bytes| bytes == 1234.5f32.to_le_bytes()).unwrap();
    file[at..at + 4].fill(0);
    let module = read(file.clone().into(), Reading::Whole).unwrap();
    assert_eq!(write(&module.to_string()).unwrap(), file);
}

#[test]
fn weights_stay_in_the_file_and_equal_ones_are_written_once() {
    let constant = "arith.constant dense<[1.5, 2.5, 3.5, 4.5]> : !t";
    let text = format!(
        "!t = tensor<4xf32> func.func @main() -> (!t, !t) {{ %a = {constant} %b = {constant} return %a, %b : !t, !t }}"
    );
    let file = write(&text).unwrap();
    let module = read(file.clone(), Reading::Whole).unwrap();
    let ir = &module[module.lookup("main").unwrap()];
    let returned = ir.operands(ir.terminator(ir.root())).iter();
    let starts = Vec::from_iter(
        returned.map(|&it| ir.constant(it).unwrap().as_dense().unwrap().bytes().unwrap().as_ptr()),
    );
    assert_eq!(starts[0], starts[1]);
    assert!(file.as_ptr_range().contains(&starts[0]));
    assert_eq!((starts[0].addr() - file.as_ptr().addr()) % 16, 0);
}

#[test]
fn what_a_file_cannot_hold_is_an_error() {
    let error = |ty: &str, op: &str| {
        let text =
            format!("!t = {ty}\nfunc.func @main(%x: !t) -> !t {{\n%y = {op}\nreturn %y : !t }}");
        write(&text).unwrap_err().to_string() + "\n"
    };
    insta::assert_snapshot!(
        [
            error("tensor<f32>", r#""tf.Abs"(%x) : (!t) -> !t"#),
            error("tensor<f8E5M2>", r#""tfl.abs"(%x) : (!t) -> !t"#),
            error("tensor<f32>", "func.call @main(%x) : (!t) -> !t"),
            error("tensor<5000000000xf32>", r#""tfl.abs"(%x) : (!t) -> !t"#),
            error("tensor<2000000000xf32>", "arith.constant dense<1.0> : !t"),
        ]
        .concat()
    );
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    for (name, text) in INPUTS {
        let file = write(text).unwrap();
        // The last bytes of a file without weights may be padding.
        for len in (0..file.len() - 8).step_by(29) {
            assert!(read(file.slice(..len), Reading::Whole).is_err(), "{name} with {len} bytes");
        }
    }
}

#[test]
fn an_attribute_without_a_name_is_an_error() {
    let mut file = write(INPUTS[3].1).unwrap().to_vec();
    let at = file.windows(7).position(|bytes| bytes == b"epsilon").unwrap();
    file[at] = 0;
    let error = read(file.into(), Reading::Whole).err().unwrap().to_string();
    assert!(error.contains("its attributes are damaged"), "{error}");
}

#[test]
fn a_damaged_file_is_refused_or_can_be_written_again() {
    let (mut random, mut accepted) = (ChaCha8Rng::seed_from_u64(17), 0);
    let rounds = std::env::var("MUTATIONS").map_or(250, |count| count.parse().unwrap());
    for (_, text) in INPUTS {
        let file = write(text).unwrap();
        for round in 0..rounds {
            let mut damaged = file.to_vec();
            for _ in 0..=random.next_u32() % 3 {
                let byte = &mut damaged[random.next_u32() as usize % file.len()];
                *byte = [
                    0,
                    1,
                    0xFF,
                    byte.wrapping_add(1),
                    byte.wrapping_add(4),
                    random.next_u32() as u8,
                ][random.next_u32() as usize % 6];
            }
            let reading = if round % 2 == 0 { Reading::Whole } else { Reading::Literal };
            if let Ok(module) = read(damaged.into(), reading) {
                let text = module.to_text(&Default::default());
                parse_module(&text, "printed.mlir", &registry()).unwrap().verify().unwrap();
                accepted += usize::from(export(&module).is_ok());
            }
        }
    }
    assert!((rounds / 4..rounds * 4).contains(&accepted), "{accepted} were accepted");
}
