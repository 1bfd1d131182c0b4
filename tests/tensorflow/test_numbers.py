"""`to-cpu` on sums in bfloat16, and on random numbers."""

import numpy as np
import tensorflow as tf
from harness import Case, names, new_graph, session_of, v1
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.python.framework import function

raw = tf.raw_ops
N = 1024  # A sum of ones that is rounded to bfloat16 after each term stops at 256.


def image(x, *shape):
    return tf.reshape(x, [1, *shape])


def zeros():
    return tf.zeros([N], tf.int32)


# Each adds up N ones.
SUMS = {
    "Sum": lambda x: tf.reduce_sum(tf.tile(x[:, None], [1, 3]), 0),
    "Mean": lambda x: tf.reduce_mean(tf.tile(x[:, None], [1, 3]), 0) * N,
    "AddN": lambda x: tf.add_n([x[:1]] * N),
    "Cumsum": lambda x: tf.cumsum(x)[-1],
    "MatMul": lambda x: x[None] @ x[:, None],
    "BatchMatMul": lambda x: x[None, None] @ tf.tile(x[None, :, None], [2, 1, 3]),
    "Einsum": lambda x: tf.einsum("ab->b", tf.tile(x[:, None], [1, 3])),
    "BiasAddGrad": lambda x: raw.BiasAddGrad(out_backprop=tf.tile(x[:, None], [1, 4])),
    "L2Loss": lambda x: tf.nn.l2_loss(x) * 2,
    "EuclideanNorm": lambda x: tf.square(tf.math.reduce_euclidean_norm(x)),
    "Softmax": lambda x: 1 / tf.nn.softmax(x),
    "AvgPool": lambda x: tf.nn.avg_pool2d(image(x, 32, 32, 1), 32, 1, "VALID") * N,
    "AvgPool3D": lambda x: tf.nn.avg_pool3d(image(x, 4, 16, 16, 1), [4, 16, 16], 1, "VALID") * N,
    "Conv2D": lambda x: tf.nn.conv2d(image(x, 32, 32, 1), tf.reshape(x, [32, 32, 1, 1]), 1, "VALID"),
    "Conv2DBackpropFilter": lambda x: v1.nn.conv2d_backprop_filter(
        image(x, 32, 32, 1), [1, 1, 1, 1], image(x, 32, 32, 1), [1] * 4, "VALID"
    ),
    "Depthwise": lambda x: tf.nn.depthwise_conv2d(image(x, 32, 32, 1), tf.reshape(x, [32, 32, 1, 1]), [1] * 4, "VALID"),
    "BatchNorm": lambda x: v1.nn.fused_batch_norm(image(x, 32, 32, 1), [1.0], [0.0])[1] * N,
    "SegmentSum": lambda x: tf.math.segment_sum(x, zeros()),
    "SegmentSumV2": lambda x: raw.SegmentSumV2(data=x, segment_ids=zeros(), num_segments=1),
    "UnsortedSegmentSum": lambda x: tf.math.unsorted_segment_sum(x, zeros(), 1),
    "ScatterNd": lambda x: tf.scatter_nd(zeros()[:, None], x, [1]),
    "TensorScatterAdd": lambda x: tf.tensor_scatter_nd_add(x[:1] * 0, zeros()[:, None], x),
    "in a call": tf.function(lambda x: tf.cumsum(x)[-1]),
    "in a branch": lambda x: tf.cond(x[0] > 0, lambda: tf.cumsum(x)[-1], lambda: x[0]),
    "in a loop": lambda x: tf.while_loop(lambda y: y < 2, lambda y: [y * tf.cumsum(x)[-1]], [x[0]])[0],
}


class Sums(Case):
    def test_every_sum_accumulates_in_float32(self):
        def step(x):
            return [tf.cast(total(tf.cast(x, tf.bfloat16)), tf.float32) for total in SUMS.values()]

        for replicas, v2 in [(1, True), (2, False)]:
            for results in self.on_cpu(step, [np.ones(N)] * replicas, v2):
                for name, result in zip(SUMS, results, strict=True):
                    with self.subTest(name, replicas=replicas):
                        self.assert_close(result, np.full_like(result, N))

    def test_sum_over_replicas(self):
        def step(x):
            x = tf.cast(x, tf.bfloat16)
            sums = v1.tpu.cross_replica_sum(x), gen_xla_ops.xla_all_reduce(x, [[*range(9)]], "Add", "CrossReplica")
            return [tf.cast(one, tf.float32) for one in sums]

        self.assert_close(self.on_cpu(step, [256] + [1] * 8), [[264, 264]] * 9)

    def test_scatter_into_a_variable(self):
        with new_graph() as graph:
            rows, cells = (tf.Variable(tf.zeros([2, 1], tf.bfloat16)) for _ in range(2))

            def step():
                ones = tf.ones([N, 1], tf.bfloat16)
                add = raw.ResourceScatterAdd(resource=rows.handle, indices=zeros(), updates=ones[0, 0])
                return add, raw.ResourceScatterNdSub(ref=cells.handle, indices=zeros()[:, None], updates=ones)

            train, start = v1.tpu.rewrite(step), v1.global_variables_initializer()
            values = [rows.read_value(), cells.read_value()]
        with session_of(self.to_cpu(graph)) as session:
            session.run(start.name)
            session.run(names(train))
            self.assert_close(session.run(names(values)), [np.array([[N], [0]]), np.array([[-N], [0]])])

    def test_op_with_no_bfloat16_kernel(self):
        got = self.on_cpu(lambda x: tf.cast(tf.math.rint(tf.cast(x, tf.bfloat16)), tf.float32), [1.25, 2.75])
        self.assert_close(got, [1, 3])


class RandomNumbers(Case):
    def test_replicas_differ_and_runs_repeat(self):
        def draw():
            return tf.random.uniform([8])

        def step(x):
            legacy = function.Defun(func_name="legacy")(lambda: tf.random.uniform([8], seed=5))
            summed = tf.function(lambda: draw() + v1.tpu.cross_replica_sum(x))
            return [
                draw(),
                tf.random.normal([8], seed=3),
                tf.random.shuffle(tf.range(32)),
                tf.random.categorical(tf.zeros([1, 9]), 16),
                tf.function(draw)(),
                legacy(),
                summed(),
                tf.function(draw, jit_compile=True)(),
                tf.cond(x > 0, draw, lambda: tf.zeros([8])),
                tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y + draw()), [0, tf.zeros([8])])[1],
            ]

        for v2 in (True, False):
            first, second = (self.on_cpu(step, [1] * 4, v2, seed=7) for _ in range(2))
            self.assert_close(first, second)
            for index, draws in enumerate(zip(*first, strict=True)):
                with self.subTest(index=index, control_flow_v2=v2):
                    self.assertEqual(len({one.tobytes() for one in draws}), 4)

    def test_no_two_ops_share_a_stream(self):
        got = self.on_cpu(lambda _: [tf.random.uniform([4]) for _ in range(6)], [0] * 6, seed=1)
        self.assertEqual(len({one.tobytes() for one in tf.nest.flatten(got)}), 36)

    def test_stateless_numbers_follow_their_seed(self):
        got = self.on_cpu(lambda _: tf.random.stateless_uniform([4], [1, 2]), [0, 0], seed=1)
        self.assert_close(got, [tf.random.stateless_uniform([4], [1, 2])] * 2)
