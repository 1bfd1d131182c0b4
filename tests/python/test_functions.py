"""`explain` on functions and models, as a notebook has them."""

import linecache
import tempfile
import unittest
from pathlib import Path

import numpy as np
import tensorflow as tf

import atoll

keras = tf.keras
MATRIX = tf.TensorSpec([4, 4])


def eigenvalues(x):
    y = x + 1
    return tf.linalg.eigvals(y)


EIG = ("tf.Eig", __file__, eigenvalues.__code__.co_firstlineno + 2)


def perceptron():
    return keras.Sequential([keras.Input([4]), keras.layers.Dense(8, name="hidden"), keras.layers.Dense(1)])


def training():
    model, optimizer = perceptron(), keras.optimizers.SGD(momentum=0.9)

    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model(x) ** 2)
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)

    return step


def places(report):
    return [(problem.op, problem.file, problem.line) for problem in report.problems]


class Functions(unittest.TestCase):
    def assert_trains(self, report, replicas):
        [cluster] = report.clusters
        self.assertEqual((report.ok, len(cluster["replicas"])), (True, replicas))
        # Four weights, their momenta, and the count of steps.
        self.assertEqual(sum(variable["written"] for variable in cluster["variables"]), 9)
        return cluster

    def test_each_kind_of_function_is_blamed_at_its_line(self):
        jitted = tf.function(eigenvalues, jit_compile=True)
        for report in [
            atoll.explain(jitted, MATRIX),
            atoll.explain(jitted.get_concrete_function(MATRIX)),
            atoll.explain(tf.function(eigenvalues, input_signature=[MATRIX]), tpu="v4"),
            atoll.explain(lambda x: jitted(x) + 1, np.ones([4, 4], np.float32)),
            atoll.explain(eigenvalues, MATRIX, tpu=True),
            atoll.explain(atoll.trace(jitted, x=MATRIX)),
        ]:
            self.assertEqual((report.ok, places(report)), (False, [EIG]))
        self.assertEqual(report.problems[0].source, "return tf.linalg.eigvals(y)")

    def test_a_cell_of_a_notebook_is_quoted(self):
        lines = ["def f(x):\n", "    return tf.strings.as_string(x)\n"]
        linecache.cache["<cell 3>"] = (0, None, lines, "<cell 3>")
        exec(compile("".join(lines), "<cell 3>", "exec"), scope := {"tf": tf})
        report = atoll.explain(tf.function(scope["f"], autograph=False), MATRIX, tpu=True)
        self.assertIn("&lt;cell 3&gt;:2\nreturn tf.strings.as_string(x)", report._repr_html_())

    def test_a_saved_model_has_its_lines_in_its_debug_folder(self):
        module = tf.Module()
        module.f = tf.function(eigenvalues, input_signature=[MATRIX], jit_compile=True)
        with tempfile.TemporaryDirectory() as folder:
            tf.saved_model.save(module, folder, options=tf.saved_model.SaveOptions(save_debug_info=True))
            self.assertEqual(places(atoll.explain(folder)), [EIG])

    def test_compile_warns(self):
        traced = atoll.trace(tf.function(eigenvalues, jit_compile=True), MATRIX)
        with tempfile.TemporaryDirectory() as folder, self.assertWarnsRegex(atoll.AtollWarning, "eigvals") as caught:
            atoll.compile(traced, Path(folder) / "out.mlir")
        self.assertEqual(caught.filename, __file__)

    def test_a_keras_model_knows_its_inputs(self):
        model = perceptron()
        self.assertIsNone(atoll.explain(model, tpu="v2").fits)
        [cluster] = atoll.explain(model, tpu="v2", batch=16).clusters
        self.assertEqual(cluster["cores"][0]["bytes"]["variables"], 4 * model.count_params())
        self.assertIs(atoll.explain(model, tpu="v2", batch=2**30).fits, False)

    def test_a_step_for_a_cpu(self):
        self.assert_trains(atoll.explain(training(), MATRIX, tpu="v5e"), replicas=0)

    def test_a_step_of_one_replica_or_of_all(self):
        strategy = atoll.tpu_strategy(replicas=16)
        self.assertIsInstance(strategy, tf.distribute.TPUStrategy)
        with strategy.scope():
            step, count = training(), tf.Variable(0)
        cluster = self.assert_trains(atoll.explain(tf.function(step), MATRIX), replicas=16)
        self.assertIn("hidden/kernel", " ".join(variable["handle"]["name"] for variable in cluster["variables"]))
        self.assertGreater(cluster["cores"][0]["collective_bytes"], 0)

        def counted(x):
            count.assign_add(1)
            strategy.run(step, (x,))

        self.assert_trains(atoll.explain(counted, MATRIX), replicas=16)
        with self.assertRaisesRegex(RuntimeError, "no TPU"):
            counted(tf.ones([4, 4]))

    def test_a_distributed_dataset(self):
        strategy = atoll.tpu_strategy(replicas=2)
        with strategy.scope():
            step = training()
        rows = tf.data.Dataset.from_tensor_slices(tf.ones([100, 4]))
        for is_whole, answer in [(True, (16, True)), (False, (None, None))]:
            batches = iter(strategy.experimental_distribute_dataset(rows.batch(32, drop_remainder=is_whole)))
            report = atoll.explain(lambda it: strategy.run(step, (next(it),)), batches, tpu="v3")
            self.assertEqual((self.assert_trains(report, replicas=2)["batch"], report.fits), answer)

    def test_the_host_takes_an_op_only_with_soft_placement(self):
        strategy = atoll.tpu_strategy(replicas=2)

        def on_tpu(x):
            return strategy.run(eigenvalues, (x,))

        self.assertEqual(places(atoll.explain(on_tpu, MATRIX)), [EIG])
        self.addCleanup(tf.config.set_soft_device_placement, False)
        tf.config.set_soft_device_placement(True)
        soft = atoll.explain(on_tpu, MATRIX)
        self.assertEqual((soft.ok, [op["op"]["op"] for op in soft.clusters[0]["host_ops"]]), (True, ["tf.Eig"]))

    def test_a_tpu_needs_shapes_that_no_data_decide(self):
        strategy = atoll.tpu_strategy(replicas=2, cores_per_replica=2)
        with strategy.scope():
            weights = tf.Variable(tf.ones([4, 4]))
        report = atoll.explain(lambda x: tf.reshape(x @ weights, [tf.cast(x[0, 0], tf.int32), -1]), MATRIX)
        self.assertEqual([(problem.op, problem.kind) for problem in report.problems], [("tf.Reshape", "not-constant")])
        self.assertEqual(len(report.clusters[0]["cores"]), 2)


if __name__ == "__main__":
    unittest.main()
