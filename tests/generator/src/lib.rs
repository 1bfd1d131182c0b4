//! Makes valid TensorFlow programs from a seed. A seed gives the same program on every machine.
//!
//! The text is written here and not by Atoll's printer, so that it tests the parser too.
//!
//! ```
//! let text = atoll_generator::program(7);
//! assert!(text.contains("func.func @main"));
//! assert_eq!(text, atoll_generator::program(7));
//! ```

mod calls;
pub mod checks;
mod cluster;
mod dice;
mod function;
mod maker;
mod ops;

pub use dice::Dice;
pub use maker::{Packing, Target};

use function::{Function, Kind, Place, join};
use maker::Maker;

/// The MLIR text of a module whose functions are graphs, as TensorFlow's importer makes them.
///
/// In `@main`, each op that reads or writes one variable on the host is named `access.N`, with
/// numbers that rise in program order.
pub fn program(seed: u64) -> String {
    program_with(seed, Packing::Any)
}

/// The same as [`program`], but for the variables that `packing` does not allow to be packed.
pub fn program_with(seed: u64, packing: Packing) -> String {
    let mut dice = Dice::new(seed);
    let (size, unranked) = (dice.pick(&[2, 4, 4, 8, 14]), dice.pick(&[0, 30, 100]));
    let (target, (functions, names, copies)) = (Target::of(seed), Default::default());
    let mut maker = Maker { dice, size, unranked, target, functions, names, packing, copies };
    let main = maker.main();
    let host = "/job:worker/replica:0/task:0/device";
    let tpus = (0..8).map(|core| format!(r#""{host}:TPU:{core}""#));
    format!(
        "module attributes {{tf.devices = {{\"{host}:CPU:0\", \"{host}:TPU_SYSTEM:0\", {}}}, \
         tf.versions = {{bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}}}} {{\n\
         {main}{}}}\n",
        join(tpus),
        maker.functions.concat()
    )
}

impl Maker {
    fn main(&mut self) -> String {
        let mut f = Function::new("main".into(), Place::Host, 0);
        for _ in 0..self.dice.between(1, 3) {
            let kind =
                self.dice.pick(&[Kind::Matrix, Kind::Matrix, Kind::Float, Kind::Int, Kind::Bool]);
            f.add_arg(kind, kind.ty().into(), None);
        }
        for _ in 0..self.dice.between(0, 5) {
            f.add_arg(Kind::Variable, Kind::Variable.ty().into(), Some(f.pool.len()));
        }
        self.steps(&mut f, self.size / 2);
        for _ in 0..self.dice.pick(&[1, 1, 1, 2]) {
            match self.target {
                Target::Tpu if self.dice.percent(20) => self.host_loop(&mut f),
                Target::Tpu => self.cluster(&mut f),
                Target::Cpu => self.compiled_call(&mut f),
            }
            self.steps(&mut f, self.size / 2);
        }
        let results = Vec::from_iter((0..self.dice.between(0, 3)).map(|_| self.any_value(&mut f)));
        if self.packing == Packing::Declared {
            f.packed = self
                .copies
                .iter()
                .filter(|(_, count)| count.is_some())
                .map(|(&arg, _)| arg)
                .collect();
        }
        f.text(&results)
    }
}
