#!/usr/bin/env python3
"""Traces more families of models, in the same form as make_models.py.

They are small, and chosen for the variety of their ops: convolutions of every sort, attention,
recurrent cells, sparse updates, the Keras optimizers, a dynamic batch, and control flow.
"""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf
import tf_keras as keras
from export import Model, Program, run_command_line
from make_models import classifier, cross_entropy, perceptron
from tensorflow.python.tpu.tpu_replication import outside_compilation
from tpu_system import TpuSystem

layers = keras.layers
legacy = keras.optimizers.legacy


def train(system: TpuSystem, model: keras.Model, optimizer: keras.optimizers.Optimizer) -> Program:
    if not isinstance(optimizer, legacy.Optimizer):
        optimizer.build(model.trainable_variables)
    return classifier(system, model, optimizer, 8)


def mobile_net(system: TpuSystem) -> Program:
    """Inverted residual blocks with squeeze-and-excite, in bfloat16, under RMSprop."""
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    with system.scope():
        images = keras.Input([32, 32, 3])
        x = layers.Conv2D(8, 3, 2)(layers.ZeroPadding2D()(layers.Rescaling(1 / 255)(images)))
        for activation in (layers.ReLU(6.0), layers.Activation("swish")):
            y = activation(layers.BatchNormalization()(layers.Conv2D(32, 1)(x)))
            y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(y))
            pooled = layers.GlobalAveragePooling2D(keepdims=True)(y)
            y *= layers.Conv2D(32, 1, activation="hard_sigmoid")(pooled)
            x += layers.SpatialDropout2D(0.1)(layers.SeparableConv2D(8, 3, padding="same")(y))
        model = keras.Model(images, layers.Dense(10)(layers.GlobalMaxPooling2D()(x)))
        return train(system, model, legacy.RMSprop(momentum=0.9, centered=True))


def unet(system: TpuSystem) -> Program:
    """Segmentation with skip connections, dilation and upsampling, and a clipped global norm."""
    with system.scope():
        images = keras.Input([16, 16, 3])
        top = layers.LeakyReLU()(layers.Conv2D(8, 3, padding="same")(images))
        middle = layers.Conv2D(8, 3, padding="same", dilation_rate=2)(layers.MaxPool2D()(top))
        bottom = layers.GroupNormalization(2)(layers.AveragePooling2D()(layers.PReLU()(middle)))
        x = layers.Concatenate()([layers.Conv2DTranspose(8, 2, 2, activation="elu")(bottom), middle])
        x = layers.UpSampling2D(interpolation="bilinear")(x) + layers.UpSampling2D()(x)
        x = layers.Cropping2D(1)(layers.Concatenate()([x, top]))
        model = keras.Model(images, layers.Conv2D(4, 1, kernel_regularizer="l2")(x))
        return train(system, model, keras.optimizers.Adam(global_clipnorm=1.0, jit_compile=False))


def decoder(system: TpuSystem) -> Program:
    """A causal transformer with rotary positions, shared keys, RMS norm and a gated block."""
    length, heads, depth = 16, 4, 8

    def rotate(x: tf.Tensor) -> tf.Tensor:
        rates = tf.pow(10_000.0, -tf.range(0, depth, 2, dtype=tf.float32) / depth)
        angles = tf.einsum("t,d->td", tf.cast(tf.range(tf.shape(x)[1]), tf.float32), rates)[:, None]
        a, b = tf.split(x, 2, axis=-1)
        return tf.concat([a * tf.cos(angles) - b * tf.sin(angles), a * tf.sin(angles) + b * tf.cos(angles)], -1)

    def attend(parts: list[tf.Tensor]) -> tf.Tensor:
        query, key, value = (tf.reshape(x, [tf.shape(x)[0], length, -1, depth]) for x in parts)
        key, value = tf.repeat(rotate(key), 2, axis=2), tf.tile(value, [1, 1, 2, 1])
        scores = tf.einsum("bqhd,bkhd->bhqk", rotate(query), key) * tf.math.rsqrt(float(depth))
        scores += (1.0 - tf.linalg.band_part(tf.ones([length, length]), -1, 0)) * -1e9
        mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), value)
        return tf.reshape(mixed, [-1, length, heads * depth])

    def normalize(x: tf.Tensor) -> tf.Tensor:
        return x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + 1e-6)

    with system.scope():
        tokens = keras.Input([length], dtype=tf.int32)
        x = layers.Embedding(100, heads * depth)(tokens)
        parts = [layers.Dense(count * depth)(normalize(x)) for count in (heads, 2, 2)]
        x += layers.Lambda(attend)(parts)
        x += layers.Dense(heads * depth)(layers.Dense(64, "swish")(normalize(x)) * layers.Dense(64)(x))
        schedule = keras.optimizers.schedules.PolynomialDecay(1e-3, 1000, power=2.0)
        optimizer = keras.optimizers.Adafactor(schedule, jit_compile=False)
        return train(system, keras.Model(tokens, layers.Dense(100)(x)), optimizer)


def vision_transformer(system: TpuSystem) -> Program:
    """Patches, a class token, and causal and additive attention, in bfloat16, under Lion."""
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    with system.scope():
        images = keras.Input([16, 16, 3])
        x = layers.Dense(16)(layers.Reshape([16, 48])(tf.nn.space_to_depth(images, 4)))
        x = tf.concat([tf.zeros_like(x[:, :1]), tf.roll(x, 2, axis=1)], 1)
        x += layers.MultiHeadAttention(2, 8, dropout=0.1)(x, x, use_causal_mask=True)
        x = layers.LayerNormalization()(x + layers.AdditiveAttention()([x, x]))
        x = layers.Attention(use_scale=True)([x, layers.Conv1D(16, 3, padding="causal")(x)])
        model = keras.Model(images, layers.Dense(10)(tf.nn.gelu(x[:, 0], approximate=True)))
        return train(system, model, keras.optimizers.Lion(clipvalue=1.0, jit_compile=False))


def recurrent(system: TpuSystem) -> Program:
    """A masked bidirectional GRU with dropout, and a simple cell that runs backward."""
    with system.scope():
        tokens = keras.Input([12], dtype=tf.int32)
        x = layers.Embedding(100, 16, mask_zero=True)(tokens)
        x = layers.Bidirectional(layers.RNN(layers.GRUCell(8, dropout=0.1), return_sequences=True))(x)
        x = layers.SimpleRNN(8, go_backwards=True)(x)
        return train(system, keras.Model(tokens, layers.Dense(5)(x)), legacy.Nadam(clipnorm=1.0))


def video(system: TpuSystem) -> Program:
    """Convolutions in three dimensions, and a convolutional LSTM."""
    with system.scope():
        clips = keras.Input([4, 8, 8, 2])
        x = layers.MaxPool3D([1, 2, 2])(layers.Conv3D(4, 3, padding="same", activation="selu")(clips))
        x = layers.ConvLSTM2D(4, 3, padding="same")(layers.TimeDistributed(layers.Dense(4))(x))
        return train(system, keras.Model(clips, layers.Dense(3)(layers.Flatten()(x))), legacy.Adagrad())


def recommender(system: TpuSystem) -> Program:
    """Embedding tables with sparse updates, and pairwise interactions."""
    with system.scope():
        ids = keras.Input([4], dtype=tf.int32)
        x = tf.stack([layers.Embedding(1000, 8)(column) for column in tf.unstack(ids, axis=1)], 1)
        pairs = tf.linalg.band_part(tf.matmul(x, x, transpose_b=True), 0, -1)
        features = tf.concat([layers.Flatten()(pairs), tf.reduce_sum(tf.one_hot(ids % 7, 7), 1)], 1)
        model = keras.Model(ids, layers.Dense(2)(layers.Dense(8, "softplus")(features)))
        counts = tf.Variable(tf.zeros([1000]), trainable=False)
        optimizer = keras.optimizers.Adagrad(jit_compile=False)
        optimizer.build(model.trainable_variables)

        def step(ids: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            tf.raw_ops.ResourceScatterAdd(resource=counts.handle, indices=ids[:, 0], updates=tf.ones([8]))
            return system.minimize(optimizer, model.trainable_variables, lambda: cross_entropy(labels, model(ids)))

        return Program(system.train_function(step, tf.TensorSpec([8, 4], tf.int32), tf.TensorSpec([8], tf.int32)))


def optimizers(system: TpuSystem) -> Program:
    """One small layer for each Keras optimizer that the bridge accepts, with several schedules."""
    schedules = keras.optimizers.schedules
    with system.scope():
        old = [legacy.Adagrad(), legacy.Ftrl(), legacy.RMSprop()]
        old += [legacy.Adam(), legacy.SGD(schedules.ExponentialDecay(0.1, 10, 0.9, True), 0.9, True)]
        old += [legacy.SGD(schedules.PiecewiseConstantDecay([10, 20], [0.1, 0.01, 0.001]))]
        names = ["Adadelta", "Adagrad", "Adamax", "AdamW", "Ftrl", "Nadam", "RMSprop"]
        new = [getattr(keras.optimizers, name)(jit_compile=False) for name in names]
        new += [keras.optimizers.SGD(schedules.CosineDecayRestarts(0.1, 10), 0.9, jit_compile=False)]
        models = [perceptron(4, 3) for _ in new + old]
        for optimizer, model in zip(new, models, strict=False):
            optimizer.build(model.trainable_variables)

        def step(x: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            def loss_of(model: keras.Model) -> Callable[[], tf.Tensor]:
                return lambda: cross_entropy(labels, model(x))

            pairs = zip(new + old, models, strict=True)
            return tf.add_n([system.minimize(o, m.trainable_variables, loss_of(m)) for o, m in pairs])

        return Program(system.train_function(step, tf.TensorSpec([8, 4]), tf.TensorSpec([8], tf.int32)))


def dynamic_batch(system: TpuSystem) -> Program:
    """A batch of unknown size, with smoothed labels and metrics."""
    with system.scope():
        model = keras.Sequential([keras.Input([6, 4]), layers.Dense(8), layers.BatchNormalization()])
        for layer in (layers.Dropout(0.2), layers.Flatten(), layers.Dense(3)):
            model.add(layer)
        optimizer, accuracy, area = legacy.Adam(), keras.metrics.SparseTopKCategoricalAccuracy(2), keras.metrics.AUC(8)

        def step(x: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            def losses() -> tf.Tensor:
                logits, targets = model(x, training=True), tf.one_hot(labels, 3)
                accuracy.update_state(labels, logits)
                area.update_state(targets, tf.nn.softmax(logits))
                return keras.losses.categorical_crossentropy(targets, logits, True, label_smoothing=0.1)

            return system.minimize(optimizer, model.trainable_variables, losses)

        return Program(system.train_function(step, tf.TensorSpec([None, 6, 4]), tf.TensorSpec([None], tf.int32)))


def autoencoder(system: TpuSystem) -> Program:
    """A variational autoencoder with a mixture of experts, and stateless noise."""
    with system.scope():
        encode, gate, experts = perceptron(12, 16, 8), perceptron(4, 3), [perceptron(4, 12) for _ in range(3)]
        variables = [v for model in (encode, gate, *experts) for v in model.trainable_variables]
        optimizer = legacy.Ftrl(clipvalue=0.5)

        def step(x: tf.Tensor) -> tf.Tensor:
            def losses() -> tf.Tensor:
                mean, log_variance = tf.split(encode(x), 2, axis=1)
                noise = tf.random.stateless_normal(tf.shape(mean), [1, 2]) + tf.random.normal(tf.shape(mean))
                code = mean + tf.exp(log_variance / 2) * noise
                weights, chosen = tf.math.top_k(tf.nn.softmax(gate(code)), 2)
                outputs = tf.gather(tf.stack([expert(code) for expert in experts], 1), chosen, batch_dims=1)
                logits = tf.reduce_sum(outputs * weights[..., None], 1)
                divergence = tf.reduce_sum(tf.exp(log_variance) + mean**2 - 1 - log_variance, 1) / 2
                errors = tf.nn.sigmoid_cross_entropy_with_logits(x, logits) + keras.losses.huber(x, logits)[:, None]
                return tf.reduce_logsumexp(errors, 1) + divergence * tf.math.log(2.0)

            return system.minimize(optimizer, variables, losses)

        return Program(system.train_function(step, tf.TensorSpec([8, 12])))


def accumulation(system: TpuSystem) -> Program:
    """Gradients summed in a loop on the device, with a conditional, a switch and a host op inside."""
    tf.config.set_soft_device_placement(True)
    with system.scope():
        model, optimizer = perceptron(6, 8, 3), legacy.SGD(0.1, momentum=0.9)
        variables = model.trainable_variables

        def step(batches: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            totals, losses = [tf.zeros_like(v) for v in variables], tf.TensorArray(tf.float32, 4)
            for index in tf.range(4):
                x = batches[index]
                x = tf.switch_case(index % 3, [lambda x=x: x, lambda x=x: -x, lambda x=x: tf.reverse(x, [1])])
                with tf.GradientTape() as tape:
                    loss = tf.reduce_mean(cross_entropy(labels[index], model(x)))
                gradients = tape.gradient(loss, variables)
                if tf.math.is_finite(loss):
                    totals = [total + gradient for total, gradient in zip(totals, gradients, strict=True)]
                else:
                    outside_compilation(lambda value: tf.print("skipped", value), index)
                losses = losses.write(index, loss)
            optimizer.apply_gradients(zip(totals, variables, strict=True))
            return tf.reduce_mean(losses.stack())

        return Program(system.train_function(step, tf.TensorSpec([4, 8, 6]), tf.TensorSpec([4, 8], tf.int32)))


def positions(system: TpuSystem) -> Program:
    """Sinusoids, relative buckets and linear biases, each a table that folds to a constant."""
    length, width = 16, 32

    def encode(x: tf.Tensor) -> tf.Tensor:
        rates = tf.exp(tf.range(width // 2, dtype=tf.float32) * -(tf.math.log(10_000.0) / (width // 2 - 1)))
        angles = tf.range(length, dtype=tf.float32)[:, None] * rates
        distances = tf.cast(tf.abs(tf.range(width)[None] - tf.range(length)[:, None]), tf.float32)
        buckets = tf.floor(tf.math.log1p(distances / 8) / tf.math.log(16.0) * 8)
        slopes = tf.pow(2.0, -8.0 * tf.range(1, length + 1, dtype=tf.float32) / length)
        return x + tf.concat([tf.sin(angles), tf.cos(angles)], 1) + buckets * slopes[:, None]

    with system.scope():
        tokens = keras.Input([length], dtype=tf.int32)
        x = layers.Lambda(encode)(layers.Embedding(100, width)(tokens))
        return train(system, keras.Model(tokens, layers.Dense(100)(x)), legacy.Adam())


def word_vectors(system: TpuSystem) -> Program:
    """Bags of sparse ids and a sampled softmax, whose ops the bridge must move to the host."""
    tf.config.set_soft_device_placement(True)
    with system.scope():
        table, weights, biases = (tf.Variable(tf.zeros(shape)) for shape in ([50, 4], [50, 4], [50]))
        optimizer = legacy.Adagrad()

        def step(ids: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            def losses() -> tf.Tensor:
                bags = tf.nn.safe_embedding_lookup_sparse(table, tf.sparse.from_dense(ids))
                return tf.nn.sampled_softmax_loss(weights, biases, labels, bags, 5, 50)

            return system.minimize(optimizer, [table, weights, biases], losses)

        return Program(system.train_function(step, tf.TensorSpec([8, 4], tf.int64), tf.TensorSpec([8, 1], tf.int64)))


def equilibrium(system: TpuSystem) -> Program:
    """The gradient of a loop in a loop, on a batch of unknown size."""
    with system.scope():
        dense, optimizer = perceptron(4, 4), legacy.SGD()

        def repeat(count: int, function: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
            body = (lambda i, _: i < count), (lambda i, y: (i + 1, function(y)))
            return tf.while_loop(*body, (0, x), maximum_iterations=count)[1]

        def step(x: tf.Tensor) -> tf.Tensor:
            def losses() -> tf.Tensor:
                drive = dense(x)
                return repeat(2, lambda y: repeat(3, lambda z: tf.tanh(z * drive), y), drive)

            return system.minimize(optimizer, dense.trainable_variables, losses)

        return Program(system.train_function(step, tf.TensorSpec([None, 4])))


def sampler() -> Program:
    """Greedy decoding with a cache, jit-compiled; no TPU is involved."""
    embed, cell, head = layers.Embedding(50, 8), layers.GRUCell(8), layers.Dense(50)
    head(cell(embed(tf.zeros([2], tf.int32)), [tf.zeros([2, 8])])[0])

    @tf.function(jit_compile=True)
    def decode(token: tf.Tensor) -> tf.Tensor:
        state, tokens, index = tf.zeros([2, 8]), tf.zeros([10, 2], tf.int32), tf.constant(0)
        while index < 10 and tf.reduce_any(token != 0):
            output, (state,) = cell(embed(token), [state])
            token = tf.argmax(tf.nn.log_softmax(head(output)), 1, tf.int32)
            tokens, index = tf.tensor_scatter_nd_update(tokens, [[index]], [token]), index + 1
        return tf.transpose(tokens)

    @tf.function
    def serve(words: tf.Tensor) -> tf.Tensor:
        tokens = decode(tf.cast(tf.strings.to_hash_bucket_fast(words, 50), tf.int32))
        return tf.strings.reduce_join(tf.strings.as_string(tokens), 1, separator=" ")

    return Program(serve.get_concrete_function(tf.TensorSpec([2], tf.string)))


MODELS = [
    Model(mobile_net, replicas=2),
    Model(unet, replicas=2),
    Model(decoder, replicas=2),
    Model(vision_transformer, replicas=2, packed=True),
    Model(recurrent, replicas=2),
    Model(video, replicas=2),
    Model(recommender, replicas=2),
    Model(optimizers, replicas=2),
    Model(dynamic_batch, replicas=2),
    Model(autoencoder, replicas=8),
    Model(accumulation, replicas=2),
    Model(positions, replicas=2),
    Model(word_vectors, replicas=2),
    Model(equilibrium, replicas=2),
    Model(sampler, replicas=None, scalable=False),
]

if __name__ == "__main__":
    run_command_line(MODELS, __doc__)
