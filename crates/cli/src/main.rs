//! The `atoll` binary.

mod small_blocks;

#[global_allocator]
static ALLOCATOR: small_blocks::SmallBlocks = small_blocks::SmallBlocks;

fn main() -> std::process::ExitCode {
    atoll_cli::main()
}
