"""Small models as TensorFlow's converter writes them, with random weights.

If ATOLL_TEST_LITE_MODELS names a folder, each is converted once and then kept there.
"""

from __future__ import annotations

import functools
import os
import pathlib
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from harness import numbers

IMAGE = (1, 32, 32, 3)
MODELS: dict[str, Callable[[], bytes]] = {}


def model(convert: Callable[[], bytes]) -> Callable[[], bytes]:
    @functools.cache
    def kept() -> bytes:
        if not (folder := os.environ.get("ATOLL_TEST_LITE_MODELS")):
            return convert()
        path = pathlib.Path(folder, f"{convert.__name__}.tflite")
        if not path.exists():
            path.write_bytes(convert())
        return path.read_bytes()

    MODELS[convert.__name__] = kept
    return kept


def traced(function: Callable[..., Any], *shapes: tuple[int | None, ...]) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*map(tf.TensorSpec, shapes))


def converter_of(function: Any) -> Any:
    return tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())


def from_saved_model(module: tf.Module, signatures: dict[str, Any]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures=signatures)
        return tf.lite.TFLiteConverter.from_saved_model(folder).convert()


@functools.cache
def mobilenet() -> Any:
    """Its weights are scaled so that the input still shows in the output."""
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    net = tf_keras.applications.MobileNet(IMAGE[1:], alpha=0.25, weights=None, classes=10, classifier_activation=None)
    for seed, weight in enumerate(net.weights):
        if "kernel" in weight.name:
            inputs = np.prod(weight.shape[:2] if "depthwise" in weight.name else weight.shape[:3])
            weight.assign(numbers(*weight.shape, seed=seed) * np.sqrt(3 / inputs, dtype=np.float32))
    return convert_variables_to_constants_v2(traced(lambda image: net(image, training=False), IMAGE))


@model
def mobilenet_float() -> bytes:
    return converter_of(mobilenet()).convert()


@model
def mobilenet_dynamic_range() -> bytes:
    converter = converter_of(mobilenet())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    return converter.convert()


@model
def mobilenet_integer() -> bytes:
    converter = converter_of(mobilenet())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [[numbers(*IMAGE, seed=seed)] for seed in range(3)]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter.convert()


@model
def lstm() -> bytes:
    """The converter fuses the layer into one op, whose state lasts from call to call."""
    net = tf_keras.Sequential([tf_keras.Input((5, 3), batch_size=1), tf_keras.layers.LSTM(4), tf_keras.layers.Dense(2)])
    return from_saved_model(net, {"serving_default": traced(net, (1, 5, 3))})


@model
def control_flow() -> bytes:
    def step(count: Any, x: Any) -> Any:
        return count + 1, tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x) - 1, lambda: x @ numbers(4, 4) + 1)

    def repeat(x: Any) -> Any:
        return tf.while_loop(lambda count, _: count < 5, step, [0, x])[1]

    return converter_of(traced(repeat, (None, 4))).convert()


@model
def variables() -> bytes:
    module = tf.Module()
    module.total = tf.Variable(numbers(3))
    return from_saved_model(module, {"add": traced(lambda x: module.total.assign_add(tf.nn.relu(x)) * 2, (3,))})


@model
def signatures() -> bytes:
    weights = numbers(4, 6)
    encode = traced(lambda x, bias: {"code": tf.cumsum(x @ weights + bias, 1), "norm": tf.norm(x)}, (2, 4), (6,))
    decode = traced(lambda code: {"x": tf.sigmoid(code @ weights.T)}, (2, 6))
    return from_saved_model(tf.Module(), {"encode": encode, "decode": decode})


@model
def half_and_sparse() -> bytes:
    weights = numbers(32, 32) * (numbers(32, 32, seed=1) > 1.2)
    converter = converter_of(traced(lambda x: tf.nn.relu(x @ weights) @ numbers(32, 8), (1, 32)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT, tf.lite.Optimize.EXPERIMENTAL_SPARSITY]
    converter.target_spec.supported_types = [tf.float16]
    return converter.convert()


@model
def weights_outside() -> bytes:
    converter = converter_of(traced(lambda x: tf.nn.gelu(x @ numbers(8, 8)), (1, 8)))
    converter._experimental_use_buffer_offset = True
    return converter.convert()


@model
def sixteen_bits() -> bytes:
    """Its biases have 64 bits, and TensorFlow's importer shrinks each to what its values need."""

    def net(image: Any) -> Any:
        small = tf.nn.relu(tf.nn.conv2d(image, numbers(3, 3, 3, 8), 2, "SAME") + numbers(8))
        large = tf.nn.conv2d_transpose(small, numbers(3, 3, 4, 8), (1, 8, 8, 4), 2)
        return tf.nn.depthwise_conv2d(large, numbers(3, 3, 4, 1), [1] * 4, "VALID")

    converter = converter_of(traced(net, (1, 8, 8, 3)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [[numbers(1, 8, 8, 3)]]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8]
    return converter.convert()
