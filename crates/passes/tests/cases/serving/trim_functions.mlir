// RUN: --tfl-trim-funcs-tf=trim-funcs-allowlist=encode,helper
func.func @unused() { return }
func.func @encode() {
  call @helper() : () -> ()
  return
}
func.func private @helper() { return }

// -----

func.func @main() { return }
func.func @helper() { return }

// -----

func.func @main() { return }
func.func @encode() { return }

// -----

func.func @encode() {
  call @dropped() : () -> ()
  return
}
func.func private @dropped() { return }
