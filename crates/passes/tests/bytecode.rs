//! Every dialect through MLIR bytecode, whole and damaged.

use atoll_dialect_stablehlo::portable::{self, Version};
use atoll_ir_core::bytecode::{self, Format};
use atoll_ir_core::{Module, PrintOptions, Result, parse_module};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::panic::catch_unwind;

const DIALECTS: &[u8] = include_bytes!("bytecode/dialects.mlir");
const FROM_TENSORFLOW: &[u8] = include_bytes!("bytecode/dialects.mlirbc");
/// What `jax.export` makes of `sharded` in `tests/tensorflow/jax_models.py`, for any number of rows.
const FROM_JAX: &[u8] = include_bytes!("bytecode/sharded.mlirbc");
/// `tf-ref` reads these as bytecode, but cannot write them.
const LITE: &str = r#"!v = tensor<4xf32>
func.func @main(%x: !v) -> !v {
  %0 = tfl.add %x, %x {fused_activation_function = "RELU"} : !v
  %1 = "tfl.gelu"(%0) : (!v) -> !v
  %2 = "tfl.gelu"(%1) <{approximate = true}> : (!v) -> !v
  %3 = "quantfork.stats"(%2) <{layerStats = dense<[-1.0, 1.0]> : tensor<2xf32>}> : (!v) -> !v
  return %3 : !v
}"#;
const SAMPLES: &str = include_str!("../../dialect-stablehlo/tests/portable/samples.mlir");

fn parse(text: &[u8]) -> Module {
    let module = parse_module(text, "dialects.mlir", &atoll_passes::registry()).unwrap();
    module.verify().unwrap();
    module
}

fn read(bytes: &[u8]) -> Result<Module> {
    let read = if portable::version_of(bytes).is_some() { portable::read } else { bytecode::read };
    let module = read(&bytes.to_vec().into(), "in", &atoll_passes::registry())?;
    module.self_check().unwrap();
    module.verify().map(|()| module)
}

fn write(module: &Module, version: u64, nameless_properties: bool) -> Vec<u8> {
    let mut format = Format::default();
    (format.version, format.nameless_properties) = (version, nameless_properties);
    bytecode::to_bytes(module, &format).unwrap()
}

fn text(module: &Module) -> String {
    let mut options = PrintOptions::default();
    (options.generic, options.debug_info, options.local_scope) = (true, true, true);
    String::from_utf8_lossy(&module.to_text(&options)).into_owned()
}

fn samples() -> impl Iterator<Item = Module> {
    let (aliases, rest) = SAMPLES.split_once("// -----\n").unwrap();
    rest.split("// -----\n").map(move |part| parse(format!("{aliases}{part}").as_bytes()))
}

#[test]
fn what_tensorflow_wrote_is_its_text() {
    assert_eq!(read(FROM_TENSORFLOW).unwrap().to_string(), parse(DIALECTS).to_string());
}

#[test]
fn each_version_reads_back_with_its_locations() {
    for module in [parse(DIALECTS), parse(LITE.as_bytes())] {
        for (version, is_nameless) in (0..=6).flat_map(|it| [(it, false), (it, true)]) {
            let again = read(&write(&module, version, is_nameless)).unwrap();
            assert_eq!(text(&again), text(&module), "{version} {is_nameless}");
        }
    }
}

#[test]
fn what_jax_wrote_reads_and_is_written_again() {
    let module = read(FROM_JAX).unwrap();
    let mut options = PrintOptions::default();
    options.generic = true;
    insta::assert_snapshot!(String::from_utf8(module.to_text(&options)).unwrap());
    let version = portable::version_of(FROM_JAX).unwrap();
    let again = read(&portable::write(&module, version).unwrap()).unwrap();
    assert_eq!(text(&again), text(&module));
}

/// `tests/reference/portable.py` holds these versions to TensorFlow's.
#[test]
fn each_sample_has_a_first_version_and_is_the_same_from_there_on() {
    let names =
        (9..=20).map(|it| format!("0.{it}.0")).chain((0..=13).map(|it| format!("1.{it}.0")));
    let versions = Vec::from_iter(names.map(|name| Version::parse(&name).unwrap()));
    let mut firsts = Vec::new();
    for module in samples() {
        let through =
            |version| portable::write(&module, version).map(|it| text(&read(&it).unwrap()));
        let first = versions.iter().position(|&version| through(version).is_ok()).unwrap();
        let newest = through(Version::CURRENT).unwrap();
        for &version in &versions[first..] {
            assert_eq!(through(version).unwrap(), newest, "{version}");
        }
        firsts.push(versions[first].to_string());
    }
    insta::assert_snapshot!(firsts.join(" "));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for len in 0..FROM_JAX.len() {
        assert!(read(&FROM_JAX[..len]).is_err(), "{len}");
    }
}

#[test]
fn damaged_files_are_refused_or_sound() {
    // Unoptimized, the deepest locations need more stack than a test has.
    std::thread::Builder::new().stack_size(8 << 20).spawn(damage_files).unwrap().join().unwrap();
}

fn damage_files() {
    let module = parse(DIALECTS);
    let mut seeds = vec![FROM_TENSORFLOW.to_vec(), FROM_JAX.to_vec(), write(&module, 0, false)];
    let large = seeds.len();
    seeds.push(write(&parse(LITE.as_bytes()), 6, true));
    for sample in samples() {
        seeds
            .extend([portable::write(&sample, Version::CURRENT).unwrap(), write(&sample, 6, true)]);
    }
    let count = std::env::var("MUTANTS").map_or(1500, |count| count.parse().unwrap());
    let (mut random, mut accepted, mut failures) = (ChaCha8Rng::seed_from_u64(1), 0, Vec::new());
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    for mutant in 0..count {
        let mut bytes = seeds[below(if mutant % 2 == 0 { large } else { seeds.len() })].clone();
        for _ in 0..=below(3) {
            let (at, from) = (below(bytes.len()), below(bytes.len()));
            // Most numbers take one byte, and are odd.
            bytes[at] = match below(5) {
                0 => bytes[at].wrapping_add(2),
                1 => bytes[at].wrapping_sub(2),
                2 => bytes[from],
                3 => below(16) as u8 | 1,
                _ => below(256) as u8,
            };
        }
        match catch_unwind(|| read(&bytes).map(|module| check(&module)).is_ok()) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => failures.push(mutant),
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
    assert!(accepted > count / 20, "only {accepted} of {count} were accepted");
}

fn check(module: &Module) {
    assert_eq!(text(&read(&write(module, 6, false)).unwrap()), text(module));
    // An error is a fine answer.
    drop((module.to_string(), portable::write(module, Version::CURRENT)));
}
