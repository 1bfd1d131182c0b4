"""`to-cpu` on SavedModels."""

import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, new_graph, new_session, numbers, v1
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import function
from tensorflow.python.tpu import functional
from tensorflow.python.tpu.ops import tpu_ops
from tpu_system import TpuSystem

X, KERNEL = numbers(4, 3), numbers(3, 2, seed=1)
SPEC = tf.TensorSpec([4, 3], name="x")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rewrite(computation, x):
    def step(x):
        return computation(x)

    return v1.tpu.rewrite(step, [x])[0]


def partitioned_call(computation, x):
    @tf.function
    def cluster(x):
        return rewrite(computation, x)

    on_tpu = cluster.get_concrete_function(x)
    ordinal = tpu_ops.tpu_ordinal_selector()
    return functional.TPUPartitionedCall([x, *on_tpu.captured_inputs], ordinal, [tf.float32], on_tpu)[0]


class SavedModels(Case):
    def setUp(self):
        super().setUp()
        self.model = tf.Module()
        self.model.kernel = tf.Variable(KERNEL)

    def predict(self, x):
        return tf.nn.softmax(x @ self.model.kernel)

    def convert(self, *flags):
        """Converts the folder `tpu`, checks that only its graphs change, and returns the first of those."""
        before = files(self.folder / "tpu")
        self.atoll("to-cpu", "tpu", "-o", "cpu", *flags)
        self.assertEqual(files(self.folder / "tpu"), before)
        old, new = ({str(name): data for name, data in one.items()} for one in (before, files(self.folder / "cpu")))
        metas = [saved_model_pb2.SavedModel.FromString(one.pop("saved_model.pb")).meta_graphs for one in (old, new)]
        old.pop("fingerprint.pb", None)
        self.assertEqual(old, new)
        for old_meta, new_meta in zip(*metas, strict=True):
            self.assert_converted(old_meta.graph_def, new_meta.graph_def)
            for field in ("signature_def", "collection_def", "saver_def", "asset_file_def", "object_graph_def"):
                self.assertEqual(getattr(old_meta, field), getattr(new_meta, field))
        return metas[1][0].graph_def

    def loaded(self, serve, *flags, spec=SPEC):
        serve.__name__ = "serve"  # Clusters are named after it, and `<lambda>` is no valid name.
        self.model.serve = tf.function(serve, input_signature=[spec])
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(self.model, str(self.folder / "tpu"), self.model.serve, options)
        self.graph = self.convert(*flags)
        return tf.saved_model.load(str(self.folder / "cpu"))

    def assert_serves(self, serve, wanted, *flags):
        loaded = self.loaded(serve, *flags)
        self.assert_close(loaded.serve(X), wanted)
        self.assert_close(loaded.signatures["serving_default"](x=tf.constant(X)), wanted)

    def test_rewrite(self):
        self.assert_serves(lambda x: rewrite(self.predict, x), self.predict(X))

    def test_partitioned_call(self):
        self.assert_serves(lambda x: partitioned_call(self.predict, x), self.predict(X))

    def test_batch_function(self):
        def serve(x):
            batched = tf.function(lambda x: partitioned_call(self.predict, x))
            batched = batched.get_concrete_function(tf.TensorSpec([None, 3]))
            return tf.raw_ops.BatchFunction(
                in_tensors=[x],
                captured_tensors=batched.captured_inputs,
                f=batched,
                Tout=[tf.float32],
                num_batch_threads=1,
                max_batch_size=8,
                batch_timeout_micros=100,
                allowed_batch_sizes=[8],
            )[0]

        self.assert_serves(serve, self.predict(X))

    def test_assets(self):
        (self.folder / "words.txt").write_text("a\nb\nc\n")
        index = tf.lookup.TextFileIndex
        words = tf.lookup.TextFileInitializer(
            str(self.folder / "words.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        )
        self.model.table = tf.lookup.StaticHashTable(words, 0)

        def serve(x):
            return v1.tpu.rewrite(lambda ids: tf.gather(self.model.kernel, ids), [self.model.table.lookup(x)])[0]

        loaded = self.loaded(serve, spec=tf.TensorSpec([2], tf.string))
        self.assert_close(loaded.serve(["c", "a"]), KERNEL[[2, 0]])

    def test_training_step_with_two_replicas(self):
        def step(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.square(x @ self.model.kernel))
            self.model.kernel.assign_sub(0.01 * v1.tpu.cross_replica_sum(tape.gradient(loss, self.model.kernel)))
            return loss

        loaded = self.loaded(lambda x: tf.add_n([loss for (loss,) in v1.tpu.replicate(step, [[x[:2]], [x[2:]]])]))
        kernel = KERNEL
        for _ in range(2):
            self.assert_close(loaded.serve(X), np.sum(np.square(X @ kernel)))
            kernel = kernel - 0.01 * 2 * X.T @ X @ kernel
            self.assert_close(loaded.kernel.numpy(), kernel)

    def test_strategy_in_a_host_loop(self):
        system = TpuSystem(replicas=2)

        def step(x):
            context = tf.distribute.get_replica_context()
            return self.predict(x) + context.all_reduce("MEAN", x[:, :2]), context.all_gather(x, 0)

        def serve(x):
            total, gathered = tf.zeros([2, 2]), tf.zeros([4, 3])
            for _ in tf.range(3):
                results, everything = system.strategy.run(step, [system.distribute([x[:2], x[2:]])])
                total += system.strategy.reduce("SUM", results, axis=None)
                gathered = tf.ensure_shape(everything.values[1], [4, 3])
            return total, gathered

        y = self.predict(X) + X[:, :2]
        self.assert_serves(serve, [3 * (y[:2] + y[2:]), X])

    def test_queues_with_both_ends_in_one_function(self):
        def serve(x):
            tpu_ops.infeed_enqueue(x, [4, 3], device_ordinal=0)
            v1.tpu.rewrite(lambda: tpu_ops.outfeed_enqueue(self.predict(tpu_ops.infeed_dequeue(tf.float32, [4, 3]))))
            return tpu_ops.outfeed_dequeue(tf.float32, [4, 2], device_ordinal=0)

        self.assert_serves(serve, self.predict(X))

    def in_bfloat16(self, x):
        def body(count, y):
            return count + 1, tf.tanh(y) * tf.constant([0.5, 1.25], tf.bfloat16)

        y = tf.cast(x, tf.bfloat16) @ tf.cast(self.model.kernel, tf.bfloat16)
        return tf.cast(tf.while_loop(lambda count, _: count < 2, body, [0, y])[1], tf.float32)

    def test_bfloat16_is_kept_unless_asked(self):
        loaded = self.loaded(lambda x: rewrite(self.in_bfloat16, x))
        self.assert_close(loaded.serve(X), self.in_bfloat16(X), tolerance=1e-2)
        self.assertIn("DT_BFLOAT16", str(self.graph))

    def test_bfloat16_to_float32(self):
        wanted = np.tanh(np.tanh(X @ KERNEL) * [0.5, 1.25]) * [0.5, 1.25]
        self.assert_serves(lambda x: rewrite(self.in_bfloat16, x), wanted, "--bf16-to-f32")
        self.assertNotIn("DT_BFLOAT16", str(self.graph))

    def test_bfloat16_variables_and_signatures_keep_their_type(self):
        self.model.kernel = tf.Variable(tf.cast(KERNEL, tf.bfloat16))
        x = tf.cast(X, tf.bfloat16)
        spec = tf.TensorSpec.from_tensor(x, name="x")
        loaded = self.loaded(lambda x: rewrite(self.predict, x), "--bf16-to-f32", spec=spec)
        wanted = tf.nn.softmax(tf.cast(x, tf.float32) @ tf.cast(self.model.kernel, tf.float32))
        self.assert_close(loaded.signatures["serving_default"](x=x), tf.cast(wanted, tf.bfloat16))
        (product,) = [node for node in all_nodes(self.graph) if node.op == "MatMul"]
        self.assertEqual(product.attr["T"].type, tf.float32)

    def test_tensorflow_1_model_with_two_meta_graphs(self):
        only_what_runs = v1.ConfigProto(graph_options=v1.GraphOptions(place_pruned_graph=True))
        with new_graph(), v1.Session(config=only_what_runs) as session:
            kernel = v1.get_variable("kernel", initializer=KERNEL, use_resource=True)
            x = v1.placeholder(tf.float32, [4, 3])

            @function.Defun(capture_resource_var_by_value=False)
            def on_tpu():
                return v1.tpu.rewrite(lambda: tf.nn.softmax(x @ kernel))

            (y,) = functional.TPUPartitionedCall(
                on_tpu.captured_inputs, tpu_ops.tpu_ordinal_selector(), [tf.float32], on_tpu
            )
            v1.tpu.initialize_system()
            session.run(kernel.initializer)
            signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
            builder = v1.saved_model.Builder(str(self.folder / "tpu"))
            builder.add_meta_graph_and_variables(session, ["serve", "tpu"], signatures, strip_default_attrs=True)
            builder.add_meta_graph(["eval"], signatures)
            builder.save()
        self.convert()
        wanted = self.predict(X)
        for tags in (["serve", "tpu"], ["eval"]):
            with new_graph(), new_session() as session:
                v1.saved_model.load(session, tags, str(self.folder / "cpu"))
                self.assert_close(session.run(y.name, {x.name: X}), wanted.numpy())
