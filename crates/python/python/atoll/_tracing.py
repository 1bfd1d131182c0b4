"""Turns a function into the GraphDef of one call of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.ops import handle_data_util
from tensorflow.python.util import tf_stack

from atoll._results import Traced
from atoll._strategy import CallsRun, UsesVariable, stopping_at

Concrete: TypeAlias = tf.types.experimental.ConcreteFunction


def trace(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Traced:
    if not callable(function):
        raise TypeError(f"a {type(function).__name__} is no function or Keras model")
    if not isinstance(function, tf.types.experimental.ConcreteFunction):
        concrete = _concrete(function, args, kwargs)
    elif args or kwargs:
        raise TypeError("a concrete function has its arguments already")
    else:
        concrete = function
    return Traced(getattr(function, "__name__", concrete.graph.name), _graph_def(concrete).SerializeToString())


def _concrete(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Concrete:
    is_model = hasattr(function, "layers") and hasattr(function, "predict")
    if not args and is_model:
        args = (_input_specs(function),)
    elif not args and not kwargs:
        args = tuple(getattr(function, "input_signature", None) or ())
    is_traceable = isinstance(function, tf.types.experimental.PolymorphicFunction)
    python = function.python_function if is_traceable else _named(function)

    def as_it_is() -> Concrete:
        # A `tf.function` whose first trace was stopped can create no variables, so each attempt has its own.
        jit_compile = True if is_model and getattr(function, "jit_compile", None) is True else None
        fresh = function._clone(python) if is_traceable else tf.function(python, jit_compile=jit_compile)
        return fresh.get_concrete_function(*args, **kwargs)

    # An optimizer refuses to work outside its strategy, and does not recover, so that must be found out early.
    try:
        with stopping_at(UsesVariable):
            concrete = as_it_is()
        # It may call functions that were traced before.
        strategies = (getattr(outer, "strategy", None) for outer, _ in concrete.graph.captures)
        strategy = next(filter(None, strategies), None)
        if strategy is None or _has_cluster(concrete):
            return concrete
    except UsesVariable as stop:
        strategy = stop.strategy
    try:
        return _on_replicas(strategy, python, args, kwargs)
    except CallsRun:
        return as_it_is()


def _named(function: Callable[..., Any]) -> Callable[..., Any]:
    """TensorFlow names a cluster after its function, and `<lambda>` is no name."""
    if getattr(function, "__name__", "").isidentifier():
        return function

    def step(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return step


def _input_specs(model: Any) -> Any:
    if not getattr(model, "inputs", None):
        raise TypeError("this model does not know its inputs; give a tf.TensorSpec for each")
    inputs = model.input if hasattr(model, "input") else model.inputs[0]
    return tf.nest.map_structure(lambda it: tf.TensorSpec(it.shape, it.dtype), inputs)


def _has_cluster(concrete: Concrete) -> bool:
    graph = concrete.graph.as_graph_def()
    bodies = [graph.node, *(function.node_def for function in graph.library.function)]
    return any(node.op == "TPUReplicateMetadata" for body in bodies for node in body)


def _on_replicas(strategy: Any, step: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Concrete:
    """Each replica gets the same arguments."""

    def on_replica(args: Any, kwargs: Any) -> Any:
        with stopping_at(CallsRun):
            return step(*args, **kwargs)

    def replicated(*args: Any, **kwargs: Any) -> Any:
        # Sizes that are left open stay so, and are not padded to those of the largest replica.
        options = tf.distribute.RunOptions(experimental_enable_dynamic_batch_size=False)
        return strategy.experimental_local_results(strategy.run(on_replica, (args, kwargs), options=options))

    return tf.function(replicated).get_concrete_function(*args, **kwargs)


def _graph_def(concrete: Concrete) -> Any:
    """A call between _Arg and _Retval nodes, which say what the runtime would learn from the actual arguments."""
    library = tf.Graph()
    concrete.add_to_graph(library)
    graph = library.as_graph_def()
    signature, names = concrete.function_def.signature, _variable_names(concrete)
    for index, tensor in enumerate(concrete.inputs):
        arg = graph.node.add(name=f"{signature.input_arg[index].name}/{index}", op="_Arg").attr
        arg["T"].type, arg["index"].i = tensor.dtype.as_datatype_enum, index
        arg["_output_shapes"].list.shape.append(tensor.shape.as_proto())
        arg["_user_specified_name"].s = names.get(tensor.ref(), tensor.op.name).encode()
        if tensor.dtype == tf.resource:
            for content in handle_data_util.get_resource_handle_data(tensor).shape_and_type:
                arg["_handle_dtypes"].list.type.append(content.dtype)
                arg["_handle_shapes"].list.shape.append(content.shape)

    call = graph.node.add(name=concrete.graph.name, op="StatefulPartitionedCall")
    call.input.extend(node.name for node in graph.node[:-1])
    call.attr["f"].func.name = signature.name
    for key, ports in (("Tin", signature.input_arg), ("Tout", signature.output_arg)):
        call.attr[key].list.SetInParent()
        call.attr[key].list.type.extend(port.type for port in ports)
    if "_XlaMustCompile" in concrete.function_def.attr:
        call.attr["_XlaMustCompile"].CopyFrom(concrete.function_def.attr["_XlaMustCompile"])
    for index, port in enumerate(signature.output_arg):
        result = graph.node.add(name=f"{call.name}/result{index}", op="_Retval", input=[f"{call.name}:{index}"]).attr
        result["T"].type, result["index"].i = port.type, index

    stacks = tf_stack.GraphDebugInfoBuilder()
    for function in graph.library.function:
        name = function.signature.name
        stacks.AppendGraphDebugInfo(name, context.context().get_graph_debug_info(name))
    graph.debug_info.CopyFrom(stacks.Build())
    return graph


def _variable_names(concrete: Concrete) -> dict[Any, str]:
    """By the inputs that stand for their handles."""
    plain = {id(getattr(variable, "_handle", None)): variable.name for variable in concrete.variables}
    names = ((inner, getattr(outer, "variable_name", plain.get(id(outer)))) for outer, inner in concrete.graph.captures)
    return {inner.ref(): name.removesuffix(":0") for inner, name in names if name}
