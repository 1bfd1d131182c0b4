"""`to-cpu` on the training steps that TPUStrategy traces."""

import numpy as np
import tensorflow as tf
import tf_keras
from harness import Case, numbers, session_of, v1
from tensorflow.python.saved_model.save import save_and_return_nodes
from tpu_system import TpuSystem

XS, KERNEL = [numbers(2, 3, seed=seed) for seed in range(2)], numbers(3, 1, seed=9)
START = {
    "kernel": KERNEL,
    "kernel/momentum": KERNEL * 0,
    "seen": 0.0,
    "iter": np.int64(0),
    "learning_rate": 0.1,
    "decay": 0.0,
    "momentum": 0.5,
}


def traced_step(steps):
    """A function that trains a kernel with momentum and sums its inputs in a metric; the variables it takes."""
    system = TpuSystem(replicas=2)
    with system.scope():
        kernel = tf.Variable(KERNEL, name="kernel")
        on_read = tf.VariableSynchronization.ON_READ
        seen = tf.Variable(0.0, name="seen", synchronization=on_read, aggregation=tf.VariableAggregation.SUM)
        optimizer = tf_keras.optimizers.legacy.SGD(0.1, momentum=0.5)
        optimizer._create_all_weights([kernel])

    def step(x):
        seen.assign_add(tf.reduce_sum(x))
        return system.minimize(optimizer, [kernel], lambda: tf.square(x @ kernel))

    @tf.function
    def train():
        batch = system.distribute([tf.constant(x) for x in XS])
        for _ in tf.range(steps) if steps > 1 else [0]:
            system.strategy.run(step, [batch])
        return tf.constant(0)

    train = train.get_concrete_function()
    variables = [kernel, seen, *optimizer.variables(), *optimizer._hyper.values()]
    owners = {
        id(copy.handle): copy.name[:-2].removeprefix("SGD/") for variable in variables for copy in variable.values
    }
    return train, [owners[id(handle)] for handle in train.captured_inputs]


def trained(steps):
    kernel, velocity, batch = KERNEL, 0, np.concatenate(XS)
    for _ in range(steps):
        velocity = 0.5 * velocity - 0.1 * 2 * batch.T @ batch @ kernel / len(batch)
        kernel = kernel + velocity
    return kernel


class Strategy(Case):
    def run_twice(self, steps, is_one_variable):
        """Binds the copies of each variable to one each, or all to one as a SavedModel does."""
        train, captured = traced_step(steps)
        with tf.Graph().as_default() as graph:
            variables, handles = {}, []
            for name in captured:
                base = name.removesuffix("/replica_1")
                name = base if is_one_variable else name
                if name not in variables:
                    variables[name] = tf.Variable(START[base], name=name)
                handles.append(variables[name].handle)
            train.add_to_graph(graph)
            (done,) = tf.raw_ops.StatefulPartitionedCall(args=handles, Tout=[tf.int32], f=train)
            start = v1.global_variables_initializer()
            reads = {name: variable.read_value().name for name, variable in variables.items()}
        with session_of(self.to_cpu(graph)) as session:
            session.run(start.name)
            session.run(done.name)
            session.run(done.name)
            return session.run(reads)

    def test_each_replica_has_its_copy(self):
        for steps in (1, 3):
            got = self.run_twice(steps, is_one_variable=False)
            self.assert_close([got["kernel"], got["kernel/replica_1"]], [trained(2 * steps)] * 2)
            self.assert_close([got["seen"], got["seen/replica_1"]], [2 * steps * x.sum() for x in XS])
            self.assertNotIn("warning", self.notes)

    def test_copies_that_are_one_variable(self):
        for steps in (1, 3):
            got = self.run_twice(steps, is_one_variable=True)
            self.assert_close([got["kernel"], got["iter"]], [trained(2 * steps), 2 * steps])
            self.assert_close(got["seen"], 2 * steps * XS[0].sum())
            self.assertIn("are kept: `seen`\n", self.notes)

    def test_saved_model_binds_the_copies_to_one_variable(self):
        for packed in (False, True):
            with self.subTest(packed=packed):
                self.save(TpuSystem(replicas=2, packed=packed), self.folder / f"tpu_{packed}")
                self.atoll("to-cpu", f"tpu_{packed}", "-o", f"cpu_{packed}")
                self.assertNotIn("warning", self.notes)
                options = tf.saved_model.LoadOptions(experimental_skip_checkpoint=True)
                loaded = tf.saved_model.load(str(self.folder / f"cpu_{packed}"), options=options)
                loaded.kernel.assign(KERNEL)
                loaded.steps.assign(0.0)
                batch, kernel = np.concatenate(XS), KERNEL
                for count, train in enumerate([loaded.train, loaded.signatures["serving_default"]] * 2, 1):
                    self.assert_close(train(x=tf.constant(batch)), np.sum(np.square(batch @ kernel)))
                    kernel = kernel - 0.01 * 2 * batch.T @ batch @ kernel
                    self.assert_close([loaded.kernel.numpy(), loaded.steps.numpy()], [kernel, count])

    def save(self, system, folder):
        model = tf.Module()
        with system.scope():
            model.kernel, model.steps = tf.Variable(KERNEL, name="kernel"), tf.Variable(0.0, name="steps")

        def step(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.square(x @ model.kernel))
            gradient = tf.distribute.get_replica_context().all_reduce("SUM", tape.gradient(loss, model.kernel))
            model.kernel.assign_sub(0.01 * gradient)
            model.steps.assign_add(1.0)
            return loss

        @tf.function(input_signature=[tf.TensorSpec([4, 3], name="x")])
        def train(x):
            losses = system.strategy.run(step, [system.distribute([x[:2], x[2:]])])
            return system.strategy.reduce("SUM", losses, axis=None)

        model.train = train
        # No checkpoint can be read from devices that are only names.
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        save_and_return_nodes(model, str(folder), train, options, experimental_skip_checkpoint=True)
