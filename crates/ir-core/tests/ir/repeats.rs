//! What repeats is read, verified and computed once, which must not show in any result.

use crate::{registry, try_read};
use atoll_ir_core::{Dense, Module, PrintOptions, Type, parse_module};

/// A function with `lines`, and then one more line, as only a line before another may be repeated.
fn function(lines: &str) -> String {
    format!(
        "func.func @f(%a: i32, %b: i32, %longer: i32, %x: f32) {{
{lines}
%last = \"t.last\"() : () -> i32
return
}}
#one = loc(\"one.py\":1:2)
#two = loc(\"two\")"
    )
}

/// All that can be seen of `module`: its text with locations, and the order of each value's uses.
fn describe(module: &Module) -> String {
    let mut options = PrintOptions::default();
    (options.generic, options.debug_info, options.local_scope) = (true, true, true);
    let mut text = String::from_utf8(module.to_text(&options)).unwrap();
    for (_, ir) in module.bodies() {
        for &value in ir.func_args().iter().chain(ir.all_ops().flat_map(|op| ir.results(op))) {
            let uses = ir.uses(value).map(|it| (ir.name(it.op), ir.loc(it.op), it.index));
            text += &format!("{:?}\n", Vec::from_iter(uses));
        }
    }
    text
}

/// What `text` is read as. It must be the same where comments leave no line to repeat.
#[track_caller]
fn read_both_ways(text: &str) -> Result<String, String> {
    let read = |text: &str| try_read(text).map(|it| describe(&it)).map_err(|it| it.to_string());
    let repeated = read(text);
    assert_eq!(repeated, read(&text.replace('\n', " // alone\n")), "in {text}");
    repeated
}

#[test]
fn a_repeated_line_has_its_own_operands_results_and_column() {
    let text = read_both_ways(&function(
        r#"%0 = "t.add"(%a, %b) {k = 1} : (i32, i32) -> i32
        %named = "t.add"(%longer, %0) {k = 1} : (i32, i32) -> i32
        %1 = "t.add"(%named, %named) {k = 1} : (i32, i32) -> i32
        %2:2, %c = "t.split"(%1) : (i32) -> (i32, i32, f32)
        %30:2, %c_0 = "t.split"(%0) : (i32) -> (i32, i32, f32)
        %4 = "t.add"(%2#0, %30#1) : (i32, i32) -> i32
        %5 = "t.add"(%30#0, %2#1) : (i32, i32) -> i32"#,
    ));
    let text = text.unwrap();
    assert!(text.contains(r#"%1 = "t.add"(%arg2, %0) {k = 1 : i64}"#), "{text}");
    assert!(
        text.contains(r#"%6 = "t.add"(%4#0, %3#1) : (i32, i32) -> i32 loc("in":8:14)"#),
        "{text}"
    );
}

#[test]
fn ops_inside_a_repeated_line_are_repeated_too() {
    let line = |result: &str, outer: &str, inner: &str| {
        format!(
            r#"{result} = "t.holder"({outer}) ({{ "t.use"({inner}) : (i32) -> () }}) : (i32) -> i32"#
        )
    };
    let lines = [line("%0", "%a", "%b"), line("%1", "%longer", "%0"), line("%2", "%1", "%1")];
    let text = read_both_ways(&function(&lines.join("\n"))).unwrap();
    assert!(text.contains(r#""t.use"(%0) : (i32) -> () loc("in":3:29)"#), "{text}");
}

#[test]
fn a_repeated_line_has_its_own_location_alias() {
    let text = read_both_ways(&function(
        r#"%0 = "t.neg"(%a) : (i32) -> i32 loc(#one)
        %1 = "t.neg"(%0) : (i32) -> i32 loc(#two)
        %2 = "t.neg"(%1) : (i32) -> i32
        %3 = "t.neg"(%2) : (i32) -> i32 loc("in":5:14)
        %4 = "t.neg"(%3) : (i32) -> i32 loc("in":5:14)"#,
    ));
    let text = text.unwrap();
    assert!(text.contains(r#""t.neg"(%0) : (i32) -> i32 loc("two")"#), "{text}");
    assert!(text.contains(r#""t.neg"(%3) : (i32) -> i32 loc("in":5:14)"#), "{text}");
}

#[test]
fn what_only_looks_like_a_name_is_kept() {
    let text = read_both_ways(&function(
        r#"%0 = "t.print"(%a) {format = "%b"} : (i32) -> i32
        %1 = "t.print"(%a) {format = "%longer"} : (i32) -> i32
        %2 = "t.show"(%a) {format = "%a"} : (i32) -> i32
        %3 = "t.show"(%a) {format = "%b"} : (i32) -> i32
        %4:2 = "t.pair"() : () -> (i32, i32)
        %5:2 = "t.pair"() : () -> (i32, i32)
        %6 = "t.neg"(%4 #1) : (i32) -> i32
        %7 = "t.neg"(%5 #1) : (i32) -> i32"#,
    ));
    let text = text.unwrap();
    for kept in [r#"{format = "%longer"}"#, r#""t.show"(%arg0) {format = "%b"}"#, "(%5#1)"] {
        assert!(text.contains(kept), "{text}");
    }
}

#[test]
fn a_line_that_goes_on_is_not_cut_short() {
    let text = read_both_ways(&function(
        r#"%0 = "t.neg"(%a) : (i32) -> i32
        %1 = "t.neg"(%0) : (i32) -> i32
        loc("two")"#,
    ));
    assert!(text.unwrap().contains(r#""t.neg"(%0) : (i32) -> i32 loc("two")"#));
}

#[test]
fn a_fault_in_a_repeated_line_is_found() {
    let faults = [
        (r#"%1 = "t.neg"(%x) : (i32) -> i32"#, "is used as `i32`"),
        (r#"%1 = "t.neg"(%missing) : (i32) -> i32"#, "is never defined"),
        (r#"%1 = "t.neg"(%1) : (i32) -> i32"#, "not yet defined"),
        (r#"%0 = "t.neg"(%b) : (i32) -> i32"#, "already defined"),
        (r#"%b = "t.neg"(%0) : (i32) -> i32"#, "already defined"),
        (r#"%1 = "t.neg"(%a#1) : (i32) -> i32"#, "has no result #1"),
        (r#"%1#0 = "t.neg"(%a) : (i32) -> i32"#, "expected `=`"),
    ];
    for (line, fault) in faults {
        let lines = format!("%0 = \"t.neg\"(%a) : (i32) -> i32\n{line}");
        let error = read_both_ways(&function(&lines)).unwrap_err();
        assert!(error.contains(fault) && error.contains("in:3:"), "{error}");
    }
}

#[test]
fn a_long_text_is_read_the_same_on_any_number_of_threads() {
    // More stems than the table of names has, and more batches than may wait.
    let name = |index: usize| {
        format!("%{}{index}", ["", "v", "w_", "p", "q", "r", "s", "t", "u"][index % 9])
    };
    let line = |index: usize| {
        let (result, x, y) = (name(index), name(index - 1), name(index / 2));
        format!("{result} = \"t.op{}\"({x}, {y}) : (i32, i32) -> i32\n", index % 7)
    };
    let lines = String::from_iter((1..12_000).map(line));
    let text = function(&format!("%0 = \"t.first\"() : () -> i32\n{lines}"));
    let expected = read_both_ways(&text).unwrap();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let read = |text: &str| pool.install(|| parse_module(text.as_bytes(), "in", &registry()));
        assert!(describe(&read(&text).unwrap()) == expected);
        // The other thread must stop, though nothing takes its batches.
        assert!(read(&text.replacen("%0 =", "%0 ?", 1)).is_err());
    }
}

#[test]
fn ops_that_are_alike_compute_once_for_the_same_constants() {
    let module = crate::read(&function(
        r#"%0 = "t.op"(%a) {k = 1} : (i32) -> i32
        %1 = "t.op"(%b) {k = 1} : (i32) -> i32
        %2 = "t.op"(%a) {k = 2} : (i32) -> i32
        %3 = "t.op"(%a) {k = 1} : (i32) -> i64
        %4 = "t.other"(%a) {k = 1} : (i32) -> i32"#,
    ));
    let (_, ir) = module.bodies().next().unwrap();
    let ops = Vec::from_iter(ir.all_ops());
    let mut runs = 0;
    let mut run_number = |op: usize, input: i64| {
        let results = ir.compute_once(ops[op], &[&Dense::scalar(Type::I32, input)], || {
            runs += 1;
            Some(vec![Dense::scalar(Type::I32, runs)])
        });
        results.unwrap()[0].int(0).unwrap()
    };
    let calls = [(0, 7), (1, 7), (1, 8), (2, 7), (3, 7), (4, 7), (0, 8)];
    assert_eq!(calls.map(|(op, input)| run_number(op, input)), [1, 1, 2, 3, 4, 5, 2]);
}
