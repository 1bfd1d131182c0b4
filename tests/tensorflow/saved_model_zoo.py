"""SavedModels of the kinds that people hold. Each function writes one to the folder that it is given."""

import pathlib

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from harness import new_graph, numbers, v1
from tensorflow.python.tpu import functional
from tensorflow.python.tpu.ops import tpu_ops
from tpu_system import TpuSystem

X = tf.TensorSpec([2, 3], name="x")
ANY_BATCH = tf.TensorSpec([None, 3], name="x")
WORDS = tf.TensorSpec([None], tf.string, name="x")
MODELS = {}


def model(write):
    MODELS[write.__name__] = write
    return write


def traced(*specs, **options):
    return tf.function(input_signature=specs, **options)


def words_file(folder, name="words.txt", text="a\nb\nc\n"):
    path = pathlib.Path(folder).with_name(name)
    path.write_text(text)
    return str(path)


def table_of(path):
    return tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1), -1)


def with_weights(**shapes):
    root = tf.Module()
    for seed, (name, shape) in enumerate(shapes.items()):
        setattr(root, name, tf.Variable(numbers(*shape, seed=seed), name=name))
    return root


@model
def plain(folder):
    root = with_weights(w=[3, 2])
    root.predict = tf.function(lambda x: tf.tanh(x @ root.w), input_signature=[X])
    tf.saved_model.save(root, folder, root.predict)


@model
def no_signature(folder):
    root = with_weights(w=[3])
    root.scale = tf.function(lambda x: tf.atan(x) * root.w, input_signature=[X])
    root.shift = tf.function(lambda x: tf.sinh(x) + root.w, input_signature=[ANY_BATCH])
    tf.saved_model.save(root, folder)


@model
def several_signatures(folder):
    root = with_weights(w=[3, 2], b=[2], unused=[1])
    root.step = tf.Variable(0, dtype=tf.int64, name="step")

    @traced(ANY_BATCH)
    def predict(x):
        return {"y": x @ root.w + root.b, "step": root.step}

    @traced(X, tf.TensorSpec([], name="rate"))
    def train(x, rate):
        root.w.assign_sub(rate * tf.transpose(x) @ tf.ones([2, 2]))
        root.step.assign_add(1)
        return {"loss": tf.reduce_sum(root.w)}

    root.predict, root.train = predict, train
    tf.saved_model.save(root, folder, {"serving_default": predict, "train": train, "again": predict})


@model
def nested_objects(folder):
    root = with_weights(w=[3])
    root.child = with_weights(v=[3])
    root.child.tied, root.child.parent = root.w, root
    root.items = [tf.Variable(1), tf.Variable([True, False]), {"key": tf.Variable("text"), "k.2": tf.Variable(2.0)}]
    root.open = tf.Variable([1.0, 2.0, 3.0], shape=[None])
    root.free = tf.Variable(1.0, shape=tf.TensorShape(None))
    root.half = tf.Variable(tf.cast(numbers(2), tf.bfloat16))
    scale = tf.constant([1.0, 2.0, 3.0])

    @traced({"b": X, "a": [tf.TensorSpec([3]), tf.TensorSpec([], tf.int32)]}, tf.TensorSpec(None))
    def structured(inputs, z):
        return {"sum": inputs["b"] * scale + root.child.v, "parts": (inputs["a"][1] + root.items[0], [z * root.open])}

    root.child.structured = root.alias = structured

    @traced()
    def nothing():
        root.w.assign_add(scale)

    root.nothing = nothing
    tf.saved_model.save(root, folder, {})


@model
def calls_between_exports(folder):
    root = with_weights(w=[3], kept=[1])
    root.twin = tf.Variable(numbers(3, seed=5), name="w")
    root.inner = tf.function(lambda x: x * root.w, input_signature=[X])
    root.outer = tf.function(lambda x: root.inner(x) + root.twin, input_signature=[X])
    tf.saved_model.save(root, folder, root.outer)


@model
def optimizer_slots(folder):
    root = with_weights(w=[3])
    root.optimizer = tf_keras.optimizers.legacy.SGD(momentum=0.9)
    root.optimizer.apply_gradients([(tf.ones([3]), root.w)])
    root.velocity = tf.function(lambda x: x * root.optimizer.get_slot(root.w, "momentum"), input_signature=[X])
    tf.saved_model.save(root, folder)


@model
def saved_again(folder):
    first = pathlib.Path(folder).with_name("first")
    control_flow(str(first))
    root = with_weights(b=[3])
    root.base = tf.saved_model.load(str(first))
    root.predict = tf.function(lambda x: root.base.loop(x)["y"] + root.b, input_signature=[X])
    tf.saved_model.save(root, folder, root.predict)


@model
def gradients_and_datasets(folder):
    root = with_weights(w=[3, 3])
    root.rows = tf.Variable(numbers(2, 3), shape=[None, 3])

    @tf.custom_gradient
    def clipped(x):
        return tf.nn.elu(x), lambda dy: tf.clip_by_norm(dy, 1.0)

    @traced(X)
    def train(x):
        with tf.GradientTape() as tape:
            for _ in tf.range(2):
                x = clipped(x @ root.w)
            loss = tf.reduce_logsumexp(x)
        root.w.assign_sub(0.1 * tape.gradient(loss, root.w))
        tf.debugging.assert_all_finite(loss, "loss")
        return {"loss": loss}

    @traced(ANY_BATCH)
    def total(x):
        rows = tf.data.Dataset.from_tensor_slices(x).map(tf.square).batch(2)
        return {"y": rows.reduce(0.0, lambda sum, rows: sum + tf.reduce_sum(rows)) + root.rows}

    root.train, root.total = train, total
    tf.saved_model.save(root, folder, {"train": train, "total": total})


@model
def asset(folder):
    root = tf.Module()
    root.notes = tf.saved_model.Asset(words_file(folder, "notes.txt", "hello"))
    root.read = tf.function(lambda x: x + tf.io.read_file(root.notes), input_signature=[WORDS])
    tf.saved_model.save(root, folder, root.read)


@model
def many_ends(folder):
    root = with_weights(w=[3])
    names = ["a", "bb", "ids", "mask", "weight", "z"]

    @traced(*(tf.TensorSpec([3], name=name) for name in names))
    def mix(*inputs):
        return {f"{name}_out": x * root.w for name, x in zip(names[1:], inputs, strict=False)}

    @traced(tf.SparseTensorSpec([2, 3]))
    def sparse(x):
        return {"y": tf.sparse.to_dense(x) * root.w}

    root.mix = mix
    tf.saved_model.save(root, folder, {"mix": mix, "sparse": sparse})


@model
def many_ops(folder):
    root = with_weights(w=[3, 4], table=[5, 3])
    root.random = tf.random.Generator.from_seed(1)

    @traced(ANY_BATCH)
    def compute(x):
        batch = tf.shape(x)[0]
        y = tf.reshape(tf.tensordot(x[:, None], root.w, 1), [batch, 2, 2]) + tf.zeros([batch, 1, 2])
        values, indices = tf.math.top_k(x, 2)
        rows = tf.map_fn(tf.cumsum, tf.gather(root.table, indices))
        noise = root.random.normal([3]) + tf.nn.dropout(x, 0.5) + tf.random.uniform(tf.shape(x))
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(tf.nn.relu(x @ root.w) - tf.one_hot(indices[:, 0], 4)))
        return {
            "y": tf.einsum("bij,bjk->bik", y, rows) + tf.tile(tf.pad(values, [[0, 0], [1, 0]])[:, None], [1, 2, 1]),
            "positive": tf.boolean_mask(x, x > 0),
            "noise": noise * 0,
            "gradient": tape.gradient(loss, root.w),
            "length": tf.strings.length(tf.strings.as_string(tf.concat(tf.unstack(x, axis=1), 0))),
            "solved": tf.linalg.inv(tf.eye(3) * 2 + x[0]) + tf.cast(tf.range(3), tf.float32),
        }

    root.compute = compute
    tf.saved_model.save(root, folder, compute)


@model
def convolution_gradient(folder):
    root = with_weights(w=[2, 2, 3, 2])

    @traced(tf.TensorSpec([None, 4, 4, 3], name="x"))
    def gradient(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.nn.max_pool2d(tf.nn.conv2d(x, root.w, 1, "SAME"), 2, 2, "VALID"))
        return tape.gradient(loss, root.w)

    root.gradient = gradient
    tf.saved_model.save(root, folder, gradient)


@model
def control_flow(folder):
    root = with_weights(w=[3, 3])

    @traced(X)
    def loop(x):
        rows = tf.TensorArray(tf.float32, 3)
        for step in tf.range(3):
            x = tf.tanh(x @ root.w) if tf.reduce_sum(x) > 0 else -x
            rows = rows.write(step, x)
        return {"y": tf.switch_case(tf.size(x) % 2, [rows.stack, lambda: rows.stack() * 2])}

    root.loop = loop
    tf.saved_model.save(root, folder, loop)


@model
def jit_compiled(folder):
    root = with_weights(w=[3, 2], total=[2])

    @tf.function(jit_compile=True)
    def inner(x):
        root.total.assign_add(tf.reduce_sum(x @ root.w, 0))
        return tf.nn.relu(x @ root.w) + root.total

    root.outer = tf.function(lambda x: {"y": inner(x) * 2}, input_signature=[ANY_BATCH])
    root.direct = tf.function(lambda x: tf.exp(x) @ root.w, input_signature=[X], jit_compile=True)
    tf.saved_model.save(root, folder, {"serving_default": root.outer, "direct": root.direct})


@model
def polymorphic(folder):
    root = with_weights(w=[3])
    root.call = tf.function(lambda x, training=False: x * root.w if training else x + root.w)
    root.call.get_concrete_function(X, True)
    root.call.get_concrete_function(X, False)
    root.single = tf.function(lambda x: x - root.w, input_signature=[X])
    root.concrete = tf.function(lambda x, y: x * y).get_concrete_function(X, y=tf.TensorSpec([], name="y"))
    tf.saved_model.save(root, folder, root.single)


@model
def vocabulary(folder):
    root = with_weights(embedding=[4, 2])
    root.table = table_of(words_file(folder))
    root.notes = tf.saved_model.Asset(words_file(folder, "notes.txt", "hello"))

    @traced(WORDS)
    def embed(x):
        return {"y": tf.gather(root.embedding, root.table.lookup(x) + 1), "notes": tf.io.read_file(root.notes)}

    tf.saved_model.save(root, folder, embed)


@model
def vocabulary_alone(folder):
    root = tf.Module()
    root.table = table_of(words_file(folder))
    tf.saved_model.save(root, folder, tf.function(lambda x: {"y": root.table.lookup(x)}, input_signature=[WORDS]))


@model
def tables(folder):
    root = tf.Module()
    root.fixed = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "c"], [1.0, 2.0]), 0.0)
    root.growing = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
    root.growing.insert(["c"], [5.0])
    serve = tf.function(lambda x: {"y": root.fixed.lookup(x) + root.growing.lookup(x)}, input_signature=[WORDS])
    tf.saved_model.save(root, folder, serve)


@model
def anonymous_table(folder):
    root, entries = tf.Module(), tf.lookup.KeyValueTensorInitializer(["c"], [3])
    root.table = tf.lookup.StaticHashTable(entries, -1, experimental_is_anonymous=True)
    tf.saved_model.save(root, folder, tf.function(lambda x: {"y": root.table.lookup(x)}, input_signature=[WORDS]))


@model
def dense_table(folder):
    root = tf.Module()
    root.table = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 8)
    root.table.insert(["c"], [4])
    tf.saved_model.save(root, folder, tf.function(lambda x: {"y": root.table.lookup(x)}, input_signature=[WORDS]))


@model
def no_variables(folder):
    root = tf.Module()
    root.double = tf.function(lambda x: (x * 2, x), input_signature=[X])
    tf.saved_model.save(root, folder, root.double)


@model
def sharded(folder):
    root = with_weights(w=[3, 40], b=[40])
    root.predict = tf.function(lambda x: x @ root.w + root.b, input_signature=[X])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=200)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    tf.saved_model.save(root, folder, root.predict, options)


def trained(library, *layers):
    network = library.Sequential([library.Input([3]), *layers, library.layers.Dense(2, name="out")])
    network.compile("adam", "mse", run_eagerly=True)
    network.train_on_batch(numbers(2, 3), numbers(2, 2))
    return network


@model
def keras_2(folder):
    layers = tf_keras.layers
    hidden = [layers.Dense(4, "relu", name="hidden"), layers.BatchNormalization(), layers.Dropout(0.5)]
    trained(tf_keras, *hidden).save(folder)


@model
def keras_2_images(folder):
    layers = tf_keras.layers
    body = [layers.Conv2D(2, 3), layers.BatchNormalization(), layers.ReLU(), layers.MaxPool2D(), layers.Flatten()]
    tf_keras.Sequential([tf_keras.Input([6, 6, 1]), *body, layers.Dense(2, "softmax")]).export(folder)


@model
def keras_2_recurrent(folder):
    layers = tf_keras.layers
    network = tf_keras.Sequential([tf_keras.Input([3], dtype="int32"), layers.Embedding(5, 2), layers.LSTM(2)])
    network.export(folder)


@model
def keras_3(folder):
    layers = keras.layers
    network = trained(keras, layers.Dense(4, "relu", name="hidden"), layers.BatchNormalization(), layers.Dropout(0.5))
    archive = keras.export.ExportArchive()
    archive.track(network)
    archive._tf_trackable.optimizer_state = [variable.value for variable in network.optimizer.variables]
    archive.add_endpoint("serve", lambda x: network(x), [ANY_BATCH])
    archive.write_out(folder, verbose=False)


@model
def keras_3_unexported(folder):
    tf.saved_model.save(trained(keras, keras.layers.Dense(4, "tanh")), folder)


@model
def keras_3_attention(folder):
    x = keras.Input([4, 3])
    y = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(2, 2)(x, x))
    keras.Model(x, keras.layers.GRU(2)(y)).export(folder, verbose=False)


@model
def keras_2_text(folder):
    layers = tf_keras.layers
    words = layers.TextVectorization(vocabulary=["a", "c"], output_sequence_length=3)
    body = [layers.Embedding(4, 2, mask_zero=True), layers.Bidirectional(layers.GRU(2)), layers.Dense(1, "sigmoid")]
    tf_keras.Sequential([tf_keras.Input([1], dtype=tf.string), words, *body]).export(folder)


@model
def keras_2_attention(folder):
    layers = tf_keras.layers
    x = tf_keras.Input([4, 3])
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2, dropout=0.1)(x, x, use_causal_mask=True))
    y = layers.Dense(2, "gelu", dtype="mixed_bfloat16")(layers.GlobalAveragePooling1D()(y))
    tf_keras.Model(x, {"y": tf.cast(y, tf.float32)}).export(folder)


@model
def keras_3_images(folder):
    layers = keras.layers
    x = keras.Input([8, 8, 3])
    y = layers.Conv2D(4, 3, 2, "same", activation="swish")(layers.Rescaling(0.5)(layers.ZeroPadding2D()(x)))
    y = y + layers.GroupNormalization(2)(layers.SeparableConv2D(4, 3, padding="same")(y))
    y = layers.Concatenate()([layers.UpSampling2D()(y), layers.Conv2DTranspose(2, 2, 2)(y)])
    y = layers.Flatten()(layers.AveragePooling2D(2)(layers.Resizing(4, 4)(y)))
    keras.Model(x, [y, layers.Dense(2, "softmax")(y)]).export(folder, verbose=False)


@model
def keras_3_recurrent(folder):
    layers = keras.layers
    body = [layers.Conv1D(2, 2, padding="causal"), layers.Bidirectional(layers.LSTM(2, return_sequences=True))]
    start = [keras.Input([None], dtype="int32"), layers.Embedding(5, 2)]
    keras.Sequential([*start, *body, layers.SimpleRNN(2)]).export(folder, verbose=False)


def save_session(folder, signatures, tags=(["serve"],), **options):
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(folder)
        signatures = {name: v1.saved_model.predict_signature_def(*ends) for name, ends in signatures.items()}
        builder.add_meta_graph_and_variables(session, tags[0], signatures, **options)
        for more in tags[1:]:
            builder.add_meta_graph(more, signatures, **options)
        builder.save()


def v1_dense(use_resource):
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    with v1.variable_scope("dense", use_resource=use_resource):
        kernel = v1.get_variable("kernel", initializer=numbers(3, 2))
        bias = v1.get_variable("bias", initializer=numbers(2))
    return x, tf.nn.bias_add(x @ kernel, bias), bias


@model
def v1_several_tags(folder):
    with new_graph():
        x, y, bias = v1_dense(use_resource=True)
        signatures = {
            "serving_default": ({"x": x}, {"y": y, "best": tf.argmax(y, 1), "same": y}),
            "update": ({"x": x}, {"bias": tf.identity(bias.assign_add(tf.reduce_sum(y, 0)))}),
        }
        save_session(folder, signatures, (["serve"], ["train", "gpu"]))


@model
def v1_references(folder):
    with new_graph(control_flow_v2=False):
        x, y, _ = v1_dense(use_resource=False)
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y), v1.train.create_global_step())
        save_session(folder, {"serving_default": ({"x": x}, {"y": tf.nn.softmax(y)})})


@model
def v1_control_flow(folder):
    with new_graph(control_flow_v2=False):
        x, y, bias = v1_dense(use_resource=True)
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y) + bias), [0, y])
        y = tf.cond(tf.reduce_sum(y) > 0, lambda: y * 2, lambda: y - bias)
        save_session(folder, {"serving_default": ({"x": x}, {"y": y})})


@model
def v1_vocabulary(folder):
    with new_graph():
        x = v1.placeholder(tf.string, [None], name="x")
        parts = v1.fixed_size_partitioner(2)
        embedding = v1.get_variable("embedding", [4, 2], partitioner=parts, use_resource=True)
        y = tf.nn.embedding_lookup(embedding, table_of(words_file(folder)).lookup(x) + 1)
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        save_session(
            folder, {"serving_default": ({"x": x}, {"y": y})}, assets_collection=assets, main_op=v1.tables_initializer()
        )


@model
def wrapped_v1_vocabulary(folder):
    first = pathlib.Path(folder).with_name("wrapped")
    v1_vocabulary(str(first))
    root = tf.Module()
    root.base = tf.saved_model.load(str(first))
    serve = tf.function(lambda x: root.base.signatures["serving_default"](x), input_signature=[WORDS])
    tf.saved_model.save(root, folder, serve)


@model
def v1_mutable_table(folder):
    with new_graph(), v1.Session() as session:
        x, scale = v1.placeholder(tf.string, [None], name="x"), v1.Variable(2.0)
        table = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
        session.run([scale.initializer, table.insert(["c"], [4.0])])
        v1.saved_model.simple_save(session, folder, {"x": x}, {"y": table.lookup(x) * scale})


@model
def v1_local_variables(folder):
    with new_graph():
        x, y, _ = v1_dense(use_resource=True)
        offset = v1.Variable(tf.ones([2]), name="offset", collections=[v1.GraphKeys.LOCAL_VARIABLES])
        y = tf.cond(tf.reduce_sum(y) > 0, lambda: y + offset, lambda: tf.map_fn(tf.sin, y))
        save_session(folder, {"serving_default": ({"x": x}, {"y": y})}, main_op=v1.local_variables_initializer())


@model
def v1_jit_compiled(folder):
    with new_graph():
        x, y, bias = v1_dense(use_resource=True)
        y = tf.function(lambda y: tf.tanh(y) * bias, jit_compile=True)(y)
        save_session(folder, {"serving_default": ({"x": x}, {"y": y})}, (["serve"], ["eval"]))


@model
def tpu_strategy(folder):
    root, system = with_weights(w=[3, 2]), TpuSystem(replicas=2)

    def step(x):
        return tf.distribute.get_replica_context().all_reduce("SUM", x @ root.w)

    @traced(X)
    def serve(x):
        return {"y": system.strategy.run(step, [system.distribute([x[:1], x[1:]])]).values[0]}

    root.serve = serve
    tf.saved_model.save(root, folder, serve, tf.saved_model.SaveOptions(experimental_custom_gradients=False))


@model
def tpu_rewrite(folder):
    root = with_weights(w=[3, 2])

    def step(x):
        return tf.nn.softmax(x @ root.w)

    @traced(X)
    def serve(x):
        return {"y": v1.tpu.rewrite(step, [x])[0]}

    root.serve = serve
    tf.saved_model.save(root, folder, serve, tf.saved_model.SaveOptions(experimental_custom_gradients=False))


@model
def tpu_partitioned_call(folder):
    root = with_weights(w=[3, 2])

    def step(x):
        return tf.nn.softmax(x @ root.w)

    @tf.function
    def cluster(x):
        return v1.tpu.rewrite(step, [x])[0]

    @traced(X)
    def serve(x):
        on_tpu = cluster.get_concrete_function(x)
        ordinal = tpu_ops.tpu_ordinal_selector()
        return {"y": functional.TPUPartitionedCall([x, *on_tpu.captured_inputs], ordinal, [tf.float32], on_tpu)[0]}

    root.serve = serve
    tf.saved_model.save(root, folder, serve, tf.saved_model.SaveOptions(experimental_custom_gradients=False))


def example(spec):
    """An input for a tensor of a signature."""
    shape = [2 if size is None else size for size in spec.shape]
    if spec.dtype == tf.string:
        return tf.constant(np.resize(["c", "z"], shape))
    return tf.cast(np.abs(numbers(*shape)), spec.dtype)
