//! The `atoll` binary again, since Cargo gives a test the binaries of its own package only.

fn main() -> std::process::ExitCode {
    atoll_cli::main(std::env::args_os().collect())
}
