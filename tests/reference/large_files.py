#!/usr/bin/env python3
"""Writes what readers.py and weights.py measure: SavedModels, a .tflite file, and StableHLO from JAX.

Usage: large_files.py FOLDER
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import tensorflow as tf
import tf_keras as keras
from make_models import cross_entropy, perceptron

LAYERS, WIDTH, HEADS = 96, 512, 8
Layer = dict[str, jax.Array]


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(0)
    images = keras.Input([224, 224, 3], name="images")
    keras.applications.ResNet50(weights=None, input_tensor=images).save(folder / "resnet50")
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / "resnet50"))
    (folder / "resnet50.tflite").write_bytes(converter.convert())
    save_training_step(folder / "mlp")
    (folder / "decoder.mlir").write_text(decoder_gradient())


def save_training_step(path: Path) -> None:
    """The step of `mlp` in make_models.py, on one device and with the batch of all its replicas."""
    root = tf.Module()
    root.model, root.optimizer = perceptron(784, 512, 256, 10), keras.optimizers.legacy.Adam()

    @tf.function(input_signature=[tf.TensorSpec([1024, 784]), tf.TensorSpec([1024], tf.int32)])
    def step(images: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(cross_entropy(labels, root.model(images)))
        root.optimizer.minimize(loss, root.model.trainable_variables, tape=tape)
        return {"loss": loss}

    tf.saved_model.save(root, str(path), step.get_concrete_function())


def decoder_gradient() -> str:
    def loss(layers: list[Layer], x: jax.Array) -> jax.Array:
        for layer in layers:
            normal = jax.nn.standardize(x)
            query, key, value = ((normal @ layer[name]).reshape(*x.shape[:2], HEADS, -1) for name in "qkv")
            x += jax.nn.dot_product_attention(query, key, value, is_causal=True).reshape(x.shape) @ layer["o"]
            x += jax.nn.gelu(jax.nn.standardize(x) @ layer["u"]) @ layer["d"]
        return jnp.mean(x**2)

    square, batch = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in [(WIDTH, WIDTH), (8, 128, WIDTH)])
    return str(jax.jit(jax.grad(loss)).lower([dict.fromkeys("qkvoud", square)] * LAYERS, batch).as_text())


main()
