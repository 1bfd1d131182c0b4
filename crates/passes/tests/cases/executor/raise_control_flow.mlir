// RUN: --tf-executor-raise-control-flow

// A conditional. The pivot of the other branch is dropped, as nothing waits for it.
func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>, tensor<i32>) {
  %r:2 = tf_executor.graph {
    %no, %yes, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %off, %on, %_1 = tf_executor.Switch %p, %p : tensor<i1>
    %f, %_2 = tf_executor.island wraps "tf.Identity"(%off) : (tensor<i1>) -> tensor<i1>
    %t, %pivot = tf_executor.island wraps "tf.Identity"(%on) : (tensor<i1>) -> tensor<i1>
    %one, %_3 = tf_executor.island(%pivot) wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %a, %_4 = tf_executor.island wraps "tf.AddV2"(%yes, %one) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %y, %index, %_5 = tf_executor.Merge %a, %no : tensor<f32>
    tf_executor.fetch %y, %index : tensor<f32>, tensor<i32>
  }
  return %r#0, %r#1 : tensor<f32>, tensor<i32>
}

// -----

// A later conditional reads a branch of an earlier one, as a gradient does.
func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %r = tf_executor.graph {
    %no, %yes, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %a, %_1 = tf_executor.island wraps "tf.Exp"(%yes) : (tensor<f32>) -> tensor<f32>
    %b, %_2 = tf_executor.island wraps "tf.Abs"(%a) : (tensor<f32>) -> tensor<f32>
    %y, %_3, %_4 = tf_executor.Merge %no, %b : tensor<f32>
    %loss, %_5 = tf_executor.island wraps "tf.Square"(%y) : (tensor<f32>) -> tensor<f32>
    %dno, %dyes, %_6 = tf_executor.Switch %loss, %p : tensor<f32>
    %c, %_7 = tf_executor.island wraps "tf.Mul"(%dyes, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %dx, %_8, %_9 = tf_executor.Merge %dno, %c : tensor<f32>
    tf_executor.fetch %dx : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// A loop whose next iteration waits for a write, and whose body shares a value with its condition.
func.func @main(%x: tensor<f32>, %v: tensor<!tf_type.resource>) -> tensor<f32> {
  %r = tf_executor.graph {
    %next, %token, %_0 = tf_executor.NextIteration.Source : tensor<f32>
    %first, %_1 = tf_executor.Enter %x frame "loop" : tensor<f32>
    %var, %_2 = tf_executor.Enter %v frame "loop" constant : tensor<!tf_type.resource>
    %now, %_3, %_4 = tf_executor.Merge %first, %next : tensor<f32>
    %square, %_5 = tf_executor.island wraps "tf.Square"(%now) : (tensor<f32>) -> tensor<f32>
    %more, %_6 = tf_executor.island wraps "tf.IsFinite"(%square) : (tensor<f32>) -> tensor<i1>
    %go, %_7 = tf_executor.LoopCond %more : tensor<i1>
    %last, %body, %_8 = tf_executor.Switch %now, %go : tensor<f32>
    %write = tf_executor.island wraps "tf.AssignVariableOp"(%var, %body) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
    %sum, %_9 = tf_executor.island wraps "tf.AddV2"(%body, %square) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_executor.NextIteration.Sink[%token] %sum, %write : tensor<f32>
    %y, %_10 = tf_executor.Exit %last : tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// Gated gradients put an identity before an Exit. The Merge joins a branch and a constant from around it.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %r = tf_executor.graph {
    %next, %token, %_0 = tf_executor.NextIteration.Source : tensor<f32>
    %first, %_1 = tf_executor.Enter %x frame "loop" : tensor<f32>
    %now, %_2, %_3 = tf_executor.Merge %first, %next : tensor<f32>
    %more, %_4 = tf_executor.island wraps "tf.IsFinite"(%now) : (tensor<f32>) -> tensor<i1>
    %go, %_5 = tf_executor.LoopCond %more : tensor<i1>
    %last, %body, %switched = tf_executor.Switch %now, %go : tensor<f32>
    %gate = tf_executor.island(%switched) wraps "tf.NoOp"() : () -> ()
    %gated_last, %_6 = tf_executor.island(%gate) wraps "tf.Identity"(%last) : (tensor<f32>) -> tensor<f32>
    %gated_body, %pivot = tf_executor.island(%gate) wraps "tf.Identity"(%body) : (tensor<f32>) -> tensor<f32>
    %one, %_7 = tf_executor.island(%pivot) wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %p, %_8 = tf_executor.island wraps "tf.Less"(%one, %gated_body) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %no, %yes, %_9 = tf_executor.Switch %gated_body, %p : tensor<f32>
    %square, %_10 = tf_executor.island wraps "tf.Square"(%yes) : (tensor<f32>) -> tensor<f32>
    %new, %_11, %_12 = tf_executor.Merge %square, %one : tensor<f32>
    tf_executor.NextIteration.Sink[%token] %new : tensor<f32>
    %y, %_13 = tf_executor.Exit %gated_last : tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// A second gradient switches on the index of a Merge. Its first input is that of the false branch.
func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %r = tf_executor.graph {
    %no, %yes, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %a, %_1 = tf_executor.island wraps "tf.Exp"(%no) : (tensor<f32>) -> tensor<f32>
    %y, %index, %_2 = tf_executor.Merge %a, %yes : tensor<f32>
    %zero, %_3 = tf_executor.island wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %is_first, %_4 = tf_executor.island wraps "tf.Equal"(%index, %zero) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %_5, %of_first, %_6 = tf_executor.Switch %y, %is_first : tensor<f32>
    %b, %_7 = tf_executor.island wraps "tf.Mul"(%of_first, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %dx, %_8, %_9 = tf_executor.Merge %b, %yes : tensor<f32>
    tf_executor.fetch %dx : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// Three branches, one of which assigns to a reference variable.
func.func @main(%x: tensor<f32>, %i: tensor<i32>) -> tensor<f32> {
  %r = tf_executor.graph {
    %w, %_0 = tf_executor.island wraps "tf.VariableV2"() {container = "", shape = #tf_type.shape<>, shared_name = ""} : () -> tensor<!tf_type.f32ref> loc("w")
    %xs:3, %_1 = tf_executor._SwitchN %x, %i of 3 : tensor<f32>
    %ws:3, %_2 = tf_executor._SwitchN %w, %i of 3 : tensor<!tf_type.f32ref>
    %new, %write = tf_executor.island wraps "tf.Assign"(%ws#1, %xs#1) : (tensor<!tf_type.f32ref>, tensor<f32>) -> tensor<!tf_type.f32ref>
    %a, %_3 = tf_executor.island(%write) wraps "tf.Neg"(%xs#1) : (tensor<f32>) -> tensor<f32>
    %y, %_4, %_5 = tf_executor.Merge %xs#2, %xs#0, %a : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// A constant predicate whose other branch has been removed.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %r = tf_executor.graph {
    %p, %_0 = tf_executor.island wraps "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    %no, %yes, %_1 = tf_executor.Switch %x, %p : tensor<f32>
    %y, %_2 = tf_executor.island wraps "tf.Neg"(%yes) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

func.func @output_in_a_branch(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %r = tf_executor.graph {
    %no, %yes, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %y, %_1 = tf_executor.island wraps "tf.Neg"(%yes) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

func.func @both_branches(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    %no, %yes, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %y, %_1 = tf_executor.island wraps "tf.Mul"(%no, %yes) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @two_predicates(%x: tensor<f32>, %p: tensor<i1>, %q: tensor<i1>) -> tensor<f32> {
  %r = tf_executor.graph {
    %a:2, %_0 = tf_executor.Switch %x, %p : tensor<f32>
    %b:2, %_1 = tf_executor.Switch %x, %q : tensor<f32>
    %y, %_2, %_3 = tf_executor.Merge %a#0, %b#1 : tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

func.func @exit_without_a_switch(%x: tensor<f32>) -> tensor<f32> {
  %r = tf_executor.graph {
    %a, %_0 = tf_executor.Enter %x frame "loop" constant : tensor<f32>
    %y, %_1 = tf_executor.Exit %a : tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %r : tensor<f32>
}
