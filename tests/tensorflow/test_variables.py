"""`to-cpu` on the variables that replicas and their hosts write, and on what a fetch runs."""

import contextlib
import itertools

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


def plain(body):
    return lambda x: body(x)


def in_branch(body):
    return lambda x: tf.cond(x > 0, lambda: body(x), lambda: x)


def twice(body):
    return lambda x: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, body(y)), [0, x])[1]


def on_host(body):
    return lambda x: outside_compilation(body, x * 1) + 0


def slowly(x):
    """`x`, after long enough for the other replicas to get ahead."""
    return x + tf.reduce_sum(tf.random.uniform([150, 150]) @ tf.fill([150, 150], x * 0))


def read_and_assign(variable, x):
    return after(variable.assign(slowly(variable + x), read_value=False), x)


def add_by_name(name, x):
    handle = raw.VarHandleOp(dtype=tf.float32, shape=[], shared_name=name)
    return after(raw.AssignAddVariableOp(resource=handle, value=x), x)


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
            "host beside an exchange": (lambda body: twice(lambda x: on_host(body)(v1.tpu.cross_replica_sum(x))), 300),
        }
        for (name, (place, wanted)), update in itertools.product(places.items(), [add, read_and_assign]):
            with self.subTest(name, update=update.__name__):
                self.assert_total(lambda total, f=update, place=place: place(lambda x: f(total, x)), wanted)
                self.assertNotIn("warning", self.notes)

    def test_host_updates_around_an_exchange(self):
        def make_step(total):
            update = on_host(lambda x: read_and_assign(total, x))
            return lambda x: on_host(lambda y: add(total, y))(update(v1.tpu.cross_replica_sum(update(x))))

        self.assert_total(make_step, 135)

    def test_host_update_in_some_replicas(self):
        def make_step(total):
            return lambda x: tf.cond(x > 1, lambda: on_host(lambda y: read_and_assign(total, y))(x), lambda: x)

        self.assert_total(make_step, 14)

    def test_branch_or_loop_in_the_middle_of_a_host_update(self):
        def branch(total, x):
            old = slowly(total + 0)
            return after(total.assign(tf.cond(x > 1, lambda: old + x, lambda: old), read_value=False), x)

        def loop(total, x):
            old = twice(lambda y: add(total, y))(total + 0)
            return after(total.assign(slowly(old + x), read_value=False), x)

        for update, wanted in [(branch, 14), (loop, 15)]:
            self.assert_total(lambda total, update=update: on_host(lambda x: update(total, x)), wanted)

    def test_any_fetch_runs_all_host_updates(self):
        with new_graph() as graph:
            a, b = tf.Variable(0.0), tf.Variable(0.0)

            def host(x):
                old = a + 0
                return old, after(a.assign(old + x, read_value=False), x), read_and_assign(b, x)

            outputs = v1.tpu.replicate(lambda x: outside_compilation(host, x * 1), INPUTS)
        with self.started(graph) as (session, values):
            for output, wanted in zip(outputs[0], [[15, 15], [30, 30], [45, 45]], strict=True):
                session.run(output.name)
                self.assert_close(values(), wanted)

    def test_host_and_device_update_one_variable(self):
        def make_step(total):
            return lambda x: on_host(lambda y: add(total, y))(after(total.assign_add(100.0), x))

        self.assert_total(make_step, 115)

    def test_host_update_does_not_undo_a_write_on_the_device(self):
        def make_step(total):
            def step(x):
                late = tf.cond(x < 2, lambda: slowly(x), lambda: x)
                return on_host(lambda y: read_and_assign(total, y))(add(total, late * 100) * 0 + x)

            return step

        self.assert_total(make_step, 115)

    def test_host_and_device_update_one_variable_in_a_call_branch_or_loop(self):
        def both(total, x):
            return on_host(lambda y: add(total, y))(add(total, 100.0) * 0 + x)

        places = {
            "call": (tf.function, 115),
            "branch": (in_branch, 115),
            "loop": (twice, 230),
            "nested": (lambda body: twice(tf.function(in_branch(body))), 230),
        }
        for name, (place, wanted) in places.items():
            with self.subTest(name):
                self.assert_total(lambda total, place=place: place(lambda x: both(total, x)), wanted)

    def test_one_branch_writes_on_the_host_and_one_on_the_device(self):
        def make_step(total):
            return lambda x: tf.cond(x > 3, lambda: on_host(lambda y: add(total, y))(x), lambda: add(total, x))

        self.assert_total(make_step, 13)

    def test_variable_that_is_opened_by_name(self):
        places = {
            "plain": (lambda body: body, 1),
            "call": (tf.function, 1),
            "branch": (in_branch, 1),
            "loop": (twice, 2),
            "nested": (lambda body: twice(in_branch(tf.function(body))), 2),
            "loop with an exchange": (lambda body: twice(lambda x: body(x) + 0 * v1.tpu.cross_replica_sum(x)), 2),
        }
        for name, (place, wanted) in places.items():
            with self.subTest(name):
                self.assert_total(lambda _, place=place: place(lambda x: add_by_name("total", x)), wanted)
                self.assertIn("`total`", self.notes)

    def test_variable_that_is_both_passed_and_opened_by_name(self):
        with new_graph() as graph:
            total = tf.Variable(100.0, name="total")

            def step(x):
                return after(tf.function(lambda y: add_by_name("total", y))(add(total, x)), x) * 0 + 0

            def read_after(x):
                with tf.control_dependencies([step(x)]):
                    return total + 0

            @tf.function
            def train():
                return v1.tpu.replicate(read_after, INPUTS)

            outputs = train()
        with self.started(graph) as (session, values):
            self.assert_close([session.run(names(outputs)), values()], [[102, 104, 108, 116], [102]])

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

    def test_copies_on_several_cores_are_all_written(self):
        for v2, (place, wanted) in itertools.product([True, False], [(tf.function, 1), (in_branch, 1), (twice, 2)]):
            with self.subTest(control_flow_v2=v2, wanted=wanted), new_graph(v2) as graph:
                copies = [tf.Variable(0.0).handle for _ in range(2)]
                handle = raw.TPUPartitionedInputV2(inputs=copies, partition_dims=[])
                if v2:
                    handle = raw.TPUReplicatedInput(inputs=[handle])

                def step(x, handle=handle):
                    return after(raw.AssignAddVariableOp(resource=handle, value=x), x)

                (output,) = v1.tpu.rewrite(plain(place(step)), [1.0])
                with self.started(graph) as (session, values):
                    session.run(output.name)
                    self.assert_close(values(), [wanted] * 2)

    def test_fetch_runs_its_whole_cluster_after_all_inputs(self):
        """As a cluster for XLA does, which can be run here."""

        def run(compile, convert):
            with new_graph() as graph:
                a, b, counter, unused, other = (tf.Variable(0.0) for _ in range(5))

                def step(x, y, z):
                    unused.assign_add(1.0)
                    return a + 0, add(b, x), x + y, z

                outputs = compile(step, [tf.constant(1.0), a.assign_add(slowly(10.0)) + 0, counter.assign_add(1.0) + 0])
                compile(lambda x: add(other, x), [tf.constant(1.0)])
                start, values = v1.global_variables_initializer(), [v + 0 for v in v1.global_variables()]
            with session_of(convert(graph)) as session:
                session.run(start.name)
                return [(session.run(output.name), session.run(names(values))) for output in outputs]

        wanted = run(tf.xla.experimental.compile, tf.Graph.as_graph_def)
        self.assert_close(wanted[0], (10, [10, 1, 1, 1, 0]))
        for replicas in (1, 2):
            got = run(lambda step, inputs, n=replicas: v1.tpu.replicate(step, [inputs] * n)[-1], self.to_cpu)
            self.assert_close(got, wanted)

    def test_asking_whether_a_cluster_compiles_runs_nothing(self):
        with new_graph() as graph:
            a, counter = tf.Variable(0.0), tf.Variable(0.0)
            status, _ = tpu.split_compile_and_replicate(lambda x: add(a, x), [[counter.assign_add(1.0)]] * 2)
        with self.started(graph) as (session, values):
            session.run(status.name)
            self.assert_close(values(), [0, 0])

    def test_update_that_nothing_waits_for_happens(self):
        def make_step(place):
            return lambda total: lambda x: (place(lambda y: add(total, y))(x), x)[1]

        for place, wanted in [(plain, 1), (in_branch, 1), (twice, 2), (on_host, 15)]:
            self.assert_total(make_step(place), wanted)

    def test_update_that_no_result_of_a_branch_or_loop_needs(self):
        """XLA keeps it in a function, and is not given it between `Switch` and `Merge`."""

        def run(place, v2, compile, convert, exchange):
            with new_graph(v2) as graph:
                total = tf.Variable(0.0)
                outputs = compile(place(lambda x: (total.assign_add(1.0), exchange(x) * 2)[1]), [tf.constant(1.0)])
                start, value = v1.global_variables_initializer(), total + 0
            with session_of(convert(graph)) as session:
                session.run(start.name)
                session.run(names(outputs))
                return session.run(value.name)

        def replicate(step, inputs):
            return v1.tpu.replicate(step, [inputs] * 2)

        for (place, count), v2 in itertools.product([(in_branch, 1), (twice, 2)], [True, False]):
            with self.subTest(place.__name__, control_flow_v2=v2):
                wanted = run(place, v2, tf.xla.experimental.compile, tf.Graph.as_graph_def, tf.identity)
                self.assertEqual(wanted, count if v2 else 0)
                for exchange in (tf.identity, v1.tpu.cross_replica_sum):
                    self.assertEqual(run(place, v2, replicate, self.to_cpu, exchange), wanted)

    def test_host_update_that_needs_nothing_of_its_trip(self):
        def make_step(total, exchange):
            def step(x):
                def body(count, y):
                    return count + 1, exchange(y) + on_host(lambda z: read_and_assign(total, z))(x)

                return tf.while_loop(lambda count, _: count < x, body, [0.0, x])[1]

            return step

        alone = lambda y: v1.tpu.cross_replica_sum(y, [[0], [1], [2], [3]])  # noqa: E731
        for exchange in (tf.identity, alone):
            self.assert_total(lambda total, it=exchange: make_step(total, it), 1 + 4 + 16 + 64)

    def test_cluster_in_a_function_follows_its_arguments(self):
        with new_graph() as graph:
            total = tf.Variable(0.0)

            @tf.function
            def train(x):
                return v1.tpu.replicate(lambda x: total.assign_add(1.0) + x, [[x]] * 2)[1]

            outputs = train(total.assign(slowly(5.0)))
        with self.started(graph) as (session, values):
            self.assert_close([session.run(names(outputs)), values()], [[11], [6]])

    def test_update_follows_the_write_that_its_result_needs(self):
        with new_graph() as graph:
            total = tf.Variable(0.0)
            outputs = v1.tpu.replicate(lambda x: total.assign_add(1.0) + x, [[total.assign(slowly(5.0))]] * 2)
        with self.started(graph) as (session, values):
            self.assert_close(session.run(names(outputs))[1], [11])
            self.assert_close(values(), [6])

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
