//! The bounds of the bytecode reader, on files that are put together here, and the order of uses.

use crate::{read, registry};
use atoll_ir_core::bytecode::{self, Format};
use atoll_ir_core::{Module, Result};

/// The starts of an array, a dictionary, a string and an unknown location.
const ARRAY: u64 = 0;
const DICT: u64 = 1;
const STRING: u64 = 2;
const NOWHERE: u64 = 15;
/// The names of ops, and the bits for their parts.
const FUNC: u64 = 0;
const OTHER: u64 = 1;
const HAS_ATTRS: u8 = 1;
const HAS_REGIONS: u8 = 16;

fn numbers(values: &[u64]) -> Vec<u8> {
    // The longest form holds any number.
    values.iter().flat_map(|value| [0].into_iter().chain(value.to_le_bytes())).collect()
}

/// An op with no location. `rest` are the numbers of its `parts`.
fn op(name: u64, parts: u8, rest: &[u64]) -> Vec<u8> {
    [numbers(&[name]), vec![parts], numbers(&[0]), numbers(rest)].concat()
}

/// Reads a file of version 0 with one op at its top. Its own attributes are numbered from 2: after
/// a location, and the string "func".
fn load(attrs: &[Vec<u64>], op: &[u8]) -> Result<Module> {
    let attrs =
        Vec::from_iter([vec![NOWHERE], vec![STRING, 1]].iter().chain(attrs).map(|it| numbers(it)));
    let sizes = Vec::from_iter(attrs.iter().map(|it| 2 * it.len() as u64 + 1));
    let count = attrs.len() as u64;
    let sections = [
        [&numbers(&[3, 2, 5, 8])[..], b"builtin\0func\0t\0"].concat(),
        numbers(&[3, 0, 1, 2, 1, 1, 1, 2, 1, 2]),
        attrs.concat(),
        [numbers(&[count, 0, 0, count]), numbers(&sizes)].concat(),
        [&numbers(&[2]), op].concat(),
    ];
    let mut file = b"ML\xEFR\x01test\0".to_vec();
    for (kind, content) in (0..).zip(sections) {
        file.extend([vec![kind], numbers(&[content.len() as u64]), content].concat());
    }
    bytecode::read(&file.into(), "in", &registry())
}

/// The error of an op whose dictionary holds the last of `attrs`.
fn error_of(mut attrs: Vec<Vec<u64>>) -> String {
    let last = attrs.len() as u64 + 1;
    attrs.push(vec![DICT, 1, 1, last]);
    load(&attrs, &op(OTHER, HAS_ATTRS, &[last + 1])).err().unwrap().to_string()
}

#[test]
fn attributes_are_bounded() {
    let nested = |depth: u64, width: usize| {
        Vec::from_iter(
            (1..=depth).map(|inner| [vec![ARRAY, width as u64], vec![inner; width]].concat()),
        )
    };
    assert!(error_of(vec![vec![ARRAY, 1, 2]]).contains("nesting is deeper"));
    assert!(error_of(nested(100_000, 1)).contains("nesting is deeper"));
    assert!(error_of(nested(60, 2)).contains("shared entries stand for more"));
    assert!(error_of(vec![vec![ARRAY, u64::MAX]]).contains("ends too soon"));
    assert!(error_of(vec![vec![ARRAY, 1, 9]]).contains("no attribute 9"));
}

#[test]
fn regions_are_bounded() {
    let error = |op: &[u8]| load(&[], op).err().unwrap().to_string();
    // One region of one block with no values and one op.
    let level = op(OTHER, HAS_REGIONS, &[2, 1, 0, 2]);
    assert!(error(&level.repeat(100_000)).contains("nesting is deeper"));
    assert!(error(&op(OTHER, HAS_REGIONS, &[2, 1, 1 << 40])).contains("ends too soon"));
    assert!(error(&op(OTHER, HAS_REGIONS, &[2, 1, 1, 0])).contains("fewer values"));
}

#[test]
fn a_function_need_not_be_marked_as_isolated() {
    for regions in [2, 3] {
        let module = load(&[], &op(FUNC, HAS_REGIONS, &[regions, 1, 0, 0])).unwrap();
        assert_eq!(module.funcs().len(), 1);
    }
}

#[test]
fn uses_keep_their_order() {
    let mut module = read(
        r#"func.func @f(%x: i32) { "t.a"(%x) : (i32) -> () "t.b"(%x) : (i32) -> () "t.c"(%x) : (i32) -> () return }"#,
    );
    let users = |module: &Module| {
        let ir = &module[module.funcs()[0]];
        Vec::from_iter(ir.uses(ir.func_args()[0]).map(|it| ir.name(it.op)))
    };
    let func = module.funcs()[0];
    let ir = &mut module[func];
    let (first, arg) = (ir.all_ops().find(|&op| ir.name(op) == "t.a").unwrap(), ir.func_args()[0]);
    ir.set_operand(first, 0, arg);
    assert_eq!(users(&module), ["t.a", "t.c", "t.b"]);
    let bytes = bytecode::to_bytes(&module, &Format::default()).unwrap();
    assert_eq!(users(&bytecode::read(&bytes.into(), "in", &registry()).unwrap()), users(&module));
}
