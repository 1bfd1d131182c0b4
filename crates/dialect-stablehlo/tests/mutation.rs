//! Damaged copies of each op are refused, or else print faithfully and run without a panic.

use crate::{CALLS, MHLO, STABLEHLO, generic, load};
use atoll_dialect_stablehlo::{Hlo, kernel};
use atoll_ir_core::{Dense, Module, Type};
use atoll_kernels::Limits;
use std::panic::catch_unwind;

#[rustfmt::skip]
const WORDS: [&str; 24] = [
    "0", "1", "2", "3", "5", "-1", "9223372036854775807", "4294967296", "?", "", "0, 1", "[]", "2x2",
    "i1", "i4", "ui64", "f64", "f8E3M4", "complex<f32>", "index", "true", "%arg0", ",", "*",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn damaged_ops_are_refused_or_sound() {
    let functions = [STABLEHLO, MHLO, CALLS]
        .map(|text| text.trim().trim_end_matches('}').split("func.func").skip(1));
    let functions = Vec::from_iter(functions.into_iter().flatten());
    let count = std::env::var("MUTANTS").map_or(6000, |count| count.parse().unwrap());
    let (mut dice, mut accepted, mut failures) = (Dice(1), 0, Vec::new());
    for _ in 0..count {
        let mut text = format!("func.func{}", functions[dice.below(functions.len())]);
        for _ in 0..=dice.below(2) {
            text = damaged(&text, &mut dice);
        }
        match catch_unwind(|| load(&text).map(|module| check(&module)).is_ok()) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => failures.push(text),
        }
    }
    assert!(failures.is_empty(), "{}", failures[..failures.len().min(20)].join("\n"));
    assert!(accepted > count / 20, "only {accepted} of {count} were accepted");
}

/// `text` with another word for one of its numbers, names or signs. Often all its like change too,
/// which keeps the types of a function in step.
fn damaged(text: &str, dice: &mut Dice) -> String {
    let mut tokens = Vec::<String>::new();
    for next in text.chars() {
        let joins = |last: &String| {
            let is_name = last.starts_with(|c: char| c.is_alphabetic()) && last != "x";
            let is_number = last.starts_with(|c: char| c.is_numeric());
            is_name && (next.is_alphanumeric() || next == '_') || is_number && next.is_numeric()
        };
        match tokens.last_mut().filter(|last| joins(last)) {
            Some(last) => last.push(next),
            None => tokens.push(next.into()),
        }
    }
    let is_value = |token: &str| token == "?" || token.ends_with(|c: char| c.is_numeric());
    let is_any = dice.below(4) == 0;
    let places = Vec::from_iter((0..tokens.len()).filter(|&at| is_any || is_value(&tokens[at])));
    let Some(&place) = places.get(dice.below(places.len().max(1))) else { return text.into() };
    let (old, new, is_everywhere) =
        (tokens[place].clone(), WORDS[dice.below(WORDS.len())], dice.below(2) == 0);
    let is_changed = |at: usize| {
        let is_name = at > 0 && matches!(&tokens[at - 1][..], "%" | "#");
        at == place || is_everywhere && tokens[at] == old && !is_name
    };
    (0..tokens.len()).map(|at| if is_changed(at) { new } else { &tokens[at] }).collect()
}

fn check(module: &Module) {
    let text = module.to_string();
    assert_eq!(load(&text).unwrap().to_string(), text);
    assert_eq!(load(&generic(module)).unwrap().to_string(), text);

    let limits = Limits { bytes: 1 << 16, steps: 1 << 22, is_portable: true };
    for (_, ir) in module.bodies() {
        for op in ir.all_ops().filter_map(|op| Hlo::of(ir, op)) {
            let operands = op
                .operands()
                .iter()
                .map(|&operand| kernel::to_tensor(&example(ir.ty(operand))?).ok());
            if let Some(operands) = operands.collect() {
                // An error is a fine answer.
                drop(limits.apply(|| kernel::run(op, operands, &kernel::Outside::default())));
            }
        }
    }
}

/// A constant of this type, with 2 for each size that it leaves open.
fn example(ty: Type) -> Option<Dense> {
    Dense::element_width(ty.element())?;
    let shape = Vec::from_iter(ty.shape()?.iter().map(|&size| if size < 0 { 2 } else { size }));
    let ty = ty.with_shape(&shape);
    let count = ty.element_count()?;
    Some(Dense::from_ints(ty, (1..=if count > 1000 { 1 } else { count }).map(|index| index % 3)))
}
