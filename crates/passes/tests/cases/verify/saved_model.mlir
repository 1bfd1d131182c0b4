// RUN: --allow-unregistered-dialect

// An argument is bound to nothing.
module attributes {tf_saved_model.semantics} {
func.func  @f(
%a: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @g}
)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
}

// -----
// An argument is bound to a function.
module attributes {tf_saved_model.semantics} {
func.func private @g(

)  attributes {} {

return
}
func.func  @f(
%a: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @g}
)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
}

// -----
// An asset is no float.
module attributes {tf_saved_model.semantics} {
"tf_saved_model.asset"() {filename = "x", sym_name = "s"} : () -> ()
func.func  @f(
%a: tensor<f32> {tf_saved_model.bound_input = @s}
)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
}

// -----
// Two functions have one exported name.
module attributes {tf_saved_model.semantics} {
func.func  @f(

)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
func.func  @h(

)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
}

// -----
// An exported function is called.
module attributes {tf_saved_model.semantics} {
func.func  @f(

)  attributes {tf_saved_model.exported_names = ["f"]} {

return
}
func.func  @h(

)  attributes {tf_saved_model.exported_names = ["h"]} {
func.call @f() : () -> ()
return
}
}

// -----
// An unknown op with a region may hold symbols.
module attributes {tf_saved_model.semantics} {
"t.region"() ({
^bb0:
"t.x"() : () -> ()
^bb1:
"t.x"() : () -> ()
}) : () -> ()
}
