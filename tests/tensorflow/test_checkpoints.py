"""`to-cpu` on the `.meta` graphs of TensorFlow 1, with infeed and outfeed."""

import contextlib

import numpy as np
import tensorflow as tf
from harness import Case, new_graph, new_session, numbers, session_of, v1
from tensorflow.python.tpu import training_loop
from tensorflow.python.tpu.ops import tpu_ops

SHAPES = [[2, 3], [2, 1]]
HOST = "/job:tpu_worker/task:0/device:CPU:0"


def dense(x):
    with v1.variable_scope("dense", reuse=v1.AUTO_REUSE, use_resource=True):
        return tf.tanh(x @ v1.get_variable("kernel", [3, 1]) + v1.get_variable("bias", [1]))


class Checkpoints(Case):
    def setUp(self):
        super().setUp()
        self.prefix = str(self.folder / "model.ckpt")
        with new_graph(), new_session() as session:
            dense(tf.zeros([1, 3]))
            session.run(v1.global_variables_initializer())
            self.kernel, self.bias = session.run(v1.global_variables())
            v1.train.Saver().save(session, self.prefix, write_meta_graph=False)

    @contextlib.contextmanager
    def restored(self):
        """A session with the converted default graph, and the variables of the checkpoint."""
        old = v1.train.Saver(sharded=True).export_meta_graph(self.prefix + ".meta")
        self.atoll("to-cpu", "model.ckpt.meta", "-o", "cpu.meta")
        new = v1.MetaGraphDef.FromString((self.folder / "cpu.meta").read_bytes())
        self.assert_converted(old.graph_def, new.graph_def)
        self.assertEqual((old.saver_def, old.collection_def), (new.saver_def, new.collection_def))
        with new_graph(), new_session() as session:
            v1.train.import_meta_graph(new).restore(session, self.prefix)
            yield session

    def test_checkpoint_restores(self):
        with new_graph(), tf.device(HOST):
            x = v1.placeholder(tf.float32, [4, 3], name="x")
            v1.add_to_collection("outputs", v1.tpu.batch_parallel(dense, [x], num_shards=2)[0])
            with self.restored() as session:
                got = session.run(v1.get_collection("outputs"), {"x:0": numbers(4, 3)})
        self.assert_close(got, np.tanh(numbers(4, 3) @ self.kernel + self.bias))

    def test_infeed_and_outfeed(self):
        def step():
            x, y = tpu_ops.infeed_dequeue_tuple([tf.float32] * 2, SHAPES)
            return tpu_ops.outfeed_enqueue(dense(x) - y)

        batches = [numbers(*shape, seed=replica) for replica in range(2) for shape in SHAPES]
        wanted = [np.tanh(x @ self.kernel + self.bias) - y for x, y in (batches[:2], batches[2:])]
        with new_graph():
            v1.tpu.replicate(step, [[], []])
            enqueues = [tpu_ops.infeed_enqueue_tuple(batches[:2], SHAPES, device_ordinal=n).name for n in range(2)]
            dequeues = [tpu_ops.outfeed_dequeue(tf.float32, [2, 1], device_ordinal=n).name for n in (1, 0)]
            with self.restored() as session:
                session.run(enqueues)
                feeds = dict(zip(self.listed("infeed"), batches, strict=True))
                self.assert_close(session.run(self.listed("outfeed"), feeds), wanted)
                self.assert_close(session.run(dequeues, feeds), wanted[::-1])

    def test_training_loop_takes_one_row_for_each_step(self):
        def step():
            x, y = tpu_ops.infeed_dequeue_tuple([tf.float32] * 2, SHAPES)
            loss = tf.reduce_mean(tf.square(dense(x) - y))
            optimizer = v1.tpu.CrossShardOptimizer(v1.train.GradientDescentOptimizer(0.5))
            return [optimizer.minimize(loss), tpu_ops.outfeed_enqueue_tuple([loss])]

        xs, ys = numbers(2, 3, 2, 3), numbers(2, 3, 2, 1, seed=1)  # By replica, and then by step.
        kernel, bias, losses = tf.Variable(self.kernel), tf.Variable(self.bias), []
        for index in range(3):
            with tf.GradientTape() as tape:
                losses.append(tf.reduce_mean(tf.square(tf.tanh(xs[:, index] @ kernel + bias) - ys[:, index]), [1, 2]))
                mean = tf.reduce_mean(losses[-1])
            for variable, gradient in zip((kernel, bias), tape.gradient(mean, (kernel, bias)), strict=True):
                variable.assign_sub(0.5 * gradient)
        wanted = [list(np.transpose(losses)), kernel.numpy(), bias.numpy()]

        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2):
                dense(tf.zeros([1, 3]))
                train = [op.name for op in v1.tpu.replicate(lambda: training_loop.repeat(3, step), [[], []])]
                v1.get_default_graph().clear_collection("train_op")  # It names an op inside the loop's body.
                with self.restored() as session:
                    inputs = sorted(self.listed("infeed"), key=lambda name: "replica_1" in name)
                    feeds = dict(zip(inputs, [xs[0], ys[0], xs[1], ys[1]], strict=True))
                    got, _ = session.run([self.listed("outfeed"), train], feeds)
                    self.assert_close([got, session.run(v1.global_variables())], wanted)
                    with self.assertRaises(tf.errors.InvalidArgumentError):
                        session.run(train, {name: rows[:2] for name, rows in feeds.items()})

    def test_infeed_inside_a_function_that_runs_once(self):
        @tf.function
        def step():
            tpu_ops.outfeed_enqueue(-tpu_ops.infeed_dequeue(tf.float32, [2, 3]))
            return 0

        with new_graph() as graph:
            v1.tpu.rewrite(step)
        with session_of(self.to_cpu(graph)) as session:
            got = session.run(self.listed("outfeed"), {self.listed("infeed")[0]: numbers(2, 3)})
        self.assert_close(got, -numbers(2, 3))
