// An op with properties from each dialect, and each attribute and type that has an encoding of its own.
// `tf-ref dialects.mlir --emit-bytecode -o dialects.mlirbc` makes its twin.
!v = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8<-127:127>:f32, 0.5:-3>>
module @all attributes {tf.versions = {producer = 2000 : i32}} {
  ml_program.global private mutable @steps(dense<0> : tensor<i32>) : tensor<i32>
  ml_program.global public mutable @unset : !v
  func.func private @builtin(i1, si8, ui64, i100, index, bf16, f16, f64, f80, f128, f8E4M3FN, none, complex<f32>,
      tuple<i32, !v>, (i32) -> (), tensor<*xi8>, tensor<?x2xf32, "note">, vector<2x[4]xi8>, memref<?x2xf32, 1>, memref<*xi8>)
    attributes {
      x.array = [unit, true, -1 : i8, 300 : ui16, -5 : i64, 1.5 : f16, -0.0, 1180591620717411303424 : i100, i32, "\00\FF"],
      x.bits = dense<[true, false, true, true, false, false, true, true, true]> : tensor<9xi1>,
      x.complex = dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>,
      x.distinct = [distinct[0]<1>, distinct[1]<1>, distinct[0]<1>],
      x.empty = dense<> : tensor<0xf32>,
      x.lists = [array<i1: true, false>, array<i32>, array<f64: 0.5>],
      x.map = affine_map<(i, j) -> (j, i + 1)>,
      x.place = loc(fused<"why">["a.py":1:2 to 3:4, callsite("f"("b.py":5:6) at unknown)]),
      x.resource = dense_resource<weights> : tensor<2xi32>,
      x.sparse = sparse<[[0], [2]], [1.000000e+00, 2.000000e+00]> : !v,
      x.splats = [dense<true> : tensor<20xi1>, dense<-3> : tensor<1000000000xi4>, dense<"a"> : tensor<2x!tf_type.string>],
      x.strings = dense<["a", ""]> : tensor<2x!tf_type.string>,
      x.symbols = [@builtin, @all::@steps],
      x.vector = dense<[1, 2]> : vector<2xi16>
    }
  func.func @branches(%p: i1, %x: f32) -> f32 {
    %one = arith.constant 1.0 : f32
    cf.cond_br %p, ^late(%x : f32), ^late(%one : f32)
  ^early:
    return %sum : f32
  ^late(%y: f32):
    %sum = arith.addf %y, %one : f32
    cf.br ^early
  }
  func.func @graph(%x: !v {tf.device = "/CPU:0"}, %p: tensor<i1>) -> !v {
    %y = tf_executor.graph {
      %in, %c0 = tf_executor.Enter %x frame "loop" parallel_iterations 3 constant : !v
      %no, %yes, %c1 = tf_executor.Switch %in, %p : !v
      %sum, %c2 = tf_executor.island(%c0) wraps "tf.CheckNumerics"(%yes) {message = "nan"} : (!v) -> !v
      tf_executor.fetch %sum : !v
    }
    return %y : !v
  }
  func.func @replicas(%x: !v) -> !v {
    %y:2 = tf_device.replicate([%x, %x] as %each: !v, %x as %packed: !v) {n = 2 : i32} {
      %sum = "tf_device.launch"() <{device = "TPU_REPLICATED_CORE_0"}> ({
        %0 = "tf.AddV2"(%each, %packed) {device = ""} : (!v, !v) -> !v
        tf_device.return %0 : !v
      }) : () -> !v
      tf_device.return %sum : !v
    }
    %steps = ml_program.global_load @steps : tensor<i32>
    ml_program.global_store @steps = %steps : tensor<i32>
    return %y#1 : !v
  }
  func.func @quantized(%x: !v, %axes: tensor<2x!quant.uniform<u8:f32:0, {0.5:3, 0.25}>>, %any: tensor<!quant.any<i8:f32>>,
      %measured: tensor<!quant.calibrated<f32<-1.0:2.0>>>, %blocks: tensor<2x4x!quant.uniform<i4:f32:{1:2}, {{1.0, 2.0:1}}>>) -> !q {
    %0 = quant.qcast %x : !v to !q
    return %0 : !q
  }
  func.func @jax(%x: !v, %token: !stablehlo.token) -> tensor<f32> {
    %0 = stablehlo.compare LT, %x, %x, FLOAT : (!v, !v) -> tensor<4xi1>
    %1 = chlo.erf %x : !v -> !v
    %2 = stablehlo.dot_general %x, %1, contracting_dims = [0] x [0], precision = [HIGH, DEFAULT] : (!v, !v) -> tensor<f32>
    return %2 : tensor<f32>
  }
}
{-# dialect_resources: {builtin: {weights: "0x080000000100000002000000"}} #-}
