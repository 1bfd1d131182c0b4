use atoll::{CompileOptions, Model};

fn main() -> atoll::Result {
    Model::open("linear.pb")?.compile(&CompileOptions::default())?.save("linear.mlir")
}
