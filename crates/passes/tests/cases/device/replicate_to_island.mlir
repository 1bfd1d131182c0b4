// RUN: --tf-replicate-to-island=legacy-graph-export=false
// Three replicas with a packed input and device aliases, then a replicate with no results.
!t = tensor<f32>
func.func @f(%x: !t, %y: !t) -> (!t) {
  %g = tf_executor.graph {
    %first = tf_executor.island {
      "tf.First"() : () -> ()
      tf_executor.yield
    }
    %o:3, %done = tf_executor.island {
      %r:3 = tf_device.replicate([%x, %y, %x] as %i: !t, %y as %p: !t) {n = 3 : i32, devices = {CORE = ["TPU:0", "TPU:1", "TPU:2"]}} {
        %l = "tf_device.launch"() ({
          %a = "tf.AddV2"(%i, %p) : (!t, !t) -> !t
          tf_device.return %a : !t
        }) {device = "CORE"} : () -> (!t)
        "tf_device.launch"() ({
          "tf.Note"(%l) : (!t) -> ()
          tf_device.return
        }) {device = "CPU"} : () -> ()
        tf_device.return %l : !t
      }
      tf_executor.yield %r#0, %r#1, %r#2 : !t, !t, !t
    }
    %next = tf_executor.island {
      tf_device.replicate {n = 2 : i32} {
        "tf.A"() : () -> ()
        tf_device.return
      }
      tf_executor.yield
    }
    tf_executor.fetch %o#2 : !t
  }
  return %g : !t
}

// -----
// Error: the replicate lists no devices for the second core.
func.func @main() {
  tf_executor.graph {
    %0 = tf_executor.island {
      tf_device.replicate {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/TPU:0", "/TPU:1"]}} {
        %1 = "tf._TPUDeviceOrdinalPlaceholder"() {logical_core = 1} : () -> tensor<i64>
        tf_device.return
      }
      tf_executor.yield
    }
    tf_executor.fetch
  }
  return
}

// -----
// Without devices, no replica knows its ordinal.
func.func @f() {
  tf_executor.graph {
    %outputs:2, %control = tf_executor.island {
      %0:2 = tf_device.replicate {n = 2 : i32} {
        %1 = "tf._TPUDeviceOrdinalPlaceholder"() <{logical_core = 1 : i64}> : () -> tensor<i64>
        tf_device.return %1 : tensor<i64>
      }
      tf_executor.yield %0#0, %0#1 : tensor<i64>, tensor<i64>
    }
    tf_executor.fetch
  }
  return
}
