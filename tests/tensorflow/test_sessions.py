"""After `compile`, each fetch of a session graph runs what it ran before."""

import itertools

import numpy as np
import tensorflow as tf
import test_control_flow as programs
from harness import Case, all_nodes, names, new_graph, numbers, session_of, v1
from tensorflow.python.tpu import functional, tpu_feed, training_loop
from tensorflow.python.tpu.ops import tpu_ops

HOUSEKEEPING = {"SaveV2", "RestoreV2", "ConfigureDistributedTPU", "ShutdownDistributedTPU", "RandomUniform"}


def needed_ops(graph_def, name):
    nodes = {node.name: node for node in graph_def.node}
    seen, pending = set(), [name]
    while pending:
        if (name := pending.pop().lstrip("^").split(":")[0]) not in seen:
            seen.add(name)
            pending += nodes[name].input
    return [nodes[name].op for name in seen]


def executions(graph_def, name):
    return sum(op.startswith("TPUExecute") for op in needed_ops(graph_def, name))


def host_session(graph=None):
    """A session that places only what it runs, as there is no TPU for the rest."""
    return v1.Session(graph=graph, config=v1.ConfigProto(graph_options=v1.GraphOptions(place_pruned_graph=True)))


def train(x, w):
    loss = tf.reduce_mean(tf.square(x @ w))
    with tf.control_dependencies([v1.train.AdamOptimizer().minimize(loss, var_list=[w])]):
        return tf.identity(loss)


class Sessions(Case):
    def compiled(self, graph, *flags):
        old = graph.as_graph_def()
        new = self.through(old, "compile", "--verify-each", *flags)
        outside = {node.name for node in old.node if "_tpu_replicate" not in node.attr}
        self.assertLessEqual(outside, {node.name for node in new.node})
        self.assertFalse([node.name for node in all_nodes(new) if "_tpu_replicate" in node.attr])
        with session_of(new):
            pass
        self.atoll("compile", "in.pb", "-o", "out.mlir", *flags)
        self.atoll("explain", "in.pb", *flags)
        self.atoll("view", "in.pb", "-o", "page.html", *flags)
        return new

    def test_training_and_prediction_stay_apart(self):
        with new_graph() as graph:
            w, x = v1.get_variable("w", [3, 1]), v1.placeholder(tf.float32, [None, 3], name="x")
            losses = v1.tpu.replicate(lambda x: train(x, w), [[x], [x + 1]])
            tf.identity(losses[0][0], name="loss")
            tf.identity(v1.tpu.rewrite(lambda x: x @ w, [x])[0], name="y")
            v1.tpu.initialize_system(), v1.tpu.shutdown_system(), v1.global_variables_initializer(), v1.train.Saver()
        for flags in ([], ["--tf-output-arrays=y"]):
            new = self.compiled(graph, *flags)
            self.assertEqual(
                [executions(new, name) for name in ("loss", "y", "init", "save/restore_all")], [2, 1, 0, 0]
            )
            self.assertFalse(HOUSEKEEPING & {*needed_ops(new, "loss"), *needed_ops(new, "y")})
            self.assertNotIn("AssignVariableOp", needed_ops(new, "y"))
            self.assertEqual(executions(new, "TPUCompilationResult"), 0)
            self.assertIn("_TPUCompileMlir", needed_ops(new, "TPUCompilationResult"))
        self.assertNotIn("SaveV2", (self.folder / "out.mlir").read_text())

    def test_checkpoint_of_a_training_loop(self):
        with new_graph(False), host_session() as session:
            w, queue = v1.get_variable("w", initializer=numbers(3, 1)), tpu_feed.InfeedQueue(1, [tf.float32], [[4, 3]])
            queue.generate_enqueue_ops([[v1.placeholder(tf.float32, [4, 3], name="x")]])

            def step(_):
                loss = train(queue.generate_dequeue_op()[0], w)
                v1.add_to_collection("losses", loss)
                return tf.cond(loss > 1, lambda: loss, lambda: -loss)

            loss = v1.tpu.rewrite(lambda: training_loop.repeat(5, step, [0.0]))[0]
            v1.add_to_collection("losses", tf.identity(loss, name="loss"))
            tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0], name="host")
            session.run(v1.global_variables_initializer())
            v1.train.Saver().save(session, str(self.folder / "model"))
        self.atoll("compile", "model.meta", "-o", "out.meta", "--verify-each")
        self.atoll("explain", "model.meta")
        with new_graph(False) as graph, host_session() as session:
            v1.train.import_meta_graph(str(self.folder / "out.meta")).restore(session, str(self.folder / "model"))
            self.assert_close(session.run(v1.trainable_variables()), [numbers(3, 1)])
            self.assertEqual(names(v1.get_collection("losses")), ["loss:0"])
            self.assertEqual([context.name for context in v1.get_collection("while_context")], ["host/while_context"])
            self.assertEqual(session.run("host/Exit:0"), 3)
            self.assertEqual(executions(graph.as_graph_def(), "loss"), 1)
            self.assertNotIn("InfeedEnqueueTuple", needed_ops(graph.as_graph_def(), "loss"))

    def test_control_flow_in_a_cluster(self):
        for program in programs.STATIC_PROGRAMS:
            with self.subTest(program.__name__), new_graph(False) as graph:
                w, x = v1.get_variable("w", [3, 3]), v1.placeholder(tf.float32, [3, 3], name="x")
                outputs = v1.tpu.replicate(lambda x, program=program, w=w: program(x, w), [[x], [-x]])
                new = self.compiled(graph)
                self.assertEqual(executions(new, outputs[0][0].name), 2)
                self.assertNotRegex(" ".join(node.op for node in all_nodes(new)), "Switch|Enter")

    def test_cluster_in_a_host_loop(self):
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                w, x = v1.get_variable("w", [3, 1]), v1.placeholder(tf.float32, [4, 3], name="x")
                body = lambda i, _, x=x, w=w: (i + 1, v1.tpu.rewrite(lambda x: train(x, w), [x])[0])  # noqa: E731
                tf.identity(tf.while_loop(lambda i, _: i < 3, body, [0, 0.0])[1], name="loss")
                v1.global_variables_initializer()
                new = self.compiled(graph)
                self.assertIn("_TPUCompileMlir", [node.op for node in all_nodes(new)])
                self.assertFalse(HOUSEKEEPING & set(needed_ops(new, "loss")))

    def test_calls_compiled_by_xla(self):
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2), new_graph(v2) as graph:
                total, x = v1.get_variable("total", initializer=1.0), v1.placeholder(tf.float32, [], name="x")
                add = tf.function(lambda x, total=total: (total.assign_add(x), x * 2), jit_compile=True)
                read = tf.function(lambda x, total=total: total + x, jit_compile=True)
                with tf.control_dependencies([total.assign(100.0)]):
                    late = tf.identity(x)
                fetches = names([
                    read(x),
                    add(x),
                    tf.cond(x > 0, lambda add=add, x=x: add(x)[0], lambda x=x: x),
                    tf.while_loop(lambda i, _: i < 3, lambda i, y, add=add: (i + 1, add(y)[0]), [0, x]) if v2 else x,
                    read(x),
                    read(late),
                ])  # fmt: skip

                def run(graph_def, fetches=fetches):
                    with session_of(graph_def) as session:
                        session.run("total/Assign")
                        return [session.run(fetch, {"x:0": x}) for x in (2, -3) for fetch in fetches]

                new = self.compiled(graph)
                self.assertIn("XlaLaunch", [node.op for node in new.node])
                self.assert_close(run(new), run(graph.as_graph_def()))

    def test_default_and_constant_can_still_be_fed(self):
        with new_graph() as graph:
            size, scale = v1.placeholder_with_default(2, [], name="size"), tf.constant(1.0, name="scale")
            y = tf.function(lambda x, scale: x * scale + tf.cast(tf.size(x), tf.float32), jit_compile=True)(
                tf.ones([size]), scale
            )
        with session_of(self.compiled(graph)) as session:
            self.assert_close(session.run(y.name, {"size:0": 3, "scale:0": 2}), np.full([3], 5))

    def test_constant_that_is_compiled_in_is_not_fed_in_silence(self):
        with new_graph() as graph:
            order, size = tf.constant([1, 0], name="order"), tf.constant(2, name="size")
            (y,) = v1.tpu.rewrite(lambda x: tf.transpose(x, order), [tf.fill([size, 3], 1.0)])

        def start(feeds, *flags):
            """Runs what the TPU waits for."""
            new = self.compiled(graph, *flags)
            (execute,) = (node for node in new.node if node.op == "TPUExecute")
            self.assertEqual(executions(new, y.name), 1)
            with tf.Graph().as_default(), host_session() as session:
                tf.import_graph_def(new, name="")
                session.run([name[1:] for name in execute.input if name.endswith("/ready")], feeds)

        start({"order:0": [1, 0], "size:0": 2})
        start({"size:0": 4}, "--tf-input-arrays=size")
        for feeds, message in [({"order:0": [0, 1]}, "`order` is compiled in"), ({"size:0": 4}, "not compatible")]:
            with self.assertRaisesRegex(tf.errors.InvalidArgumentError, message):
                start(feeds)

    def test_call_for_xla_can_take_its_sizes_as_arguments(self):
        with new_graph() as graph:
            transpose = tf.function(lambda x, order: tf.transpose(x, order), jit_compile=True)
            x, order = tf.ones([2, 3]), tf.constant([1, 0], name="order")
            ys = [transpose(x, order), tf.function(lambda: transpose(x, order))()]
        with session_of(self.compiled(graph)) as session:
            self.assert_close(session.run(names(ys)), [np.ones([3, 2])] * 2)
            self.assert_close(session.run(names(ys), {"order:0": [0, 1]}), [np.ones([2, 3])] * 2)

    def test_constants_of_several_replicas_are_inputs(self):
        with new_graph() as graph:
            v1.tpu.replicate(lambda x: x * 2, [[tf.constant(1, name="a")], [tf.constant(2, name="b")]])
        executed = [node.input[0] for node in self.compiled(graph).node if node.op == "TPUExecute"]
        self.assertEqual(sorted(executed), ["a", "b"])

    def test_update_that_nothing_waits_for_happens(self):
        places = {
            "plain": lambda update, x: update(),
            "branch": lambda update, x: tf.cond(x > 0, update, lambda: x),
            "loop": lambda update, x: tf.while_loop(lambda y: y < 3, lambda y: y + update(), [x]),
        }
        for (name, place), v2 in itertools.product(places.items(), [True, False]):
            with self.subTest(name, control_flow_v2=v2), new_graph(v2) as graph:
                total = v1.get_variable("total", initializer=0.0)

                def step(x, place=place, total=total):
                    place(lambda: total.assign_add(1.0) + 0, x)
                    return x * 2

                (y,) = v1.tpu.rewrite(step, [v1.placeholder(tf.float32, [])])
                ops = needed_ops(self.compiled(graph), y.name)
                self.assertTrue({"AssignVariableOp", "TPUExecuteAndUpdateVariables"} & set(ops), ops)

    def test_function_of_a_partitioned_call_is_untouched(self):
        with new_graph() as graph:
            x = v1.placeholder(tf.float32, [2, 3], name="x")

            def serve(x):
                return v1.tpu.rewrite(lambda x: tf.tanh(x), [x])[0]

            on_tpu = tf.function(serve).get_concrete_function(x)
            on_tpu.add_to_graph()

            @tf.function
            def both(x):
                served = functional.TPUPartitionedCall([x], tpu_ops.tpu_ordinal_selector(), [tf.float32], on_tpu)[0]
                return v1.tpu.rewrite(lambda x: tf.exp(x), [served])[0] + on_tpu(x)

            both(x)
        old = graph.as_graph_def()
        new = self.through(old, "compile", "--verify-each")
        (call,) = (node for node in all_nodes(new) if node.op == "TPUPartitionedCall")
        kept = [
            [it for it in graph.library.function if it.signature.name == call.attr["f"].func.name]
            for graph in (old, new)
        ]
        self.assertEqual(len(kept[0]), 1)
        self.assertEqual(*kept)
        self.assertEqual(sum(node.op == "TPUExecute" for node in all_nodes(new)), 2)
