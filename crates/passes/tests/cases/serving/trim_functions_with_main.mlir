// RUN: --tfl-trim-funcs-tf=trim-funcs-allowlist=encode,main
func.func @unused() { return }
func.func @encode() { return }
func.func @main() { return }
