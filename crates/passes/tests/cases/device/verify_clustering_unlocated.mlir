// RUN: --verify-clustering-pass

// An op with no location is reported at its function.
func.func @f() -> i32 {
  %0 = arith.constant 1 : i32 loc(unknown)
  return %0 : i32
}
