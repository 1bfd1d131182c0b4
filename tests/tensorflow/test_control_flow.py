"""The conditionals and loops of TensorFlow 1 compute the same as `If`, `Case` and `While`."""

import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, names, new_graph, numbers, session_of, v1
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

V1_NODES = "Switch|Merge$|Enter|Exit|NextIteration|LoopCond|ControlTrigger"


def with_gradients(y, *xs):
    """Those of a resource variable are gated, as an optimizer does by default."""
    is_gated = xs[-1].dtype == tf.float32
    return [y, *map(tf.convert_to_tensor, tf.gradients(tf.reduce_sum(y * y), xs, gate_gradients=is_gated))]


def nested_conditionals(x, w):
    def inner():
        return tf.cond(x[0, 1] > 0, lambda: tf.tanh(x @ w), lambda: tf.sin(x) * 2) * x

    first = tf.cond(x[0, 0] > 0, inner, lambda: tf.exp(x @ w))
    return with_gradients(tf.cond(x[0, 0] > 0, lambda: first * first, lambda: first @ w), x, w)


def nested_loops(x, w):
    def inner(j, y):
        return j + 1, tf.cond(y[0, 0] > 0, lambda: tf.tanh(y @ w), lambda: tf.sin(y) + x)

    def outer(i, y):
        return i + 1, tf.while_loop(lambda j, _: j <= i, inner, (0, y), maximum_iterations=3)[1] * 0.9

    return with_gradients(tf.while_loop(lambda i, _: i < 3, outer, (0, x), maximum_iterations=3)[1], x, w)


def conditionals_nested_in_a_loop(x, w):
    def body(i, y):
        def inner():
            return tf.cond(y[0, 1] > 0, lambda: tf.tanh(y @ w), lambda: y * y)

        return i + 1, tf.cond(x[0, 0] > 0, inner, lambda: tf.cos(y @ w))

    return with_gradients(tf.while_loop(lambda i, _: i < 3, body, (0, x), maximum_iterations=3)[1], x, w)


def loop_in_a_conditional(x, w):
    def loop():
        return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y @ w)), (0, x), maximum_iterations=3)[1]

    return with_gradients(tf.cond(x[0, 0] > 0, loop, lambda: x @ w), x, w)


def gradient_in_another_conditional(x, w):
    y = tf.cond(x[0, 0] > 0, lambda: tf.tanh(x @ w), lambda: tf.exp(x))
    return [tf.cond(x[0, 1] > 0, lambda: tf.gradients(y * x, x)[0], lambda: y)]


def second_gradient(x, w):
    y = tf.cond(x[0, 0] > 0, lambda: tf.cond(x[0, 1] > 0, lambda: tf.tanh(x @ w), lambda: x * x), lambda: x * x * w)
    return with_gradients(tf.gradients(y, x)[0], x, w)


def tensor_arrays(x, w):
    states = tf.scan(lambda state, row: tf.tanh(tf.linalg.matvec(w, state) + row), x)
    return with_gradients(tf.map_fn(lambda row: w[1] * row, states), x, w)


def sparse_gradient(x, w):
    return with_gradients(tf.map_fn(lambda row: tf.gather(w, 1) * row, x), x, w)


def sparse_gradient_in_a_branch(x, w):
    def step(row):
        return tf.cond(row[0] > 0, lambda: tf.gather(w, tf.argsort(row)) * row, lambda: tf.sin(w))

    return with_gradients(tf.map_fn(step, x), x, w)


def growing_loop(x, _):
    invariants = [tf.TensorShape([]), tf.TensorShape([None, 3])]
    grow = lambda i, y: (i + 1, tf.concat([y, y], 0))  # noqa: E731
    y = tf.while_loop(lambda i, _: i < 3, grow, [0, x], shape_invariants=invariants)[1]
    return [y, tf.shape(y)]


def case_of_many(x, w):
    pairs = [(x[0, i] > 0, lambda i=i: x @ w * float(i)) for i in range(3)]
    return with_gradients(tf.case(pairs, default=lambda: x * x, exclusive=False), x, w)


def updates(x, w):
    def body(i):
        with tf.control_dependencies([tf.cond(i > 0, lambda: v1.assign_add(w, x * 0.5), lambda: v1.assign(w, x))]):
            return i + 1

    with tf.control_dependencies(tf.while_loop(lambda i: i < 3, body, [0], parallel_iterations=1)):
        return [w.read_value() + 0]


def shared_by_condition_and_body(x, _):
    seen = []

    def condition(i, y):
        seen.append(tf.abs(y))
        return tf.logical_and(i < 4, tf.reduce_sum(seen[0]) < 50)

    return tf.while_loop(condition, lambda i, y: (i + 1, y + seen[0]), [0, x])


def index_of_a_merge(x, _):
    no, yes = tf.raw_ops.Switch(data=x, pred=x[0, 0] > 0)
    return [tf.identity(output) for output in tf.raw_ops.Merge(inputs=[yes * 2, no - 1])]


# Those whose shapes do not change, as a TPU needs.
STATIC_PROGRAMS = [
    nested_conditionals,
    nested_loops,
    conditionals_nested_in_a_loop,
    loop_in_a_conditional,
    gradient_in_another_conditional,
    second_gradient,
    tensor_arrays,
    case_of_many,
    updates,
    shared_by_condition_and_body,
    index_of_a_merge,
]
PROGRAMS = [*STATIC_PROGRAMS, growing_loop, sparse_gradient, sparse_gradient_in_a_branch]
SIGNS = [np.float32([a, b, 1]) for a in (1, -1) for b in (1, -1)]


class ControlFlow(Case):
    def raised(self, old):
        new = self.through(old, "translate", "--tf-upgrade-legacy")
        for node in all_nodes(new):
            self.assertNotRegex(node.op, V1_NODES)
        return new

    def test_programs(self):
        for program in PROGRAMS:
            for is_resource in (True, False):
                with self.subTest(program.__name__, is_resource=is_resource), new_graph(False) as graph:
                    w = v1.get_variable("w", initializer=numbers(3, 3, seed=1), use_resource=is_resource)
                    fetches = names(program(v1.placeholder(tf.float32, [3, 3], name="x"), w))
                    old = graph.as_graph_def()

                    def run(graph_def, fetches=fetches):
                        with session_of(graph_def) as session:
                            session.run("w/Assign")
                            return [session.run(fetches, {"x:0": abs(numbers(3, 3)) * signs}) for signs in SIGNS]

                    self.assert_close(run(self.raised(old)), run(old), 1e-4)
                    self.atoll("view", "in.pb", "-o", "page.html")

    def test_gradient_sees_the_random_numbers_of_its_branch(self):
        with new_graph(False) as graph:
            x = v1.placeholder(tf.float32, [50], name="x")
            y = tf.cond(x[0] > 0, lambda: x * tf.random.uniform([50]), lambda: x)
            fetches = names([y, tf.gradients(y, x, grad_ys=tf.ones_like(y) + 0 * y)[0]])
        with session_of(self.raised(graph.as_graph_def())) as session:
            self.assert_close(*session.run(fetches, {"x:0": np.ones(50)}))

    def test_conditionals_that_share_a_predicate_stay_apart(self):
        with new_graph(False) as graph:
            is_on, count = v1.placeholder(tf.bool, [], name="on"), v1.get_variable("count", initializer=0.0)
            tf.cond(is_on, lambda: count.assign_add(1.0), lambda: 0.0)
            y = tf.cond(is_on, lambda: count + 10, lambda: 0.0)
        with session_of(self.raised(graph.as_graph_def())) as session:
            session.run("count/Assign")
            self.assertEqual([session.run(y.name, {"on:0": True}) for _ in range(2)], [10, 10])

    def test_frozen_functions(self):
        w = tf.Variable(numbers(3, 3))

        def scan(x):
            step = lambda state, row: tf.cond(row[0] > 0, lambda: tf.linalg.matvec(w, state), lambda: row)  # noqa: E731
            return tf.scan(step, x)

        def switch(x):
            return tf.switch_case(tf.cast(x[0, 0] * 2 + 1, tf.int32), [lambda: x @ w, lambda: -x, lambda: x * x])

        def nested(x):
            for i in tf.range(3):
                for _ in tf.range(i):
                    x = tf.tanh(x @ w)
            return x

        for function in (scan, switch, nested):
            with self.subTest(function.__name__):
                concrete = tf.function(function).get_concrete_function(tf.TensorSpec([3, 3], name="x"))
                frozen = convert_variables_to_constants_v2(concrete)
                old = frozen.graph.as_graph_def()
                self.assertRegex(" ".join(node.op for node in old.node), "Switch")
                inputs = [numbers(3, 3, seed=seed) for seed in range(4)]
                with session_of(self.raised(old)) as session:
                    got = [session.run(frozen.outputs[0].name, {"x:0": x}) for x in inputs]
                self.assert_close(got, [concrete(tf.constant(x)) for x in inputs])
                self.atoll("compile", "in.pb", "-o", "out.mlir")
                self.assertNotIn("tf_executor.Merge", (self.folder / "out.mlir").read_text())
                self.atoll("view", "in.pb", "-o", "page.html")
