// RUN: --inline=default-pipeline=symbol-dce
func.func @main() {
  return
}
