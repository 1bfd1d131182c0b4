module {
  func.func @lu(%arg0: tensor<2x3xf32>) {
    %0:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%arg0) : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2xi32>, tensor<i32>)
    return
  }
  func.func @qr(%arg0: tensor<3x2xf32>) {
    %0:2 = stablehlo.custom_call @Qr(%arg0) : (tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>)
    return
  }
  func.func @q(%arg0: tensor<3x2xf32>, %arg1: tensor<2xf32>) {
    %0 = stablehlo.custom_call @lapack_sorgqr_ffi(%arg0, %arg1) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
    return
  }
  func.func @cholesky(%arg0: tensor<2x3x3xf32>) {
    %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%arg0) {mhlo.backend_config = {uplo = 85 : ui8}} : (tensor<2x3x3xf32>) -> (tensor<2x3x3xf32>, tensor<2xi32>)
    return
  }
  func.func @solve(%arg0: tensor<3x3xf32>, %arg1: tensor<3x2xf32>) {
    %0 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 84 : ui8, uplo = 76 : ui8}} : (tensor<3x3xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    return
  }
  func.func @tridiagonal(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>, %arg3: tensor<3x2xf32>) {
    %0:5 = stablehlo.custom_call @lapack_sgtsv_ffi(%arg0, %arg1, %arg2, %arg3) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<i32>)
    return
  }
  func.func @eigh(%arg0: tensor<3x3xf32>) {
    %0:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%arg0) {mhlo.backend_config = {uplo = 76 : ui8}} : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xf32>, tensor<i32>)
    return
  }
  func.func @svd(%arg0: tensor<2x3xf32>) {
    %0:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%arg0) {mhlo.backend_config = {mode = 78 : ui8}} : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<i32>)
    return
  }
}
