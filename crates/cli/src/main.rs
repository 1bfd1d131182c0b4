//! The `atoll` binary.

fn main() -> std::process::ExitCode {
    atoll_cli::main()
}
