"""`to-cpu` on GraphDefs with several replicas or several cores."""

import numpy as np
import tensorflow as tf
from harness import Case, names, new_graph, numbers, session_of, v1
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.python.compiler.xla.experimental import xla_sharding
from tensorflow.python.framework import function
from tensorflow.python.tpu import tpu, tpu_replication, training_loop

raw = tf.raw_ops
XS = [numbers(4, 4, seed=seed) for seed in range(4)]


class Replicas(Case):
    def replicated(self, step, control_flow_v2=True):
        """What each of four replicas makes of its own matrix."""
        with new_graph(control_flow_v2) as graph:
            inputs = [v1.placeholder(tf.float32, [4, 4]) for _ in XS]
            start, stop = v1.tpu.initialize_system(), v1.tpu.shutdown_system()
            status, outputs = tpu.split_compile_and_replicate(step, [[x] for x in inputs])
        with session_of(self.to_cpu(graph)) as session:
            session.run(names([start, status]))
            results = session.run(names(outputs), dict(zip(names(inputs), XS, strict=True)))
            session.run(stop.name)
        return results

    def test_each_replica_has_its_own_result(self):
        got = self.replicated(lambda x: [tf.tanh(x @ x), tf.cast(gen_xla_ops.xla_replica_id(), tf.float32)])
        self.assert_close(got, [[np.tanh(x @ x), replica] for replica, x in enumerate(XS)])

    def test_sums_within_groups(self):
        got = self.replicated(lambda x: [v1.tpu.cross_replica_sum(x), v1.tpu.cross_replica_sum(x, [[0, 3], [2, 1]])])
        self.assert_close(got, [[sum(XS), XS[replica] + XS[3 - replica]] for replica in range(4)])

    def test_groups_that_are_computed(self):
        got = self.replicated(lambda x: v1.tpu.cross_replica_sum(x, tf.reshape(tf.range(4), [2, 2])))
        self.assert_close(got, [XS[replica] + XS[replica ^ 1] for replica in range(4)])

    def test_other_exchanges(self):
        def step(x):
            everyone = [[0, 1, 2, 3]]
            return [
                raw.AllToAll(input=x, group_assignment=everyone, concat_dimension=1, split_dimension=0, split_count=4),
                raw.CollectivePermute(input=x, source_target_pairs=[[0, 1], [1, 2], [2, 3]]),
                gen_xla_ops.xla_all_reduce(x, everyone, "Max", "CrossReplica"),
                gen_xla_ops.xla_reduce_scatter(x, everyone, 1, "Mean"),
            ]

        wanted = [
            [
                np.concatenate([x[replica : replica + 1] for x in XS], axis=1),
                XS[replica - 1] if replica else np.zeros([4, 4]),
                np.max(XS, axis=0),
                np.mean(XS, axis=0)[:, replica : replica + 1],
            ]
            for replica in range(4)
        ]
        self.assert_close(self.replicated(step), wanted)

    def test_exchanges_inside_loops_and_branches(self):
        def body(count, x):
            mean = lambda: v1.tpu.cross_replica_sum(x) / 4  # noqa: E731
            return count + 1, tf.tanh(x + tf.cond(tf.equal(count, 1), lambda: x, mean))

        wanted = XS
        for count in range(3):
            wanted = [np.tanh(x + (x if count == 1 else sum(wanted) / 4)) for x in wanted]
        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2):
                got = self.replicated(lambda x: tf.while_loop(lambda count, _: count < 3, body, [0, x])[1], v2)
                self.assert_close(got, wanted)

    def test_loops_of_different_lengths(self):
        def step(x):
            def body(count, x):
                return count + 1, x * 2 + tf.cast(gen_xla_ops.xla_replica_id(), tf.float32)

            last = gen_xla_ops.xla_replica_id()
            return tf.while_loop(lambda count, _: count < last, body, [0, x])[1]

        for v2 in (True, False):
            with self.subTest(control_flow_v2=v2):
                self.assert_close(self.replicated(step, v2), [x * 2**n + n * (2**n - 1) for n, x in enumerate(XS)])

    def test_exchanges_inside_functions_and_their_gradients(self):
        @tf.function
        def inner(x):
            return v1.tpu.cross_replica_sum(x * x)

        @function.Defun(tf.float32)
        def legacy(x):
            return x, v1.tpu.cross_replica_sum(x)

        def step(x):
            y = inner(x)
            return [y, tf.gradients(y, x)[0], legacy(x)[1]]

        self.assert_close(self.replicated(step), [[sum(x * x for x in XS), 8 * x, sum(XS)] for x in XS])

    def test_outside_compilation(self):
        def on_host(x):
            return tf.strings.to_number(tf.strings.as_string(x, precision=1))

        got = self.replicated(lambda x: tpu_replication.outside_compilation(on_host, x * 2) + 1)
        self.assert_close(got, [np.round(x * 2, 1) + 1 for x in XS])

    def test_shared_variable_is_updated_once(self):
        def train(looped, v2):
            with new_graph(v2) as graph:
                weights = v1.get_variable("weights", initializer=numbers(4, 1), use_resource=True)

                def step(x):
                    loss = tf.reduce_mean(tf.square(x @ weights - 1))
                    optimizer = v1.tpu.CrossShardOptimizer(v1.train.GradientDescentOptimizer(0.1))
                    with tf.control_dependencies([optimizer.minimize(loss)]):
                        return tf.identity(x)

                computation = (lambda x: training_loop.repeat(3, step, [x])) if looped else step
                outputs = v1.tpu.replicate(computation, [[tf.constant(x)] for x in XS])
                value = weights.read_value()
            with session_of(self.to_cpu(graph)) as session:
                session.run(weights.initializer.name)
                for _ in range(1 if looped else 3):
                    session.run(outputs[2][0].name)
                return session.run(value.name)

        wanted, batch = numbers(4, 1), np.concatenate(XS)
        for _ in range(3):
            wanted = wanted - 0.1 * 2 * batch.T @ (batch @ wanted - 1) / len(batch)
        for looped, v2 in [(False, True), (True, True), (True, False)]:
            with self.subTest(looped=looped, control_flow_v2=v2):
                self.assert_close(train(looped, v2), wanted)

    def test_mirrored_and_packed_variables(self):
        with new_graph() as graph:
            own = [tf.Variable(float(start)) for start in (10, 20)]
            packed = tf.Variable(100.0)
            handles = [
                raw.TPUReplicatedInput(inputs=[variable.handle for variable in own]),
                raw.TPUReplicatedInput(inputs=[packed.handle], is_packed=True, is_mirrored_variable=True),
            ]

            def step(x):
                amounts = [x, v1.tpu.cross_replica_sum(x)]
                return [raw.AssignAddVariableOp(resource=h, value=v) for h, v in zip(handles, amounts, strict=True)]

            done = v1.tpu.replicate(step, [[1.0], [2.0]])
            start, values = v1.global_variables_initializer(), [v.read_value() for v in [*own, packed]]
        with session_of(self.to_cpu(graph)) as session:
            session.run(start.name)
            session.run(names(done))
            self.assert_close(session.run(names(values)), [11, 22, 103])

    def test_partitioned_inputs_and_outputs(self):
        with new_graph() as graph:
            tiles = [tf.constant(x) for x in XS]
            shards = [tf.Variable(x) for x in XS[:2]]
            variable = raw.TPUPartitionedInputV2(inputs=[shard.handle for shard in shards], partition_dims=[2, 1])
            inputs = [
                [
                    raw.TPUPartitionedInputV2(inputs=order, partition_dims=[2, 2]),
                    raw.TPUPartitionedInput(inputs=order[:2], partition_dim=0),
                    raw.TPUPartitionedInputV2(inputs=[order[0][0]] * 2, partition_dims=[]),
                ]
                for order in (tiles, tiles[::-1])
            ]

            def step(grid, rows, bias):
                grid = xla_sharding.split(grid, 0, 2, use_sharding_op=True)
                return grid @ rows + bias + raw.ReadVariableOp(resource=variable, dtype=tf.float32)

            outputs = [
                raw.TPUPartitionedOutputV2(inputs=y, num_splits=4, partition_dims=[2, 2])
                for (y,) in v1.tpu.replicate(step, inputs)
            ]
            padded = raw.XlaSplitND(input=tiles[0], N=3, num_splits=[3, 1], paddings=[2, 0])
            whole = raw.XlaConcatND(inputs=padded, num_concats=[3, 1], paddings=[2, 0])
            start = v1.global_variables_initializer()
        with session_of(self.to_cpu(graph)) as session:
            session.run(start.name)
            for got, (a, b, c, d) in zip(session.run(names(outputs)), (XS, XS[::-1]), strict=True):
                y = np.block([[a, b], [c, d]]) @ np.vstack([a, b]) + a[0] + np.vstack(XS[:2])
                self.assert_close(got, [y[:4, :2], y[:4, 2:], y[4:, :2], y[4:, 2:]])
            self.assert_close(session.run(names([padded[2], whole])), [np.zeros([2, 4]), XS[0]])

    def test_padded_batches_keep_their_real_size(self):
        with new_graph() as graph:
            inputs = [v1.placeholder(tf.float32, [None, 4]) for _ in range(2)]
            outputs = v1.tpu.replicate(
                lambda x: tf.reduce_mean(x, 0), [[x] for x in inputs], maximum_shapes=[tf.TensorShape([None, 4])]
            )
        with session_of(self.to_cpu(graph)) as session:
            got = session.run(names(outputs), {inputs[0].name: XS[0], inputs[1].name: XS[1][:1]})
        self.assert_close(got, [XS[0].mean(0), XS[1][0]])

    def test_embedding_ops_are_refused_by_name(self):
        with new_graph() as graph:
            raw.TPUEmbeddingActivations(
                embedding_variable=XS[0], sliced_activations=XS[1], table_id=0, lookup_id=0, name="activations"
            )
        (self.folder / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
        self.atoll("to-cpu", "in.pb", "-o", "out.pb", status=1)
        self.assertIn("`activations`", self.notes)
        self.assertFalse((self.folder / "out.pb").exists())
