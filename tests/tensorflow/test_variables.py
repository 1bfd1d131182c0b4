"""`to-cpu` on the variables that replicas and their hosts write, and on what a fetch runs."""

import contextlib

import numpy as np
import tensorflow as tf
from harness import Case, names, new_graph, session_of, v1
from tensorflow.python.tpu import tpu
from tensorflow.python.tpu.tpu_replication import outside_compilation

raw = tf.raw_ops
INPUTS = [[1.0], [2.0], [4.0], [8.0]]


def after(update, x):
    with tf.control_dependencies([update]):
        return tf.identity(x)


def add(variable, x):
    return after(variable.assign_add(x, read_value=False), x)


def in_branch(body):
    return lambda x: tf.cond(x > 0, lambda: body(x), lambda: x)


def twice(body):
    return lambda x: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, body(y)), [0, x])[1]


def on_host(body):
    return lambda x: outside_compilation(body, x * 1) + 0


class Variables(Case):
    @contextlib.contextmanager
    def started(self, graph):
        """A session of the converted graph, and a function that reads its variables."""
        with graph.as_default():
            start, values = v1.global_variables_initializer(), [v.read_value() for v in v1.global_variables()]
        with session_of(self.to_cpu(graph)) as session:
            session.run(start.name)
            yield session, lambda: session.run(names(values))

    def assert_total(self, make_step, wanted, kinds=(True, False)):
        """Fetches only one replica's result, which still runs all."""
        for v2 in kinds:
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                total = tf.Variable(0.0, name="total")
                outputs = v1.tpu.replicate(make_step(total), INPUTS)
                with self.started(graph) as (session, values):
                    session.run(outputs[1][0].name)
                    self.assert_close(values(), [wanted])

    def test_host_updates_happen_in_every_replica(self):
        places = {
            "plain": (on_host, 15),
            "call on the host": (lambda body: on_host(tf.function(body)), 15),
            "call in a call": (lambda body: on_host(tf.function(lambda x: tf.function(body)(x))), 15),
            "branch on the host": (lambda body: on_host(in_branch(body)), 15),
            "loop on the host": (lambda body: on_host(twice(body)), 30),
            "host in a branch": (lambda body: in_branch(on_host(body)), 15),
            "host in a loop": (lambda body: twice(on_host(body)), 30),
            "host in a call": (lambda body: tf.function(on_host(body)), 15),
            "host in a fused loop": (lambda body: twice(lambda x: on_host(body)(v1.tpu.cross_replica_sum(x))), 300),
        }
        for name, (place, wanted) in places.items():
            with self.subTest(name):
                self.assert_total(lambda total, place=place: place(lambda x: add(total, x)), wanted)
                self.assertNotIn("warning", self.notes)

    def test_host_and_device_update_one_variable(self):
        def make_step(total):
            return lambda x: on_host(lambda y: add(total, y))(after(total.assign_add(100.0), x))

        self.assert_total(make_step, 115, kinds=[True])

    def test_different_writes_keep_the_first_and_are_named(self):
        places = {"plain": (lambda body: body, 1), "call": (tf.function, 1), "loop": (twice, 2)}
        for name, (place, wanted) in places.items():
            with self.subTest(name):
                self.assert_total(lambda total, place=place: place(lambda x: add(total, x)), wanted)
                self.assertIn("`total`", self.notes)

    def test_write_under_a_different_predicate_is_named(self):
        self.assert_total(lambda total: lambda x: tf.cond(x < 3, lambda: add(total, 1.0), lambda: x), 1)
        self.assertIn("`total`", self.notes)

    def test_equal_writes_are_not_named(self):
        self.assert_total(lambda total: twice(lambda x: after(add(total, v1.tpu.cross_replica_sum(x)), x)), 30)
        self.assertNotIn("warning", self.notes)

    def test_each_replica_reads_its_own_write(self):
        with new_graph() as graph:
            total = tf.Variable(100.0)
            outputs = v1.tpu.replicate(lambda x: total.assign_add(x) + 0, INPUTS)
        with self.started(graph) as (session, _):
            self.assert_close(session.run(names(outputs)), [101, 102, 104, 108])
            self.assert_close(session.run(names(outputs)), [102, 103, 105, 109])

    def test_variable_is_first_assigned_on_the_tpu(self):
        with new_graph() as graph:
            total = tf.Variable(0.0)
            outputs = v1.tpu.replicate(lambda x: total.assign(x) + 0, INPUTS)
        with session_of(self.to_cpu(graph)) as session:
            self.assert_close(session.run(names(outputs)), INPUTS)

    def test_one_variable_as_the_input_of_every_replica(self):
        with new_graph() as graph:
            total = tf.Variable(0.0)

            @tf.function
            def train(*handles):
                handle = raw.TPUReplicatedInput(inputs=handles, is_mirrored_variable=True)

                def step():
                    return raw.AssignAddVariableOp(resource=handle, value=1.0)

                v1.tpu.replicate(step, [[], []])
                return 0

            done = train(total.handle, tf.identity(total.handle))
        with self.started(graph) as (session, values):
            session.run(done.name)
            self.assert_close(values(), [1])

    def test_fetch_runs_only_its_own_updates(self):
        with new_graph() as graph:
            a, b, counter, unused = (tf.Variable(0.0) for _ in range(4))
            fed = v1.placeholder(tf.float32, [])

            def step(x, y, z):
                unused.assign_add(1.0)
                return add(a, x), add(b, y + z), a + b

            status, outputs = tpu.split_compile_and_replicate(step, [[1.0, fed, counter.assign_add(1.0)]] * 2)
        with self.started(graph) as (session, values):
            session.run(names([status, outputs[1][2]]))
            self.assert_close(values(), [0, 0, 0, 0])
            session.run(outputs[0][0].name)
            self.assert_close(values(), [1, 0, 0, 0])
            session.run(outputs[1][1].name, {fed.name: 10})
            self.assert_close(values(), [1, 11, 1, 0])

    def test_replicas_see_the_writes_before_them(self):
        with new_graph() as graph:
            total = tf.Variable(0.0)
            slow = tf.reduce_sum(tf.random.uniform([500, 500]) @ tf.zeros([500, 500]))
            first = v1.tpu.replicate(lambda x: total.assign_add(x) + 0, [[total.assign(slow + 5)]] * 2)
            second = v1.tpu.replicate(lambda x: total.assign_add(x) + 0, first)
        with self.started(graph) as (session, values):
            self.assert_close([session.run(names(second)), values()], [[20, 20], [20]])

    def test_cluster_in_a_loop_or_a_branch_of_the_host(self):
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                total = tf.Variable(1.0)

                def step(x, total=total):
                    return total.assign_add(v1.tpu.cross_replica_sum(twice(tf.negative)(x))) + 0

                def body(x, step=step):
                    return v1.tpu.replicate(step, [[x], [x]])[1][0]

                looped, skipped = twice(body)(1.0), in_branch(body)(tf.constant(-1.0))
                with self.started(graph) as (session, values):
                    self.assert_close([session.run(names([looped, skipped])), values()], [[9, -1], [9]])

    def test_trips_of_a_loop_do_not_overlap(self):
        def make_step(total):
            def body(count, x):
                slow = tf.reduce_sum(tf.random.uniform([200, 200]) @ tf.zeros([200, 200]))
                return count + 1, after(total.assign(total + slow + 1, read_value=False), x)

            return lambda x: tf.while_loop(lambda count, _: count < 8, body, [0, x])[1]

        self.assert_total(make_step, 8)

    def test_tensor_arrays_of_tensorflow_1(self):
        def step(x):
            squares = tf.map_fn(lambda y: y * v1.tpu.cross_replica_sum(y), x)
            return tf.scan(tf.add, squares)

        xs = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
        self.assert_close(self.on_cpu(step, xs, v2=False), list(np.cumsum(xs * xs.sum(0), 1)))
