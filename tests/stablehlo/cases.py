"""The programs that `compare.py` runs: JAX functions, and StableHLO text for the ops that JAX does not write."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["int8", "int32", "int64", "uint8", "uint16", "uint64"]
COMPLEX = ["complex64", "complex128"]
random = np.random.default_rng(0)


@dataclass
class Case:
    name: str
    program: Callable[..., Any] | str
    inputs: list[Any]


def draw(dtype: str, *shape: int) -> Any:
    if dtype == "bool":
        return random.random(shape) < 0.5
    if "int" in dtype:
        return random.integers(-9, 10, shape).astype(dtype)
    values = 2 * random.standard_normal(shape) + (2j * random.standard_normal(shape) if "complex" in dtype else 0)
    return np.asarray(values).astype(jnp.dtype(dtype))


def floats(*shape: int) -> Any:
    return draw("float32", *shape)


def each(names: str, module: Any = lax) -> Callable[..., list[Any]]:
    return lambda *inputs: [getattr(module, name)(*inputs) for name in names.split()]


def all_cases() -> Iterator[Case]:
    families = elementwise, special, conversions, movement, reductions, products, matrices, randomness, models, written
    for family in families:
        for name, program, *inputs in family():
            yield Case(f"{family.__name__}/{name}", program, inputs)


def elementwise() -> Iterator[Any]:
    order = "add sub mul div max min eq ne lt le gt ge"
    analytic = "neg abs sign sqrt rsqrt exp expm1 log log1p logistic sin cos tan tanh"
    analytic += " sinh cosh asin acos atan asinh acosh atanh"
    for dtype in FLOATS:
        edges = np.array([0.0, -0.0, 0.5, -1.5, 2.5, 1, np.inf, -np.inf, np.nan]).astype(jnp.dtype(dtype))
        x = np.concatenate([draw(dtype, 40), edges])
        yield f"unary_{dtype}", each(f"{analytic} cbrt floor ceil round is_finite"), x
        yield f"binary_{dtype}", each(f"{order} rem pow atan2 nextafter"), x[:, None] + 0 * x[:1], x[None, ::-1]
        yield f"precision_{dtype}", lambda x: [lax.reduce_precision(x, *it) for it in [(5, 10), (2, 1), (8, 0)]], x
    for dtype in COMPLEX:
        yield f"unary_{dtype}", each(f"{analytic} real imag conj"), draw(dtype, 30)
        yield f"binary_{dtype}", each("add sub mul div max min eq ne pow"), draw(dtype, 30), draw(dtype, 30)
    z = draw("complex64", 20)
    yield "large_complex", each("asin acos atan asinh acosh atanh tan tanh logistic"), z * 1e8
    # XLA would multiply by the reciprocal of a constant, so the zeros are an argument.
    yield "complex_over_zero", lax.div, z, 0 * z
    yield "small_complex", lambda z: [1e14 * it for it in each("asin atan asinh atanh tanh expm1")(z)], z * 1e-14
    for dtype in INTEGERS:
        shifts = "shift_left shift_right_logical shift_right_arithmetic bitwise_and bitwise_or bitwise_xor"
        yield f"unary_{dtype}", each("neg sign bitwise_not population_count clz"), draw(dtype, 40)
        yield f"binary_{dtype}", each(f"{order} rem {shifts}"), draw(dtype, 200), draw(dtype, 200)
    yield "bool", each("max min eq lt bitwise_and bitwise_xor"), draw("bool", 20), draw("bool", 20)
    yield "clamp", lambda x, y: (lax.clamp(np.float32(-1), x, y), jnp.where(x > y, x, y)), floats(9), floats(9)


def special() -> Iterator[Any]:
    for dtype in ("float16", "float32"):
        x = draw(dtype, 50)
        yield f"unary_{dtype}", each("erf erfc lgamma bessel_i0e bessel_i1e"), np.append(x, 20 * x[:9])
        yield f"inverse_{dtype}", lambda x: (lax.erf_inv(jnp.tanh(x / 4)), lax.digamma(abs(x) + 0.25)), x
        yield f"gamma_{dtype}", each("igamma igammac"), abs(x) + 1, abs(x[::-1]) + 1
    yield "beta", lax.betainc, abs(floats(9)) + 1, abs(floats(9)) + 1, random.random(9, np.float32)
    yield "zeta", lax.zeta, np.array([2, 3, 2.5, 4, 1, 0.5]), np.array([1, -1.5, 30, -3.25, 2, 2])
    yield "polygamma", lax.polygamma, np.array([0.0, 1, 2, 3]), np.array([0.5, 2, -0.25, 7])


def conversions() -> Iterator[Any]:
    targets = ["bool", *INTEGERS, *FLOATS, *COMPLEX]
    for dtype in ("bool", "int32", "uint64", "float32", "bfloat16"):
        x = draw(dtype, 20) if dtype != "float32" else np.append(100 * floats(20), np.float32([np.nan, 1e30, -np.inf]))
        yield dtype, lambda x: [lax.convert_element_type(x, to) for to in targets], x
    narrow = ["int4", "uint4", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e3m4", "float4_e2m1fn"]
    yield "narrow", lambda x: [(x.astype(to) * x.astype(to)).astype("float32") for to in narrow], floats(40)
    bits = lax.bitcast_convert_type
    yield "bits", lambda x: [bits(x, to) for to in ("uint8", "int32", "uint64")], floats(3, 2)
    yield "nibbles", lambda x: (bits(x, "int4").astype("int8"), bits(x.astype("uint4"), "uint8")), draw("int8", 3, 2)


def movement() -> Iterator[Any]:
    x, rows = floats(5, 6, 4), np.array([[4, 1], [-7, 9], [1, 1], [4, 1], [2, 5]], np.int32)
    yield "layout", lambda x: (x.T, x[::-1, 1::2], jnp.concatenate([x, x], 1), jnp.tile(x, 2), jnp.tril(x)), x
    yield "pad", lambda x: lax.pad(x, np.float32(7), [(1, -2, 1), (-1, 0, 0), (2, 2, 2)]), x
    yield "dynamic_slice", lambda x, i: lax.dynamic_slice(x, [*i[1], i[0, 1]], (2, 3, 2)), x, rows
    yield "dynamic_update", lambda x, i: lax.dynamic_update_slice(x, -x[:2, :3, :1], [*i[4], i[0, 1]]), x, rows
    for mode in ("clip", "drop"):
        yield f"take_{mode}", lambda x, i, mode=mode: x.at[i[:, 0], :, i[:, 1]].get(mode=mode), x, rows

        def update(x: Any, i: Any, mode: str = mode) -> Any:
            at, values = x.at[i[:, 0], i[:, 1]], x[:, 0]
            return [getattr(at, how)(values, mode=mode) for how in ("add", "multiply", "min", "max", "set")]

        yield f"scatter_{mode}", update, x, rows
    yield "batched", jax.vmap(lambda x, i: (x[i], x.at[:, i].add(1), lax.dynamic_slice(x, i, (2, 2)))), x, rows
    yield "along", lambda x, i: jnp.take_along_axis(x, i[:, :, None] % 6, 1), x, rows
    ties = np.append(draw("int8", 3, 37).astype("float32"), np.float32([[np.nan, -0.0, 0.0]] * 3), 1)
    yield "sort", lambda x: (jnp.sort(x), jnp.argsort(x), jnp.argsort(x, 0, descending=True), lax.top_k(x, 5)), ties
    yield "approximate", lambda x: (lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0)), x
    yield "sort_two_keys", lambda *x: lax.sort(x, num_keys=2), draw("bool", 2, 37), draw("uint64", 2, 37), floats(2, 37)
    yield "sort_complex", lambda x: lax.sort(x, 0), np.round(draw("complex64", 21, 2))


def reductions() -> Iterator[Any]:
    for dtype in ("bfloat16", "float32", "int32", "bool"):
        along = each("sum max min argmax argmin any all", jnp)
        yield f"along_{dtype}", lambda x, along=along: [along(x, axis) for axis in (0, 1)], draw(dtype, 5, 131)
    yield "product", lambda x: (jnp.prod(x, 0), jnp.sum(x[:0], 0)), draw("complex64", 5, 3)
    for size in (9, 200):
        running = [partial(getattr(lax, name), axis=1) for name in ("cumsum", "cummax", "cumlogsumexp")]
        yield f"running_{size}", lambda x, fs=running: [(f(x), f(x, reverse=True)) for f in fs], floats(3, size)
    x = floats(2, 7, 6)
    yield "window", lambda x: lax.reduce_window(x, 0.0, lax.add, (1, 3, 2), (1, 2, 1), "SAME", (1, 2, 1), (1, 1, 2)), x
    yield "window_start", lambda x: lax.reduce_window(x, np.float32(5), jnp.hypot, (1, 3, 2), (1, 2, 1), "SAME"), x

    def pool(x: Any) -> Any:
        return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 2), (1, 2, 1), "SAME")

    yield "pool", lambda x: (jax.grad(lambda x: (pool(x) ** 2).sum())(x), jax.jvp(pool, (x,), (-x,))), x
    yield "calls", lambda x: lax.reduce(x, np.float32(0), jax.jit(lambda a, b: jnp.hypot(a, b)), (1, 2)), x

    def greater(a: Any, b: Any) -> Any:
        return lax.cond(a > b, lambda: a, lambda: b)

    yield "branches", lambda x: lax.reduce(x, np.float32(-9), greater, (1,)), x


def products() -> Iterator[Any]:
    for dtype in ("bool", "int8", "bfloat16", "float32", "complex64"):
        dot = partial(lax.dot_general, dimension_numbers=(((0, 3), (2, 1)), ((1,), (0,))))
        yield f"dot_{dtype}", dot, draw(dtype, 2, 3, 4, 5), draw(dtype, 3, 5, 2, 6)
    yield "dot_wider", partial(lax.dot, preferred_element_type="int32"), 9 * draw("int8", 4, 50), draw("int8", 50)
    conv = lax.conv_general_dilated
    plain = partial(conv, window_strides=(2, 1), padding=[(2, -1), (1, 1)], lhs_dilation=(1, 2), rhs_dilation=(2, 1))
    yield "conv", plain, floats(2, 3, 9, 5), floats(4, 3, 2, 3)
    grouped = partial(conv, window_strides=(1,), padding="SAME", dimension_numbers=("NWC", "WIO", "CNW"))
    loss = jax.value_and_grad(lambda x, k: (grouped(x, k, feature_group_count=3) ** 2).sum(), (0, 1))
    yield "conv_groups", loss, floats(4, 7, 6), floats(3, 2, 9)
    yield "conv_batches", partial(grouped, batch_group_count=2), floats(4, 7, 3), floats(3, 3, 4)
    yield "conv_3d", lambda x, k: conv(x, k, (1, 2, 1), "VALID"), floats(1, 2, 4, 5, 3), floats(3, 2, 2, 2, 2)
    solve = lax.linalg.triangular_solve
    for dtype in ("float32", "complex128"):
        a = draw(dtype, 2, 4, 4) / 4 + 3 * np.eye(4, dtype=dtype)
        yield f"cholesky_{dtype}", lambda a: jnp.linalg.cholesky(jnp.stack([a @ a.conj().mT, -a])), a
        flags = ["left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal"]
        ways = [{flag: bool(way >> bit & 1) for bit, flag in enumerate(flags)} for way in range(0, 32, 3)]
        yield f"solve_{dtype}", lambda a, b, ways=ways: [solve(a, b, **way) for way in ways], a, draw(dtype, 2, 4, 4)
    yield "fft", each("fft ifft fftn ifft2 irfft irfftn", jnp.fft), draw("complex64", 3, 8, 7)
    yield "real_fft", lambda x: (jnp.fft.rfft2(x), jnp.fft.irfft(jnp.fft.rfft(x), 9)), draw("float64", 2, 6, 9)


def matrices() -> Iterator[Any]:
    def spectra(a: Any) -> Any:
        # The signs of the vectors are open, so these put the matrices together again.
        (values, vectors), (u, s, v) = jnp.linalg.eigh(a @ a.conj().mT), jnp.linalg.svd(a, full_matrices=False)
        return values, s, vectors * values[..., None, :] @ vectors.conj().mT, u * s[..., None, :] @ v

    for dtype, rows, columns in [("float32", 6, 4), ("complex128", 3, 5)]:
        a = draw(dtype, 2, rows, columns)
        yield f"factors_{dtype}", lambda a: (lax.linalg.lu(a), jnp.linalg.qr(a), jnp.linalg.qr(a, "complete")), a
        yield f"spectra_{dtype}", spectra, a
    square = draw("float64", 3, 5, 5)
    yield "inverse", lambda a: (jnp.linalg.inv(a), jnp.linalg.slogdet(a), jnp.linalg.det(a.at[0, 1].set(0))), square
    yield "upper", lambda a: lax.linalg.eigh(a, lower=False, symmetrize_input=False)[1], square
    low_rank = draw("int8", 5, 2) @ draw("int8", 2, 4).astype("float64")
    yield "low_rank", lambda a: (jnp.linalg.pinv(a, 1e-9), jnp.linalg.svdvals(a)), low_rank
    below, on, above = draw("float64", 3, 2, 6) * [[[0, 1, 1, 1, 1, 1]], [[1] * 6], [[1, 1, 1, 1, 1, 0]]]
    yield "tridiagonal", lax.linalg.tridiagonal_solve, below, on, above, draw("float64", 2, 6, 3)

    def ragged(x: Any, w: Any, sizes: Any) -> Any:
        return (lax.ragged_dot(x, w, sizes) ** 2).sum()

    yield "ragged", jax.value_and_grad(ragged, (0, 1)), floats(7, 4), floats(3, 4, 2), np.int32([2, 0, 4])


def randomness() -> Iterator[Any]:
    shapes = [(), (5,), (3, 4), (3, 7, 5), (2, 3)]
    for algorithm in lax.RandomAlgorithm:

        def bits(state: Any, algorithm: Any = algorithm) -> Any:
            widths = ("uint8", "uint16", "uint32", "uint64")
            return [lax.rng_bit_generator(state, shape, dtype, algorithm) for shape in shapes for dtype in widths]

        yield algorithm.name, bits, np.array([1 << 40 | 3, (1 << 64) - 2], np.uint64)
    key, r = np.array([7, 11], np.uint32), jax.random
    yield "draws", lambda key: (r.split(key), r.normal(key, (9,), "float32"), r.randint(key, (9,), 0, 50)), key
    yield "gamma", lambda key, a: (r.gamma(key, a), r.categorical(key, a), r.permutation(key, 9)), key, abs(floats(3))


def models() -> Iterator[Any]:
    def attention(w: Any, x: Any, labels: Any) -> Any:
        q, k, v = jnp.einsum("btd,sde->sbte", jax.nn.standardize(x), w)
        logits = jax.nn.gelu(jax.nn.softmax(jnp.tril(q @ k.mT)) @ v)
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()

    def recurrent(w: Any, x: Any) -> Any:
        return lax.scan(lambda h, row: (jnp.tanh(h @ w + row),) * 2, x[0], x)[1].sum()

    yield "attention", jax.value_and_grad(attention), floats(3, 8, 8) / 8, floats(2, 5, 8), abs(draw("int32", 2, 5)) % 8
    yield "recurrent", jax.value_and_grad(recurrent), floats(4, 4) / 8, floats(6, 4)
    mesh = jax.make_mesh((1,), ("d",), axis_types=(jax.sharding.AxisType.Auto,))
    yield "sharded", lambda x: 2 * lax.with_sharding_constraint(x, jax.NamedSharding(mesh, jax.P("d"))), floats(4)
    yield "switch", lambda i, x: [lax.switch(i + k, [jnp.sin, jnp.cos], x) for k in (-3, 0, 1)], np.int32(0), floats(3)


def module(op: str, results: list[str], *inputs: Any) -> tuple[Any, ...]:
    """A `main` of one op in generic form, whose operands are the arguments."""
    types = ["x".join([*map(str, x.shape), {"float32": "f32", "int32": "i32"}[x.dtype.name]]) for x in inputs]
    name, _, rest = op.partition(" ")
    args = ", ".join(f"%a{index}" for index in range(len(inputs)))
    params = ", ".join(f"%a{index}: tensor<{ty}>" for index, ty in enumerate(types))
    takes, gives = (", ".join(f"tensor<{ty}>" for ty in side) for side in (types, results))
    returned = ", ".join(f"%r#{index}" for index in range(len(results)))
    call = f'%r:{len(results)} = "stablehlo.{name}"({args}) {rest} : ({takes}) -> ({gives})'
    return name, f"func.func @main({params}) -> ({gives}) {{\n{call}\nreturn {returned} : {gives}\n}}", *inputs


def written() -> Iterator[Any]:
    x, v, norm = floats(4, 3, 2), abs(floats(3)), "{epsilon = 0.25 : f32, feature_index = 1}"
    yield module(f"batch_norm_training {norm}", ["4x3x2xf32", "3xf32", "3xf32"], x, v, -v)
    yield module(f"batch_norm_inference {norm}", ["4x3x2xf32"], x, v, -v, v + 1, 2 * v)
    yield module(f"batch_norm_grad {norm}", ["4x3x2xf32", "3xf32", "3xf32"], x, v, v + 1, 2 * v, floats(4, 3, 2))
    yield module("broadcast {broadcast_sizes = array<i64: 2>}", ["2x3xf32"], v)
    yield module("dot", ["4xf32"], floats(4, 3), v)
    yield module("power", ["60xi32"], draw("int32", 60) // 3, draw("int32", 60))
    body = "^bb0(%x: tensor<f32>, %y: tensor<f32>): %z = stablehlo.{} %x, %y : {} stablehlo.return %z : tensor<{}>"
    subtract = body.format("subtract", "tensor<f32>", "f32")
    yield module(f"map ({{ {subtract} }}) {{dimensions = array<i64: 0>}}", ["3xf32"], v, floats(3))
    greater = body.format("compare GT,", "(tensor<f32>, tensor<f32>) -> tensor<i1>", "i1")
    yield module(f"sort ({{ {greater} }}) {{dimension = 0}}", ["4x3x2xf32"], x)
    layout = "dimension_numbers = #stablehlo.conv<[b, 0, f]x[o, 0, i]->[b, 0, f]>, window_reversal = array<i1: true>"
    groups = "feature_group_count = 1, batch_group_count = 1"
    yield module(f"convolution {{{layout}, {groups}}}", ["4x2x5xf32"], x, floats(5, 2, 2))
