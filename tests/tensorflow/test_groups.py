"""`to-cpu` on branches and loops in which groups of replicas exchange data."""

import itertools

import numpy as np
import tensorflow as tf
from harness import Case, names, new_graph, session_of, v1

PAIRS, STRIDED = [[0, 1], [2, 3]], [[0, 2], [1, 3]]
total = v1.tpu.cross_replica_sum


def double_until(limit, x, groups):
    return tf.while_loop(lambda y: y < limit, lambda y: [total(y, groups)], [x])[0]


class Groups(Case):
    def assert_gives(self, step, values, wanted, kinds=(True, False)):
        for v2 in kinds:
            with self.subTest(control_flow_v2=v2):
                self.assert_close(self.on_cpu(step, values, v2), wanted)

    def test_branch(self):
        def step(x):
            return tf.cond(x > 0, lambda: total(x, STRIDED), lambda: x * 10)

        self.assert_gives(step, [1, -2, 3, -4], [4, -20, 4, -40])

    def test_case(self):
        def step(x):
            branches = [lambda: total(x, PAIRS), lambda: x, lambda: -total(x, PAIRS)]
            return tf.switch_case(tf.cast(x, tf.int32), branches)

        self.assert_gives(step, [2.5, 2.25, 0.5, 0.25], [-4.75, -4.75, 0.75, 0.75], kinds=[True])

    def test_loop(self):
        self.assert_gives(lambda x: double_until(20.0, x, STRIDED), [1, 10, 1, 10], [32, 20, 32, 20])

    def test_groups_of_one(self):
        def step(x):
            return tf.while_loop(lambda y: y < 5.0, lambda y: [total(y, [[0], [1]]) * 2], [x])

        self.assert_gives(step, [1, 3], [8, 6])

    def test_groups_inside_an_exchange_of_all(self):
        def step(x):
            def body(count, y):
                y = double_until(20.0, y, PAIRS)
                return count + 1, y / 8 + total(y) * 0

            return tf.while_loop(lambda count, _: count < 2, body, [0, x])[1]

        self.assert_gives(step, [1, 1, 10, 10], [4, 4, 2.5, 2.5])

    def test_groups_that_are_captured_or_computed(self):
        def step(x):
            captured, computed = tf.constant(PAIRS), tf.transpose(tf.reshape(tf.range(4), [2, -1]))
            in_call = tf.function(lambda y, groups: double_until(20.0, y, groups))
            return double_until(20.0, x, captured), in_call(x, captured), double_until(20.0, x * 0 + 3, computed)

        self.assert_gives(step, [1, 1, 10, 10], [[32, 32, 24]] * 2 + [[20, 20, 24]] * 2, kinds=[True])

    def test_exchange_in_a_condition(self):
        def step(x):
            return tf.while_loop(lambda y: total(y, PAIRS) < 10.0, lambda y: [y + 1], [x])

        self.assert_gives(step, [1, 2, 4, 4], [5, 6, 5, 5])

    def test_other_exchanges(self):
        def step(x):
            def exchange():
                mixed = tf.raw_ops.AllToAll(
                    input=x, group_assignment=PAIRS, concat_dimension=0, split_dimension=0, split_count=2
                )
                return tf.raw_ops.CollectivePermute(input=mixed, source_target_pairs=[[0, 1], [1, 0], [2, 3], [3, 2]])

            return tf.cond(x[0] > 4, exchange, lambda: x)

        wanted = [np.array(row) for row in ([1, 2], [3, 4], [6, 8], [5, 7])]
        self.assert_gives(step, [[1, 2], [3, 4], [5, 6], [7, 8]], wanted)

    def test_gradient_of_a_loop(self):
        def step(x):
            y = tf.while_loop(lambda y: y < 20.0, lambda y: [total(y, PAIRS)], [x], maximum_iterations=9)
            return tf.gradients(y, x)

        self.assert_gives(step, [1, 1, 10, 10], [32, 32, 2, 2])

    def test_peers_that_part_ways_are_an_error(self):
        steps = [lambda x: double_until(20.0, x, PAIRS), lambda x: tf.cond(x > 5, lambda: total(x), lambda: x)]
        steps.append(lambda x: tf.cond(x > 5, lambda: double_until(99.0, x, PAIRS), lambda: x))
        steps.append(lambda x: tf.cond(x > 5, lambda: tf.cond(x > 9, lambda: total(x), lambda: x), lambda: x))
        for (index, step), v2 in itertools.product(enumerate(steps), [True, False]):
            with self.subTest(index, v2=v2), self.assertRaisesRegex(tf.errors.InvalidArgumentError, "different paths"):
                self.on_cpu(step, [1, 30, 1, 1], v2)

    def test_branch_with_an_exchange_of_all_that_is_not_always_reached(self):
        def step(x):
            return tf.cond(x > 0, lambda: tf.cond(x > 9, lambda: total(x), lambda: total(x, PAIRS)), lambda: x)

        self.assert_gives(step, [1, 2, -3, -4], [3, 3, -3, -4])
        self.assert_gives(step, [10, 20, 30, 40], [100] * 4)

    def test_case_with_an_exchange_of_all(self):
        def step(x):
            return tf.switch_case(tf.cast(x, tf.int32), [lambda: total(x, PAIRS), lambda: x, lambda: total(x)])

        self.assert_gives(step, [0.5, 0.25, 1.5, 1.25], [0.75, 0.75, 1.5, 1.25], kinds=[True])

    def test_groups_go_on_alone_after_their_last_exchange_with_all(self):
        def step(x):
            def body(count, y):
                return count + 1, tf.cond(count < 1, lambda: y + total(y), lambda: total(y, PAIRS))

            return tf.while_loop(lambda _, y: y < 50.0, body, [0, x])

        self.assert_gives(step, [1, 1, 6, 6], [[3, 60]] * 2 + [[3, 80]] * 2)
        self.assert_gives(step, [1, 1, 9, 9], [[3, 84]] * 2 + [[2, 58]] * 2)

    def test_groups_that_are_fed_take_their_own_paths(self):
        steps = [
            (lambda x, groups: tf.cond(x > 1.5, lambda: total(x, groups), lambda: x), [1, 20, 1, 20]),
            (lambda x, groups: double_until(20.0, x, groups), [32, 20, 32, 20]),
        ]
        for (step, wanted), v2 in itertools.product(steps, [True, False]):
            with self.subTest(wanted, control_flow_v2=v2), new_graph(v2) as graph:
                xs, groups = v1.placeholder(tf.float32, [4]), v1.placeholder(tf.int32, [2, 2])
                outputs = v1.tpu.replicate(lambda x, f=step, it=groups: f(x, it), [[x] for x in tf.unstack(xs)])
            with session_of(self.to_cpu(graph)) as session:
                self.assert_close(session.run(names(outputs), {xs.name: [1, 10, 1, 10], groups.name: STRIDED}), wanted)
                with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "different paths"):
                    session.run(outputs[0][0].op.name, {xs.name: [1, 30, 1, 30], groups.name: PAIRS})

    def test_groups_of_a_path_that_is_not_taken_tie_no_one(self):
        def step(x):
            def body(y):
                return [tf.cond(y < 0, lambda: total(y, STRIDED), lambda: total(y, PAIRS))]

            return tf.while_loop(lambda y: y < 20.0, body, [x])

        self.assert_gives(step, [1, 1, 10, 10], [32, 32, 20, 20])

    def test_loop_that_only_some_enter(self):
        def step(x):
            def outer(count, y):
                return count + 1, tf.cond(y > 0, lambda: double_until(20.0, y, PAIRS) / 8, lambda: y - 1)

            return tf.cond(x > -5, lambda: tf.while_loop(lambda n, _: n < 2, outer, [0, x])[1], lambda: x)

        self.assert_gives(step, [1, 1, -1, -9], [4, 4, -3, -9])
        self.assert_gives(step, [-1, -9, 10, 10], [-3, -9, 2.5, 2.5])
        self.assert_gives(step, [-9] * 4, [-9] * 4)

    def test_seeded_op_keeps_its_stream_when_groups_part(self):
        def make_step(has_exchanges):
            def body(count, y):
                if has_exchanges:
                    y += 0 * tf.cond(count < 1, lambda: total(y), lambda: total(y, PAIRS))
                return count + 1, y + tf.random.uniform([], seed=5)

            return lambda x: tf.while_loop(lambda count, _: count < x, body, [0.0, x])[1]

        for v2 in (True, False):
            self.assert_close(*(self.on_cpu(make_step(it), [2, 2, 4, 4], v2, seed=1) for it in (True, False)))

    def test_condition_with_an_effect_runs_once_for_each_test(self):
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                counts = [tf.Variable(0.0).handle for _ in range(4)]
                own = tf.raw_ops.TPUReplicatedInput(inputs=counts)

                def condition(count, y, own=own):
                    with tf.control_dependencies([tf.raw_ops.AssignAddVariableOp(resource=own, value=1.0)]):
                        return y < 50.0

                def body(count, y):
                    return count + 1, tf.cond(count < 1, lambda: y + total(y), lambda: total(y, PAIRS))

                outputs = v1.tpu.replicate(lambda x: tf.while_loop(condition, body, [0, x]), [[1.0]] * 2 + [[9.0]] * 2)  # noqa: B023
                start = v1.global_variables_initializer()
                values = [tf.raw_ops.ReadVariableOp(resource=count, dtype=tf.float32) for count in counts]
            with session_of(self.to_cpu(graph)) as session:
                session.run(start.name)
                self.assert_close(session.run(names(outputs)), [[3, 84]] * 2 + [[2, 58]] * 2)
                self.assert_close(session.run(names(values)), [4, 4, 3, 3])

    def test_each_replica_takes_its_own_infeed(self):
        def body(count, y):
            y += tf.raw_ops.InfeedDequeue(dtype=tf.float32, shape=[])
            return count + 1, tf.cond(count < 1, lambda: total(y), lambda: total(y, PAIRS))

        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                trips = [[1]] * 2 + [[2]] * 2
                outputs = v1.tpu.replicate(lambda n: tf.while_loop(lambda i, _: i < n, body, [0, 0.0])[1], trips)
            with session_of(self.to_cpu(graph)) as session:
                rows = dict(zip(self.listed("infeed"), [[1], [2], [3, 10], [4, 20]], strict=True))
                self.assert_close(session.run(names(outputs), rows), [10, 10, 50, 50])

    def test_branch_that_waits_for_its_argument_beside_an_exchange(self):
        def step(x):
            awaited = x * x

            def wait():
                with tf.control_dependencies([v1.get_default_graph().capture(awaited)]):
                    return tf.constant(8.0) * x

            return tf.cond(x > 0, lambda: total(x, PAIRS) + tf.cond(x > 1, wait, lambda: x), lambda: x)

        self.assert_gives(step, [1, 2, -3, -4], [4, 19, -3, -4], kinds=[True])

    def test_saved_model(self):
        def step(x):
            def body(y):
                return [total(tf.function(lambda z: tf.minimum(z, 99.0))(y), PAIRS)]

            return tf.cond(x > 0, lambda: tf.while_loop(lambda y: y < 20.0, body, [x])[0], lambda: x)

        def run(xs):
            return tf.stack([y for (y,) in v1.tpu.replicate(step, [[x] for x in tf.unstack(xs)])])

        model = tf.Module()
        model.run = tf.function(run, input_signature=[tf.TensorSpec([4])])
        tf.saved_model.save(model, str(self.folder / "in"))
        self.atoll("to-cpu", "in", "-o", "out")
        loaded = tf.saved_model.load(str(self.folder / "out"))
        self.assert_close(loaded.run([1, 1, 10, 10]), np.array([32, 32, 20, 20]))
        self.assert_close(loaded.run([-1, -2, 3, 3]), np.array([-1, -2, 24, 24]))

    def test_large_constant_is_not_copied(self):
        weights = np.linspace(0, 1, 50_000, dtype=np.float32)

        def step(x):
            return tf.while_loop(lambda y: y < 20.0, lambda y: [total(y, PAIRS) * tf.reduce_max(weights)], [x])

        for v2 in (True, False):
            self.assert_gives(step, [1, 1, 10, 10], [32, 32, 20, 20], kinds=[v2])
            old, new = ((self.folder / name).stat().st_size for name in ("in.pb", "out.pb"))
            self.assertLess(new, old + weights.nbytes / 2)
