// RUN: --tf-replica-id-to-device-ordinal
// Replicas wrap around the TPUs. An ordinal that is set stays.
!t = tensor<f32>
!i = tensor<i32>
!s = tensor<!tf_type.string>
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @f(%ids: !i, %x: !t, %mode: !s) {
    "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %x, %mode) {_xla_replica_id = 1, device_ordinal = -1} : (!i, !i, !t, !s) -> ()
    "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %x, %mode) {_xla_replica_id = 2, device_ordinal = -1} : (!i, !i, !t, !s) -> ()
    "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %x, %mode) {_xla_replica_id = 3, device_ordinal = 7} : (!i, !i, !t, !s) -> ()
    "tf.Other"() {_xla_replica_id = 1} : () -> ()
    return
  }
}

// -----
// Error: the devices cannot be read.
!i = tensor<i32>
module attributes {tf.devices = ["no device"]} {
  func.func @f(%ids: !i, %x: tensor<f32>, %mode: tensor<!tf_type.string>) {
    "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %x, %mode) {_xla_replica_id = 1, device_ordinal = -1} : (!i, !i, tensor<f32>, tensor<!tf_type.string>) -> ()
    return
  }
}
