//! Editing a body keeps its order, its uses and its counts right.

use atoll_ir_core::prelude::*;
use atoll_ir_core::{OpDef, ops::func::Return};

/// A function of two arguments that holds only a `return`.
fn empty() -> (Body, Op, [Value; 2]) {
    let mut ir = Body::function("f", &[Type::I32; 2], &[], Loc::Unknown);
    let entry = ir.body(ir.root());
    let end = Return::build(&mut ir.at_end(entry), &[]).op();
    let args = ir.func_args().try_into().unwrap();
    (ir, end, args)
}

fn add(mut b: Builder<'_>, operands: &[Value]) -> Op {
    b.op(OpDef::unregistered("t.a"), operands, &[Type::I32], Dict::EMPTY)
}

#[test]
fn order_holds_through_many_insertions_at_one_place() {
    let (mut ir, end, _) = empty();
    let first = add(ir.before(end), &[]);
    for _ in 0..500 {
        add(ir.after(first), &[]);
        add(ir.before(end), &[]);
    }
    let ops = Vec::from_iter(ir.ops(ir.body(ir.root())));
    assert!(ops.windows(2).all(|pair| ir.is_before(pair[0], pair[1])));
    assert_eq!(ir.count(OpDef::unregistered("t.a")), 1001);
    ir.self_check().unwrap();
}

#[test]
fn uses_are_listed_newest_first_and_follow_edits() {
    let (mut ir, end, [x, y]) = empty();
    let (a, b) = (add(ir.before(end), &[x]), add(ir.before(end), &[x, y, x]));
    assert_eq!(Vec::from_iter(ir.users(x)), [b, b, a]);
    ir.retain_operands(b, |index, _| index > 0);
    ir.push_operand(a, y);
    ir.replace_uses(x, y);
    assert_eq!((ir.operands(a), ir.operands(b)), (&[y, y][..], &[y, y][..]));
    assert!(!ir.has_uses(x));
    ir.erase(a);
    assert_eq!(ir.uses(y).count(), 2);
    assert!(!ir.is_live(a));
    ir.self_check().unwrap();
}

#[test]
fn a_copy_has_its_own_insides_and_mapped_operands() {
    let (mut ir, end, [x, y]) = empty();
    let outer = add(ir.before(end), &[]);
    let block = ir.add_body(outer, &[Type::I32]);
    let arg = ir.args(block)[0];
    add(ir.at_end(block), &[arg, x]);
    let mut map = ValueMap::new();
    map.insert(x, y);
    let copy = ir.before(end).copy(outer, &mut map);
    let inner = ir.nested(copy).next().unwrap();
    assert_eq!(ir.operands(inner), [ir.args(ir.body(copy))[0], y]);
    assert_eq!(Vec::from_iter(ir.captured_values(ir.regions(outer))), [x]);
    ir.erase(outer);
    assert!(!ir.has_uses(x));
    ir.self_check().unwrap();
}

#[test]
fn setting_an_attribute_leaves_ops_that_share_the_dictionary() {
    let (mut ir, end, _) = empty();
    let a = add(ir.before(end), &[]);
    ir.set_attr(a, "n", 1i64);
    let b = ir.before(end).copy(a, &mut ValueMap::new());
    let revision = ir.revision();
    ir.set_attr(b, "n", 2i64);
    assert_eq!((ir.int_attr(a, "n"), ir.int_attr(b, "n")), (Some(1), Some(2)));
    assert_ne!(ir.revision(), revision);
}

#[test]
fn the_verifier_sees_a_use_that_was_moved_above_its_definition() {
    let (mut ir, end, _) = empty();
    let a = add(ir.before(end), &[]);
    let value = ir.result(a, 0);
    let b = add(ir.before(end), &[value]);
    ir.verify(&crate::registry()).unwrap();
    ir.move_before(b, a);
    assert!(ir.verify(&crate::registry()).unwrap_err().message().contains("not yet defined"));
}

#[test]
fn a_splat_stores_one_element() {
    let huge = Dense::from_ints(Type::tensor(&[1 << 20, 1 << 20], Type::I32), [7]);
    assert_eq!((huge.len(), huge.bytes().unwrap().len()), (1 << 40, 4));
    assert_eq!((huge.int(1 << 39), huge.to_ints()), (Some(7), None));
    assert!(Dense::vector(Type::I32, &[7, 7]).is_splat());
}

#[test]
fn an_erased_handle_stays_dead_however_often_its_slot_is_reused() {
    let (mut ir, end, _) = empty();
    let mut erased = Vec::new();
    for _ in 0..200 {
        let op = add(ir.before(end), &[]);
        assert!(erased.iter().all(|&old| !ir.is_live(old)));
        ir.erase(op);
        erased.push(op);
    }
    ir.self_check().unwrap();
}

#[test]
fn compacting_keeps_the_text_the_branches_and_the_order_of_uses() {
    let junk = "\"t.junk\"(%x) : (i32) -> ()\n".repeat(50);
    let text = |holder: &str| {
        format!(
            r#"func.func @f(%x: i32) {{
              "t.first"(%x) : (i32) -> ()
              {holder}
              "t.second"(%x) : (i32) -> ()
              cf.br ^next(%x : i32)
            ^next(%y: i32):
              "t.third"(%y, %x) : (i32, i32) -> ()
              return
            }}"#
        )
    };
    let mut module = crate::read(&text(&format!("\"t.holder\"() ({{ {junk} }}) : () -> ()")));
    let func = module.funcs()[0];
    let ir = &mut module[func];
    let [first, holder] =
        ["t.first", "t.holder"].map(|name| ir.snapshot_of(&[OpDef::unregistered(name)])[0]);
    ir.set_operand(first, 0, ir.func_args()[0]);
    ir.erase_and_compact(holder, 50);
    let users = Vec::from_iter(ir.users(ir.func_args()[0]).map(|op| ir.name(op)));
    assert_eq!(users, ["t.first", "t.third", "cf.br", "t.second"]);
    module.self_check().unwrap();
    assert_eq!(module.to_string(), crate::read(&text("")).to_string());
}
