// RUN: --mlir-print-local-scope
// Islands in each form, with and without controls.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %none = tf_executor.island {
      tf_executor.yield
    }
    %a, %ac = tf_executor.island(%none) wraps "tf.Abs"(%x) : (!t) -> !t
    %b:2, %bc = tf_executor.island(%none, %ac) {
      %m = "tf.Neg"(%a) : (!t) -> !t
      %k = "tf.Neg"(%m) : (!t) -> !t
      tf_executor.yield %m, %k : !t, !t
    } {note = 1}
    %all = tf_executor.ControlTrigger %ac, %bc {note = 2}
    tf_executor.fetch %all : !c
  }
  return
}
// -----
// Branches.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!any = tensor<*xf32>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %f, %t, %sc = tf_executor.Switch %x, %p : !t
    %g, %u, %uc = tf_executor.Switch %x, %p, %sc : (!t, !b, !c) -> (!any, !any, !c) {note = 1}
    %o:3, %oc = tf_executor._SwitchN %x, %n of 3 (%sc) : !t
    %m, %which, %mc = tf_executor.Merge %f, %t, %oc : !t
    %w, %index, %wc = tf_executor.Merge %f, %g : (!t, !any) -> (!any, !i, !c)
    tf_executor.fetch
  }
  return
}
// -----
// A loop.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %e, %ec = tf_executor.Enter %x frame "loop" : !t
    %k, %kc = tf_executor.Enter %p, %ec frame "loop" parallel_iterations 4 constant : !b
    %back, %token, %bc = tf_executor.NextIteration.Source : !t
    %m, %which, %mc = tf_executor.Merge %e, %back : !t
    %go, %gc = tf_executor.LoopCond %k : (!b) -> (!b, !c)
    %f, %t, %sc = tf_executor.Switch %m, %go : !t
    tf_executor.NextIteration.Sink [%token] %t, %sc : !t {note = 1}
    %out, %oc = tf_executor.Exit %f, %gc : !t
    tf_executor.fetch
  }
  return
}
// -----
// Error: a graph holds only its own dialect.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    "tf.A"() : () -> ()
    
    tf_executor.fetch
  }
  return
}
// -----
// Error: a graph directly in a graph.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    tf_executor.graph {
      tf_executor.fetch
    }
    
    tf_executor.fetch
  }
  return
}
// -----
// Error: a fetch of the wrong type.
!t = tensor<f32>
!i = tensor<i32>
func.func @f(%x: !t) {
  %g = "tf_executor.graph"() ({
    tf_executor.fetch %x : !t
  }) : () -> !i
  return
}
// -----
// Error: a fetch with too few values.
!i = tensor<i32>
func.func @f() {
  %g = "tf_executor.graph"() ({
    tf_executor.fetch
  }) : () -> !i
  return
}
// -----
// Error: an island outside a graph.
func.func @f() {
  %c = tf_executor.island {
    tf_executor.yield
  }
  return
}
// -----
// Error: a yield of the wrong type.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %a, %c = "tf_executor.island"() ({
      tf_executor.yield %x : !t
    }) : () -> (!i, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: an island with no control result.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    "tf_executor.island"() ({
      tf_executor.yield
    }) : () -> ()
    tf_executor.fetch
  }
  return
}
// -----
// Error: a trigger on a value.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %c = "tf_executor.ControlTrigger"(%x) : (!t) -> !c
    tf_executor.fetch
  }
  return
}
// -----
// Error: a switch on a float.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %f, %t, %c = "tf_executor.Switch"(%x, %x) : (!t, !t) -> (!t, !t, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: a switch that changes the type.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %f, %t, %c = "tf_executor.Switch"(%x, %p) : (!t, !b) -> (!t, !i, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: fewer outputs than declared.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %o:2, %c = "tf_executor._SwitchN"(%x, %n) {num_outs = 3} : (!t, !i) -> (!t, !t, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: a merge of unlike types.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %m, %w, %c = "tf_executor.Merge"(%x, %n) : (!t, !i) -> (!t, !i, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: a merge of nothing.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %m, %w, %c = "tf_executor.Merge"() : () -> (!t, !i, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: an enter with no frame.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %e, %c = "tf_executor.Enter"(%x) : (!t) -> (!t, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: an exit with no control result.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %e:2 = "tf_executor.Exit"(%x) : (!t) -> (!t, !t)
    tf_executor.fetch
  }
  return
}
// -----
// Error: a loop condition that is a float.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!c = !tf_executor.control
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %e, %c = "tf_executor.LoopCond"(%x) : (!t) -> (!t, !c)
    tf_executor.fetch
  }
  return
}
// -----
// Error: a source with no sink.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %v, %token, %c = tf_executor.NextIteration.Source : !t
    tf_executor.fetch
  }
  return
}
// -----
// Error: a sink of another type than its source.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b, %n: !i) {
  tf_executor.graph {
    %v, %token, %c = tf_executor.NextIteration.Source : !t
    tf_executor.NextIteration.Sink [%token] %n : !i
    tf_executor.fetch
  }
  return
}
