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

        self.assert_gives(step, [1, 1, 6, 6], [[3, 60]] * 2 + [[3, 80]] * 2, kinds=[True])
        self.assert_gives(step, [1, 1, 9, 9], [[3, 84]] * 2 + [[2, 58]] * 2, kinds=[True])

    def test_groups_that_are_fed_run_in_step(self):
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                xs, groups = v1.placeholder(tf.float32, [4]), v1.placeholder(tf.int32, [2, 2])

                def step(x, groups=groups):
                    return tf.cond(x > 0, lambda: total(x, groups), lambda: x)

                outputs = v1.tpu.replicate(step, [[x] for x in tf.unstack(xs)])
            with session_of(self.to_cpu(graph)) as session:
                got = session.run(names(outputs), {xs.name: [1, 2, 3, 4], groups.name: STRIDED})
                self.assert_close(got, [4, 6, 4, 6])
                with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "different paths"):
                    session.run(outputs[0][0].op.name, {xs.name: [1, -2, 3, -4], groups.name: STRIDED})
