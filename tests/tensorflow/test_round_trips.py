"""Graphs that are read and written again, or compiled, compute what they did."""

import os
import pathlib
import subprocess
import unittest

import export
import make_models
import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, names, new_graph, numbers, session_of, v1


def run_as_function(graph_def, arguments, steps):
    """Runs a graph with `_Arg` nodes, all of it each step. Returns each step's results, and the variables."""
    graph_def = v1.GraphDef.FromString(graph_def.SerializeToString())
    parameters = sorted((node for node in graph_def.node if node.op == "_Arg"), key=lambda node: node.attr["index"].i)
    returns = sorted((node for node in graph_def.node if node.op == "_Retval"), key=lambda node: node.attr["index"].i)
    for node in parameters + returns:
        dtype, key = node.attr["T"].type, "dtype" if node.op == "_Arg" else "T"
        node.op = "Placeholder" if node.op == "_Arg" else "Identity"
        node.ClearField("attr")
        node.attr[key].type = dtype
    with new_graph(), v1.Session() as session:
        inputs = [make() for make in arguments]
        variables = [one for one in inputs if isinstance(one, tf.Variable)]
        bound = {node.name: getattr(one, "handle", one) for node, one in zip(parameters, inputs, strict=True)}
        ops = [node.name for node in graph_def.node if node.op != "Placeholder"]
        ops = tf.import_graph_def(graph_def, bound, ops, name="step")
        session.run(v1.variables_initializer(variables))
        results = [session.run([ops, [f"step/{node.name}:0" for node in returns]])[1] for _ in range(steps)]
        return results, session.run(variables)


class RoundTrips(Case):
    def test_cpu_graph(self):
        @tf.function
        def scaled(x):
            return tf.strings.to_number(tf.strings.as_string(x * 2, precision=3))

        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                x = v1.placeholder(tf.float32, [None, 3], name="x")
                total = v1.get_variable("total", initializer=numbers(3), use_resource=v2)
                body = lambda n, y: (n + 1, tf.cond(n > 0, lambda: tf.tanh(y), lambda: y * y))  # noqa: E731
                y = tf.while_loop(lambda n, _: n < 3, body, [0, x + total])[1]
                gradient = tf.gradients(y, x)[0]
                with tf.control_dependencies([y, gradient]):
                    update = tf.identity(total.assign_add(tf.reduce_sum(scaled(y), 0)))
                old, fetches = graph.as_graph_def(), names([y, gradient, update])

                def run(graph_def, fetches=fetches):
                    with session_of(graph_def) as session:
                        session.run("total/Assign")
                        return [session.run(fetches, {"x:0": numbers(2, 3)}) for _ in range(2)]

                self.assert_close(run(self.through(old, "translate")), run(old))
                self.atoll("translate", "--graphdef-to-mlir", "in.pb", "-o", "graph.mlir", "--mlir-print-debuginfo")
                self.atoll("translate", "--mlir-to-graphdef", "graph.mlir", "-o", "graph.pbtxt")
                self.atoll("translate", "graph.pbtxt", "-o", "again.pb")
                self.assert_close(run(v1.GraphDef.FromString((self.folder / "again.pb").read_bytes())), run(old))

    def test_compiled_xla_cpu_step(self):
        step = make_models.xla_cpu().function
        old = export._graph_def(export._main_function(step, None))
        new = self.through(old, "compile")
        self.assertRegex(" ".join(node.op for node in all_nodes(new)), "XlaLaunch|XlaRun")
        generator = np.random.default_rng(0)
        batch = [generator.integers(256, size=[32, 784], dtype="uint8"), generator.integers(10, size=32, dtype="int32")]
        dtypes = [node.attr["_handle_dtypes"].list.type[0] for node in old.node if "_handle_dtypes" in node.attr]
        values = [
            tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype).numpy()
            for handle, dtype in zip(step.captured_inputs, dtypes, strict=True)
        ]
        arguments = [lambda value=value: tf.constant(value) for value in batch]
        arguments += [lambda value=value: tf.Variable(value) for value in values]
        wanted = run_as_function(old, arguments, steps=3)
        self.assertLess(wanted[0][2][0], wanted[0][0][0], "the original step does not learn")
        self.assert_close(run_as_function(new, arguments, steps=3), wanted, tolerance=1e-4)

    def test_compiled_saved_model(self):
        model = tf.Module()
        model.kernel = tf.Variable(numbers(3, 2), name="kernel")
        dense = tf.function(lambda x: tf.tanh(x @ model.kernel), jit_compile=True)
        serve = tf.function(lambda x: {"y": dense(x) + 1}, input_signature=[tf.TensorSpec([4, 3], name="x")])
        tf.saved_model.save(model, str(self.folder / "model"), serve)
        self.atoll("compile", "model", "-o", "out.pb")
        with session_of(v1.GraphDef.FromString((self.folder / "out.pb").read_bytes())) as session:
            handle = session.graph.get_tensor_by_name("kernel:0")
            session.run(tf.raw_ops.AssignVariableOp(resource=handle, value=numbers(3, 2)))
            got = session.run("StatefulPartitionedCall:0", {"serving_default_x:0": numbers(4, 3)})
        self.assert_close(got, serve(numbers(4, 3)))


@unittest.skipUnless("ATOLL_TEST_MODELS" in os.environ, "no folder of models was given")
class TracedModels(Case):
    def models(self):
        models = sorted(pathlib.Path(os.environ["ATOLL_TEST_MODELS"]).glob("*.pb"))
        self.assertTrue(models, "the folder has no .pb files")
        return models

    def tf_ref(self, *arguments):
        command = [os.environ["ATOLL_TEST_TF_REF"], *map(str, arguments)]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, (run.stdout + run.stderr)[-2000:])

    def test_imports_are_equivalent(self):
        flags = ["--graphdef-to-mlir", "--tf-graph-as-function"]
        for model in self.models():
            with self.subTest(model.name):
                self.atoll("translate", model, *flags, "-o", "ours.mlir")
                self.tf_ref(model, *flags, "-o", "theirs.mlir")
                self.tf_ref("ours.mlir", "--equivalent-to=theirs.mlir")

    def test_compiled_graphs_are_read_back(self):
        for model in self.models():
            with self.subTest(model.name):
                self.atoll("compile", model, "-o", "out.pb")
                self.tf_ref("out.pb", "--graphdef-to-mlir", "--tf-graph-as-function", "-o", "back.mlir")
