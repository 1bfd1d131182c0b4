#!/usr/bin/env python3
"""Traces models to profile on, in the same form as make_models.py.

Each has as many layers as a real one, so its text is over 1 MB. The layers are narrow, which saves
memory while tracing and changes no op.
"""

from __future__ import annotations

import tensorflow as tf
import tf_keras as keras
from export import Model, Program, run_command_line
from make_models import classifier
from tpu_system import TpuSystem

layers = keras.layers
WIDTH, HEADS, DEPTH, LENGTH = 256, 8, 32, 256


def train(system: TpuSystem, model: keras.Model) -> Program:
    optimizer = keras.optimizers.Adam(global_clipnorm=1.0, jit_compile=False)
    optimizer.build(model.trainable_variables)
    return classifier(system, model, optimizer, 8)


def rotate(x: tf.Tensor) -> tf.Tensor:
    """Rotary positions, with the table computed in each layer from the shape."""
    rates = tf.pow(10_000.0, -tf.range(0, DEPTH, 2, dtype=tf.float32) / DEPTH)
    angles = tf.cast(tf.range(tf.shape(x)[1]), tf.float32)[:, None, None] * rates
    a, b = tf.split(x, 2, axis=-1)
    return tf.concat([a * tf.cos(angles) - b * tf.sin(angles), a * tf.sin(angles) + b * tf.cos(angles)], -1)


def attend(parts: list[tf.Tensor]) -> tf.Tensor:
    batch, length = tf.shape(parts[0])[0], tf.shape(parts[0])[1]
    query, key, value = (tf.reshape(x, [batch, length, HEADS, DEPTH]) for x in parts)
    scores = tf.einsum("bqhd,bkhd->bhqk", rotate(query), rotate(key)) * tf.math.rsqrt(float(DEPTH))
    scores += (1.0 - tf.linalg.band_part(tf.ones([length, length]), -1, 0)) * -1e9
    mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), value)
    return tf.reshape(mixed, [batch, length, WIDTH])


def attention_block(x: tf.Tensor) -> tf.Tensor:
    normal = layers.LayerNormalization()(x)
    parts = [layers.Dense(WIDTH, use_bias=False)(normal) for _ in range(3)]
    return x + layers.Dropout(0.1)(layers.Dense(WIDTH)(layers.Lambda(attend)(parts)))


def gpt(system: TpuSystem) -> Program:
    """A 12-layer decoder with causal masks and rotary positions."""
    with system.scope():
        tokens = keras.Input([LENGTH], dtype=tf.int32)
        x = layers.Embedding(1000, WIDTH)(tokens)
        for _ in range(12):
            x = attention_block(x)
            x += layers.Dense(WIDTH)(layers.Dense(4 * WIDTH, "gelu")(layers.LayerNormalization()(x)))
        return train(system, keras.Model(tokens, layers.Dense(1000)(x)))


def experts(system: TpuSystem) -> Program:
    """Four layers, each of which routes a token to two of eight experts."""
    with system.scope():
        tokens = keras.Input([LENGTH], dtype=tf.int32)
        x = layers.Embedding(1000, WIDTH)(tokens)
        for _ in range(4):
            x = attention_block(x)
            weights, chosen = tf.math.top_k(layers.Dense(8, "softmax")(x), 2)
            gates = tf.reduce_sum(tf.one_hot(chosen, 8) * weights[..., None], -2)
            outputs = [layers.Dense(WIDTH)(layers.Dense(WIDTH, "relu")(x)) for _ in range(8)]
            x += tf.einsum("ble,blew->blw", gates, tf.stack(outputs, 2))
        return train(system, keras.Model(tokens, layers.Dense(1000)(x)))


def translator(system: TpuSystem) -> Program:
    """A bidirectional recurrent encoder, and a recurrent decoder that attends to it."""
    with system.scope():
        tokens = keras.Input([32], dtype=tf.int32)
        memory = x = layers.Embedding(1000, WIDTH, mask_zero=True)(tokens)
        for _ in range(3):
            encoder = layers.RNN(layers.GRUCell(WIDTH // 2), return_sequences=True)
            memory = layers.Bidirectional(encoder)(memory)
        for _ in range(3):
            x = layers.RNN(layers.LSTMCell(WIDTH, dropout=0.1), return_sequences=True)(x)
            x += layers.AdditiveAttention()([x, memory])
        return train(system, keras.Model(tokens, layers.Dense(1000)(x)))


def deep_unet(system: TpuSystem) -> Program:
    """Four levels down and up, with group normalization."""

    def block(x: tf.Tensor, width: int) -> tf.Tensor:
        for _ in range(2):
            x = tf.nn.silu(layers.GroupNormalization(4)(layers.Conv2D(width, 3, padding="same")(x)))
        return x

    with system.scope():
        x = images = keras.Input([64, 64, 3])
        skips = []
        for width in (8, 16, 32, 64):
            skips.append(block(x, width))
            x = layers.MaxPool2D()(skips[-1])
        x = block(x, 128)
        for skip in reversed(skips):
            width = skip.shape[-1]
            x = block(layers.Concatenate()([layers.Conv2DTranspose(width, 2, 2)(x), skip]), width)
        return train(system, keras.Model(images, layers.Conv2D(4, 1)(x)))


def tables(system: TpuSystem) -> Program:
    """A recommender with a hundred embedding tables, and sparse updates to each."""
    with system.scope():
        ids = keras.Input([100], dtype=tf.int32)
        x = tf.stack([layers.Embedding(1000, 16)(column) for column in tf.unstack(ids, axis=1)], 1)
        pairs = layers.Flatten()(tf.matmul(x, x, transpose_b=True))
        return train(system, keras.Model(ids, layers.Dense(2)(layers.Dense(64, "relu")(pairs))))


MODELS = [Model(build, replicas=8) for build in (gpt, experts, translator, deep_unet, tables)]

if __name__ == "__main__":
    run_command_line(MODELS, __doc__)
