"""Graphs that hold JAX programs, through each job that looks inside them."""

import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, numbers, session_of
from jax_models import CHOLESKY, DETERMINANT, EXPANDED, RUNNABLE, jax, jax2tf, jnp

ROUND_TRIP = "opt", "--tf-xla-call-module-deserialization", "--tf-xla-call-module-serialization"


def result(graph, x):
    with session_of(graph) as session:
        return session.run("y:0", {"x:0": x})


def module_of(graph):
    (node,) = [node for node in all_nodes(graph) if node.op == "XlaCallModule"]
    return node.attr["module"].s


class Jax(Case):
    def run_in_atoll(self, graph, x):
        (self.folder / "in.pb").write_bytes(graph.SerializeToString())
        np.savez(self.folder / "in.npz", x=x)
        self.atoll("run", "in.pb", "--inputs", "in.npz", "-o", "out.npz")
        with np.load(self.folder / "out.npz") as results:
            return results["y"]

    def test_written_again_refined_and_run(self):
        for name, model in RUNNABLE.items():
            with self.subTest(name):
                graph = model.graph("cpu", "tpu").as_graph_def()
                wanted, again = result(graph, model.x), self.through(graph, *ROUND_TRIP)
                self.assertNotEqual(module_of(again), module_of(graph))
                np.testing.assert_array_equal(result(again, model.x), wanted)
                self.assert_close(self.run_in_atoll(graph, model.x), wanted, 1e-4)
                if model.shapes:
                    self.assert_refined(model, wanted)

    def assert_refined(self, model, wanted):
        graph = model.graph("cpu", is_open=False).as_graph_def()
        for node in graph.node:
            node.attr.pop("_output_shapes", None)
            if node.op == "XlaCallModule":
                node.attr["Sout"].list.shape[0].CopyFrom(tf.TensorShape(None).as_proto())
        infer = "opt", "--tf-shape-inference=enable-stablehlo-propagation=true"
        refined = self.through(graph, *infer)
        self.assertNotEqual(module_of(refined), module_of(graph))
        self.assert_close(result(refined, model.x), wanted)
        self.atoll(*infer, "in.pb", "-o", "out.mlir")
        self.assertRegex((self.folder / "out.mlir").read_text(), f"-> .*tensor<{'x'.join(map(str, wanted.shape))}x")

    def test_modules_for_tpus_move_to_a_cpu(self):
        for name in ["attention", "dropout", "sharded", *EXPANDED]:
            with self.subTest(name):
                model = (RUNNABLE | EXPANDED)[name]
                moved = self.to_cpu(model.graph("tpu"))
                self.assert_close(result(moved, model.x), model.function(model.x), 1e-4)

    def test_lapack_is_avoided(self):
        graph, wanted = CHOLESKY.graph("cpu", "tpu"), CHOLESKY.function(CHOLESKY.x)
        self.assert_close(result(self.to_cpu(graph), CHOLESKY.x), wanted)
        self.assert_close(self.run_in_atoll(graph.as_graph_def(), CHOLESKY.x), wanted)

    def test_a_custom_call_of_tpus_is_named(self):
        (self.folder / "in.pb").write_bytes(DETERMINANT.graph("tpu").as_graph_def().SerializeToString())
        self.atoll("to-cpu", "in.pb", "-o", "out.pb", status=1)
        self.assertIn("custom call `LuDecomposition`", self.notes)

    def test_functions_of_tensorflow_are_called_back(self):
        def call(function):
            shape = jax.ShapeDtypeStruct((3,), np.float32)
            return jax2tf.call_tf(function, call_tf_graph=True, ordered=True, output_shape_dtype=shape)

        convert = jax2tf.convert(lambda x: call(tf.square)(jnp.cos(call(tf.sin)(x))), with_gradient=False)
        with tf.Graph().as_default() as graph:
            tf.identity(convert(tf.compat.v1.placeholder(tf.float32, [3], "x")), name="y")
        x, graph = numbers(3), graph.as_graph_def()
        for form in graph, self.through(graph, *ROUND_TRIP):
            self.assert_close(self.run_in_atoll(form, x), np.cos(np.sin(x)) ** 2)
