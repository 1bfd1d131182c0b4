// RUN: --tf-parallel-execute-to-islands=legacy-graph-export=false
// Regions with two results, with none, and with no op.
!t = tensor<f32>
func.func @f(%x: !t) -> (!t) {
  %g:2 = tf_executor.graph {
    %first = tf_executor.island {
      "tf.First"() : () -> ()
      tf_executor.yield
    }
    %y:3, %done = tf_executor.island {
      %o:3 = "tf_device.parallel_execute"() ({
        %a = "tf.A"(%x) : (!t) -> !t
        %b = "tf.B"(%a) : (!t) -> !t
        tf_device.return %a, %b : !t, !t
      }, {
        "tf.C"() : () -> ()
        tf_device.return
      }, {
        tf_device.return %x : !t
      }) : () -> (!t, !t, !t)
      tf_executor.yield %o#0, %o#1, %o#2 : !t, !t, !t
    }
    %next = tf_executor.island {
      "tf_device.parallel_execute"() ({
        "tf.D"() : () -> ()
        tf_device.return
      }, {
        "tf.E"() : () -> ()
        tf_device.return
      }) : () -> ()
      tf_executor.yield
    }
    tf_executor.fetch %y#1, %y#2 : !t, !t
  }
  return %g#0 : !t
}
