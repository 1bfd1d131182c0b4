"""`atoll run` computes what TensorFlow does: stateful ops, control flow, and Keras training steps."""

import itertools

import numpy as np
import tensorflow as tf
import tf_keras as keras
from harness import Case, new_graph, new_session, numbers, v1
from tensorflow.python.framework import op_def_registry

layers = keras.layers
OPTIMIZERS = sorted(name for name in dir(tf.raw_ops) if name.startswith(("ResourceApply", "ResourceSparseApply")))


def value_of(captured):
    if captured.dtype == tf.resource:
        captured = tf.raw_ops.ReadVariableOp(resource=captured, dtype=captured._handle_data.shape_and_type[0].dtype)
    return captured.numpy()


class RunCase(Case):
    def run_graph(self, graph, inputs):
        (self.folder / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
        np.savez(self.folder / "in.npz", **inputs)
        self.atoll("run", "in.pb", "--inputs", "in.npz", "-o", "out.npz")
        with np.load(self.folder / "out.npz") as arrays:
            return dict(arrays)

    def assert_function_agrees(self, function, *arguments, tolerance=1e-5):
        """Compares the results of a function, and the variables that it leaves."""
        traced = tf.function(function, autograph=False).get_concrete_function(*map(tf.constant, arguments))
        variables = {inner.op.name: outer for outer, inner in traced.graph.captures if outer.dtype == tf.resource}
        values = [*arguments, *(value_of(outer) for outer, _ in traced.graph.captures)]
        inputs = {tensor.op.name: value for tensor, value in zip(traced.inputs, values, strict=True)}
        # A small tensor is captured as a constant.
        inputs = {name: x for name, x in inputs.items() if traced.graph.get_operation_by_name(name).type != "Const"}
        got = self.run_graph(traced.graph, inputs)
        wanted = tf.nest.flatten(traced(*map(tf.constant, arguments)))
        for tensor, value in zip(traced.outputs, [it for it in wanted if it is not None], strict=True):
            self.assert_close(got[tensor.op.name], value, tolerance)
        for name, variable in variables.items():
            self.assert_close(got.get(name, inputs[name]), value_of(variable), tolerance)

    def assert_session_agrees(self, graph, fetches, feeds):
        """Compares the fetches of a session graph, whose variables start as it initializes them."""
        with graph.as_default(), new_session() as session:
            fetches = [tf.identity(fetch, name=f"fetch{index}") for index, fetch in enumerate(fetches)]
            session.run(v1.global_variables_initializer())
            inputs = {variable.op.name: session.run(variable) for variable in v1.global_variables()}
            wanted = session.run(fetches, feeds)
        got = self.run_graph(graph, inputs | {tensor.op.name: value for tensor, value in feeds.items()})
        self.assert_close([got[fetch.op.name] for fetch in fetches], wanted)


class Variables(RunCase):
    def test_optimizers(self):
        for name in OPTIMIZERS:
            definition = op_def_registry.get(name)
            flags = [attr.name for attr in definition.attr if attr.type == "bool" and attr.name != "use_locking"]
            for dtype, settings in itertools.product(
                [np.float32, np.float64], itertools.product([False, True], repeat=len(flags))
            ):
                with self.subTest(name=name, dtype=dtype, settings=settings):
                    self.check_optimizer(definition, dtype, dict(zip(flags, settings, strict=True)))

    def check_optimizer(self, definition, dtype, flags):
        random, operands = np.random.default_rng(len(definition.name)), {}
        for argument in definition.input_arg:
            if argument.type == tf.resource.as_datatype_enum:
                low, high = {"var": (-1, 1), "mg": (0, 0.2), "linear": (-1, 1)}.get(argument.name, (0.5, 1))
                operands[argument.name] = tf.Variable(random.uniform(low, high, (4, 3)).astype(dtype))
            elif argument.name in ("grad", "delta"):
                operands[argument.name] = random.normal(size=(3 if "Sparse" in definition.name else 4, 3)).astype(dtype)
            else:
                special = {"indices": [2, 0, 2], "global_step": np.int64(3), "lr_power": dtype(-0.6)}
                operands[argument.name] = special.get(argument.name, dtype(random.uniform(0.1, 0.9)))

        def step():
            handles = {name: getattr(value, "handle", value) for name, value in operands.items()}
            getattr(tf.raw_ops, definition.name)(**handles, **flags)
            return [tf.identity(value) for value in operands.values() if isinstance(value, tf.Variable)]

        self.assert_function_agrees(step)

    def test_gathers_scatters_and_slices(self):
        for dtype in (np.float32, np.int32):
            self.check_scatters(tf.Variable((numbers(5, 3) * 10).astype(dtype)), dtype)

    def check_scatters(self, variable, dtype):
        def step(updates):
            rows, seen = tf.IndexedSlices(updates, [3, 1]), []
            for kind in ("add", "sub", "mul", "min", "max", "div", "update"):
                seen.append(getattr(variable, f"scatter_{kind}")(rows) + 0)
            for kind in ("add", "sub", "min", "max", "update"):
                seen.append(getattr(variable, f"scatter_nd_{kind}")([[0, 1], [4, 2]], updates[:, 0]) + 0)
            variable[1:5:2, ::-1].assign(updates)
            variable.assign_sub(variable * 3)
            return seen, variable.sparse_read([[4], [0]]), variable.gather_nd([[1, 2]]), tf.shape(variable)

        self.assert_function_agrees(step, np.array([[2, 3, -4], [5, 6, 7]], dtype))

    def test_reference_variables(self):
        with new_graph(control_flow_v2=False) as graph:
            x = v1.placeholder(tf.float32, [4, 2], "x")
            weights = v1.Variable(numbers(2, 3), name="weights", use_resource=False)
            loss = tf.reduce_sum(tf.square(x @ weights))
            with tf.control_dependencies([v1.train.MomentumOptimizer(0.1, 0.9).minimize(loss)]):
                new = v1.scatter_add(v1.assign_add(weights, tf.ones([2, 3])), [1], [[1.0, 2.0, 3.0]])
        self.assert_session_agrees(graph, [loss, new], {x: numbers(4, 2)})

    def test_lookup_tables(self):
        with new_graph() as graph:
            keys = v1.placeholder(tf.string, [2, 2], "keys")
            table = tf.raw_ops.MutableHashTableV2(key_dtype=tf.string, value_dtype=tf.int64, shared_name="t")
            values = tf.constant([4, 5, 6], tf.int64)
            with tf.control_dependencies(
                [tf.raw_ops.LookupTableInsertV2(table_handle=table, keys=["a", "b", "é"], values=values)]
            ):
                removed = tf.raw_ops.LookupTableRemoveV2(table_handle=table, keys=["b"])
            with tf.control_dependencies([removed]):
                found = tf.raw_ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=np.int64(-1))
                size = tf.raw_ops.LookupTableSizeV2(table_handle=table)
        self.assert_session_agrees(graph, [found, size], {keys: np.array([["é", "b"], ["a", "c"]])})


class RandomOps(RunCase):
    def test_seeded_ops_give_tensorflows_numbers(self):
        with new_graph() as graph:
            v1.set_random_seed(5)
            draws = [
                tf.random.uniform([3, 5], seed=1),
                tf.random.normal([7], seed=2),
                tf.random.uniform([4], 0, 9, tf.int32),
            ]
            draws.append(tf.random.truncated_normal([9], dtype=tf.float64))
            # Trips that overlap would draw in any order.
            again = tf.while_loop(
                lambda i, _: i < 3,
                lambda i, _: (i + 1, tf.random.uniform([5])),
                (0, tf.zeros([5])),
                parallel_iterations=1,
            )
        self.assert_session_agrees(graph, [*draws, again[1]], {})

    def test_a_generator_moves_on(self):
        generator = tf.random.Generator.from_seed(3, alg="philox")
        self.assert_function_agrees(lambda: (generator.normal([2, 3]), generator.uniform([5])))


class ControlFlow(RunCase):
    def test_loops_and_branches_with_their_gradients(self):
        for is_v2 in (False, True):
            with self.subTest(is_v2=is_v2), new_graph(is_v2) as graph:
                x = v1.placeholder(tf.float32, [4, 3], "x")

                def step(total, row):
                    inner = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.tanh(y) * row), (0, total))[1]
                    return tf.cond(row[0] > 0, lambda: inner + row, lambda: inner * total - row)

                states = tf.scan(step, x, tf.ones([3]))
                picked = tf.switch_case(tf.cast(x[0, 0], tf.int32), [lambda s=states: s * 2, lambda s=states: -s])
                self.assert_session_agrees(graph, [picked, *tf.gradients(states, x)], {x: numbers(4, 3)})

    def test_tensor_arrays_and_lists(self):
        for is_v2 in (False, True):
            with self.subTest(is_v2=is_v2), new_graph(is_v2) as graph:
                x = v1.placeholder(tf.float32, [5, 2], "x")

                def new(size, **settings):
                    return tf.TensorArray(tf.float32, size, clear_after_read=False, **settings)

                grown = new(0, dynamic_size=True).write(0, x[1]).write(1, x[3])
                scattered = new(6, element_shape=[2]).scatter([5, 0, 2, 1, 3], x)
                parts = new(2, infer_shape=False).split(x, [2, 3])
                results = [grown.stack(), grown.size(), scattered.gather([4, 0]), parts.concat(), parts.read(1)]
                self.assert_session_agrees(graph, results, {x: numbers(5, 2)})


class Keras(RunCase):
    def check_training(self, model, x, labels, loss, optimizer):
        model(x)
        if hasattr(optimizer, "build"):
            optimizer.build(model.trainable_variables)

        def step(x, labels):
            with tf.GradientTape() as tape:
                value = loss(labels, model(x, training=True))
            optimizer.apply_gradients(
                zip(tape.gradient(value, model.trainable_variables), model.trainable_variables, strict=True)
            )
            return value

        self.assert_function_agrees(step, x, labels, tolerance=2e-4)

    def test_layers(self):
        image, sequence, tokens = numbers(2, 8, 8, 3), numbers(2, 5, 4), np.array([[1, 4, 0], [2, 2, 3]], np.int32)
        attention = layers.MultiHeadAttention(2, 3)
        models = {
            "convolutions": (
                image,
                [layers.Conv2D(4, 3, 2, "same", activation="relu"), layers.BatchNormalization(), layers.MaxPool2D()],
            ),
            "separable": (
                image,
                [layers.Conv2D(3, 1), layers.SeparableConv2D(2, 3, activation="swish"), layers.AveragePooling2D()],
            ),
            "upsampling": (
                image,
                [layers.Conv2DTranspose(2, 3, 2), layers.UpSampling2D(), layers.ZeroPadding2D(), layers.Cropping2D(2)],
            ),
            "global": (
                image,
                [layers.Conv2D(4, 2, dilation_rate=2), layers.GroupNormalization(2), layers.GlobalMaxPool2D()],
            ),
            "temporal": (
                sequence,
                [layers.Conv1D(3, 2, padding="causal", activation="elu"), layers.PReLU(), layers.MaxPool1D()],
            ),
            "lstm": (sequence, [layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.SimpleRNN(2)]),
            "gru": (tokens, [layers.Embedding(5, 4, mask_zero=True), layers.GRU(3)]),
            "attention": (sequence, [layers.Dense(4, "gelu"), Apply(attention), layers.LayerNormalization()]),
            "activations": (
                sequence,
                [layers.Dense(4, name) for name in ("selu", "softplus", "softsign", "leaky_relu", "relu6", "softmax")],
            ),
        }
        for name, (x, stack) in models.items():
            with self.subTest(name):
                model = keras.Sequential([*stack, layers.Flatten(), layers.Dense(3)])
                loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
                self.check_training(model, x, np.array([2, 0]), loss, keras.optimizers.legacy.SGD(0.1))


class Apply(layers.Layer):
    """Attention of a sequence to itself."""

    def __init__(self, attention):
        super().__init__()
        self.attention = attention

    def call(self, x):
        return self.attention(x, x, use_causal_mask=True)
