//! The `atoll` binary.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    atoll_cli::main(std::env::args_os().collect())
}
