"""JAX programs that reach the ops and the conventions that `jax2tf` writes."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf
from harness import numbers
from jax import lax
from jax.experimental import jax2tf


@dataclass
class Model:
    """`shapes` names the symbolic sizes of the input, if it has any."""

    function: Callable[[Any], Any]
    x: np.ndarray
    shapes: str | None = None

    def graph(self, *platforms: str, is_open: bool = True) -> tf.Graph:
        """A graph from `x` to `y`. Unless `is_open`, `x` has a static shape even if the module does not."""
        convert = jax2tf.convert(
            self.function,
            polymorphic_shapes=[self.shapes],
            native_serialization_platforms=platforms,
            with_gradient=False,
        )
        names = self.shapes.split(", ") if self.shapes and is_open else ["_"] * self.x.ndim
        shape = [size if name == "_" else None for name, size in zip(names, self.x.shape, strict=True)]
        with tf.Graph().as_default() as graph:
            tf.identity(convert(tf.compat.v1.placeholder(self.x.dtype, shape, "x")), name="y")
        return graph


def attention(x: Any) -> Any:
    scores = jnp.einsum("bqd,bkd->bqk", x @ numbers(8, 8), x) / 3
    causal = jnp.where(jnp.tril(jnp.ones(scores.shape[1:], bool)), scores, -1e9)
    return jax.nn.gelu(jax.nn.standardize(jax.nn.softmax(causal) @ x), approximate=False)


def convolution(x: Any) -> Any:
    y = lax.conv_general_dilated(x, numbers(3, 3, 2, 4), (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    pooled = lax.reduce_window(jax.nn.relu(y), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return pooled.reshape(x.shape[0], -1)


def recurrence(x: Any) -> Any:
    def step(state: Any, row: Any) -> Any:
        state = lax.cond(row.sum() > 0, jnp.tanh, jnp.sin, state @ numbers(4, 4) + row)
        return state, state

    return lax.scan(step, jnp.zeros(4), x)[1]


def indexing(x: Any) -> Any:
    order = jnp.argsort(x[:, 0])
    return jnp.concatenate([x[order].at[0, 1].add(2), jnp.pad(jnp.cumsum(x, axis=0), ((1, 0), (0, 0)))[::-1]])


def dropout(x: Any) -> Any:
    return jnp.where(jax.random.bernoulli(jax.random.key(1), 0.5, x.shape), x, 0)


def sharded(x: Any) -> Any:
    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ["data"])
    return lax.with_sharding_constraint(2 * x, jax.sharding.NamedSharding(mesh, jax.P("data"))) + 1


def positive_definite(x: Any) -> Any:
    return x @ x.T + jnp.eye(len(x))


# These have kernels in `atoll run`.
RUNNABLE = {
    "attention": Model(attention, numbers(2, 5, 8), "b, t, _"),
    "convolution": Model(convolution, numbers(2, 6, 6, 2), "b, _, _, _"),
    "gradient": Model(jax.grad(lambda x: convolution(x).sum()), numbers(2, 6, 6, 2)),
    "recurrence": Model(recurrence, numbers(5, 4), "t, _"),
    "indexing": Model(indexing, numbers(5, 3), "n, _"),
    "dropout": Model(dropout, numbers(4, 6), "b, _"),
    "ranking": Model(lambda x: lax.top_k(x, 2)[0] + jnp.argmax(x, axis=1, keepdims=True), numbers(3, 7), "b, _"),
    "spectrum": Model(lambda x: jnp.abs(jnp.fft.rfft(x)).astype(jnp.bfloat16).astype(x.dtype), numbers(2, 8), "b, _"),
    "integers": Model(lambda x: (x // 3) ^ (x << 1), np.arange(6, dtype=np.uint8), "n"),
    "sharded": Model(sharded, numbers(4, 2)),
}

# For a TPU, these are custom calls that TensorFlow also expands for a CPU.
EXPANDED = {
    "approximate": Model(lambda x: lax.approx_max_k(x, 2)[0], numbers(3, 16)),
    "eigenvalues": Model(lambda x: jnp.linalg.eigvalsh(positive_definite(x)), numbers(3, 3)),
    "qr": Model(lambda x: jnp.abs(jnp.linalg.qr(x)[0]), numbers(3, 3)),
}

CHOLESKY = Model(lambda x: jnp.linalg.cholesky(positive_definite(x)), numbers(3, 3))
DETERMINANT = Model(jnp.linalg.det, numbers(4, 4))
