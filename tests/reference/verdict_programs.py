"""Small functions of one float 8x4, of which XLA compiles about half. Nothing here says which."""

# mypy: allow-untyped-defs, allow-untyped-calls

import random
from typing import Any

import numpy as np
import tensorflow as tf

VARIABLE = tf.Variable(2, dtype=tf.int64)
WEIGHTS = tf.Variable(tf.ones([4, 4]))
TABLE = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [3, 4]), 0)


def total(value: Any) -> Any:
    return tf.add_n([tf.reduce_sum(tf.cast(part, tf.float32)) for part in tf.nest.flatten(value)])


def image(x):
    return x[None, :, :, None]


def ints(x):
    return tf.cast(x, tf.int32)


def square(x):
    return x[:4] + 4 * tf.eye(4)


def coin():
    return tf.random.uniform([]) < 2


def random_two():
    return tf.random.uniform([], 2, 3, tf.int32)


def sparse(x):
    return tf.SparseTensor([[0, 0], [1, 2]], x[0, :2], [8, 8])


def repeat(body, *values, times=2, **options):
    def step(i, *rest):
        return [i + 1, *body(i, *rest)]

    return tf.while_loop(lambda i, *_: i < times, step, [0, *values], **options)[1:]


def gradient(function):
    def differentiated(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = total(function(x))
        return tape.gradient(y, x, unconnected_gradients="zero")

    return differentiated


OPS = {
    "eig": lambda x: tf.linalg.eig(square(x)),
    "eigh": lambda x: tf.linalg.eigh(square(x)),
    "svd": lambda x: tf.linalg.svd(x),
    "qr": lambda x: tf.linalg.qr(x),
    "cholesky": lambda x: tf.linalg.cholesky(square(x)),
    "lu": lambda x: tf.linalg.lu(square(x)),
    "det": lambda x: tf.linalg.det(square(x)),
    "slogdet": lambda x: tf.linalg.slogdet(square(x)),
    "sqrtm": lambda x: tf.linalg.sqrtm(square(x)),
    "inv": lambda x: tf.linalg.inv(square(x)),
    "lstsq": lambda x: tf.linalg.lstsq(x, x, fast=False),
    "numpy_function": lambda x: tf.numpy_function(np.sin, [x], tf.float32),
    "py_function": lambda x: tf.py_function(tf.sin, [x], tf.float32),
    "as_string": lambda x: tf.strings.length(tf.strings.as_string(x)),
    "hash_bucket": lambda x: tf.strings.to_hash_bucket_fast(tf.strings.as_string(x), 5),
    "fingerprint": lambda x: tf.fingerprint(x),
    "print": lambda x: (tf.print(x), x)[1],
    "assert": lambda x: (tf.debugging.assert_greater(x, -1.0), x)[1],
    "assert_true": lambda x: (tf.Assert(x[0, 0] > -1, ["negative", x]), x)[1],
    "check_numerics": lambda x: tf.debugging.check_numerics(x, "x"),
    "timestamp": lambda x: tf.timestamp(),
    "lookup": lambda x: TABLE.lookup(ints(x)),
    **{
        f"resize_{method}": lambda x, method=method: tf.image.resize(image(x), [16, 16], method)
        for method in ["bilinear", "nearest", "bicubic", "area", "lanczos3"]
    },
    "crop_and_resize": lambda x: tf.image.crop_and_resize(image(x), [[0, 0, 1, 1]], [0], [2, 2]),
    "dilation": lambda x: tf.nn.dilation2d(image(x), tf.ones([2, 2, 1]), [1] * 4, "SAME", "NHWC", [1] * 4),
    "conv": lambda x: tf.nn.conv2d(image(x), tf.ones([2, 2, 1, 3]), 1, "SAME"),
    "max_pool": lambda x: tf.nn.max_pool2d(image(x), 2, 2, "SAME"),
    "max_pool_with_argmax": lambda x: tf.nn.max_pool_with_argmax(image(x), 2, 2, "SAME"),
    "fractional_pool": lambda x: tf.nn.fractional_avg_pool(image(x), [1, 1.5, 1.5, 1], seed=1)[0],
    "batch_norm": lambda x: tf.compat.v1.nn.fused_batch_norm(image(x), [1.0], [0.0])[0],
    "sparse_product": lambda x: tf.sparse.sparse_dense_matmul(sparse(x), x),
    "sparse_sum": lambda x: tf.sparse.reduce_sum(sparse(x)),
    "sparse_to_dense": lambda x: tf.sparse.to_dense(sparse(x)),
    "segment_sum": lambda x: tf.math.segment_sum(x, [0, 0, 0, 0, 1, 1, 1, 1]),
    "segment_mean": lambda x: tf.math.segment_mean(x, [0, 0, 0, 0, 1, 1, 1, 1]),
    "ragged_range": lambda x: tf.ragged.range(ints(x[0])).values,
    "histogram": lambda x: tf.histogram_fixed_width(x, [0.0, 2.0], 4),
    "unique": lambda x: tf.unique(x[0])[0],
    "unique_with_counts": lambda x: tf.unique_with_counts(x[0])[2],
    "mask": lambda x: tf.boolean_mask(x, x[:, 0] > 0),
    "sort": lambda x: tf.sort(x),
    "searchsorted": lambda x: tf.searchsorted(x, x),
    "gamma": lambda x: tf.random.gamma([2], x),
    "poisson": lambda x: tf.random.poisson([2], x),
    "dropout": lambda x: tf.nn.dropout(x, 0.5),
    "bessel_j0": lambda x: tf.math.special.bessel_j0(x),
    "dawsn": lambda x: tf.math.special.dawsn(x),
    "fft": lambda x: tf.abs(tf.signal.rfft(x)),
    "einsum": lambda x: tf.einsum("ab,bc->ac", x, WEIGHTS),
    "embedding": lambda x: tf.nn.embedding_lookup(WEIGHTS, ints(x)),
    "unravel": lambda x: tf.unravel_index(ints(x[0]), [2, 2]),
    "pinv": lambda x: tf.linalg.pinv(x),
    "solve": lambda x: tf.linalg.solve(square(x), x[:4]),
    "stft": lambda x: tf.abs(tf.signal.stft(tf.reshape(x, [-1]), 8, 4)),
    "categorical": lambda x: tf.random.categorical(x, 2),
    "shuffle": lambda x: tf.random.shuffle(x),
    "random_crop": lambda x: tf.image.random_crop(x, [2, 2]),
    "repeat": lambda x: tf.repeat(x, 2, axis=0),
    "bincount": lambda x: tf.math.bincount(ints(x[0]), minlength=4, maxlength=4),
    "confusion": lambda x: tf.math.confusion_matrix(ints(x[0]), ints(x[1]), 3),
    "scatter_update": lambda x: tf.tensor_scatter_nd_update(x, ints(x[:1, :1]), x[:1]),
    "partition": lambda x: tf.dynamic_partition(x, ints(x[:, 0]), 2),
    "suppression": lambda x: tf.image.non_max_suppression(x, x[:, 0], 2),
    "glimpse": lambda x: tf.image.extract_glimpse(image(x), [2, 2], x[:1, :2]),
    "intersection": lambda x: tf.sets.intersection(ints(x), ints(x)).values,
    "nth_element": lambda x: tf.raw_ops.NthElement(input=x, n=1),
    "ragged_to_dense": lambda x: tf.RaggedTensor.from_row_lengths(x[0], [1, 3]).to_tensor(),
    "sparse_softmax": lambda x: tf.sparse.softmax(sparse(x)).values,
    "sparse_embedding": lambda x: tf.sparse.segment_sum(x, [0, 1], [0, 0]),
    "serialize": lambda x: tf.io.parse_tensor(tf.io.serialize_tensor(x), tf.float32),
    "boxes": lambda x: tf.image.draw_bounding_boxes(image(x), x[None, :1], [[1.0]]),
}

# Where an op can stand. Some of these keep it from ever reaching XLA.
PLACES = {
    "plain": lambda op: op,
    "in_call": lambda op: lambda x: tf.function(op, autograph=False)(x),
    "in_branch": lambda op: lambda x: tf.cond(coin(), lambda: total(op(x)), lambda: 0.0),
    "in_case": lambda op: lambda x: tf.switch_case(random_two() - 1, [lambda: 0.0, lambda: total(op(x))]),
    "in_loop": lambda op: lambda x: repeat(lambda i, y: [y + 0 * tf.reshape(total(op(y)), [])], x),
    "unused": lambda op: lambda x: (op(x), x)[1],
    "unused_of_call": lambda op: lambda x: tf.function(lambda y: (op(y), y), autograph=False)(x)[1],
    "of_constant": lambda op: lambda x: x + total(op(tf.ones([8, 4]))),
}

TYPED = {
    "add": lambda x: x + x,
    "matmul": lambda x: tf.matmul(x, x, transpose_a=True),
    "cumsum": tf.cumsum,
    "cumprod": tf.math.cumprod,
    "top_k": lambda x: tf.math.top_k(x, 2)[0],
    "unique": lambda x: tf.unique(x[0])[0],
    "conv": lambda x: tf.nn.conv2d(image(x), x[:2, :2, None, None], 1, "SAME"),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(image(x), x[:2, :2, None, None], [1] * 4, "SAME"),
    "svd": lambda x: tf.linalg.svd(x)[0],
    "eigh": lambda x: tf.linalg.eigvalsh(x[:4]),
    "normal": lambda x: tf.random.normal([2], dtype=x.dtype),
    "truncated_normal": lambda x: tf.random.truncated_normal([2], dtype=x.dtype),
    "stateless_uniform": lambda x: tf.random.stateless_uniform([2], [1, random_two()], 0, 5, x.dtype),
    "roll": lambda x: tf.roll(x, 1, 0),
    "lrn": lambda x: tf.nn.local_response_normalization(image(x)),
    "patches": lambda x: tf.image.extract_patches(image(x), [1, 2, 2, 1], [1] * 4, [1] * 4, "SAME"),
    "in_top_k": lambda x: tf.math.in_top_k(tf.cast(x[:, 0], x.dtype), tf.cast(x, tf.float32), 1),
    "range": lambda x: tf.range(x[0, 0], 5 * x[0, 0], x[0, 0]),
}
DTYPES = [tf.float16, tf.bfloat16, tf.float64, tf.int8, tf.int16, tf.int32, tf.int64, tf.uint8, tf.complex64]

# Uses of an int32 scalar that is 2.
USES = {
    "sum_axis": lambda x, n: tf.reduce_sum(x, n - 1),
    "argmax_axis": lambda x, n: tf.argmax(x, n - 1),
    "concat_axis": lambda x, n: tf.concat([x, x], n - 1),
    "gather_axis": lambda x, n: tf.gather(x, [0], axis=n - 1),
    "gather_index": lambda x, n: tf.gather(x, n),
    "expand_axis": lambda x, n: tf.expand_dims(x, n),
    "permutation": lambda x, n: tf.transpose(x, [n - 1, 0]),
    "reshape": lambda x, n: tf.reshape(x, [n, -1]),
    "fill": lambda x, n: tf.fill([n, 4], x[0, 0]),
    "zeros": lambda x, n: tf.zeros([n, 4]) + x[0],
    "range": lambda x, n: tf.range(n),
    "tile": lambda x, n: tf.tile(x, [n, 1]),
    "broadcast": lambda x, n: tf.broadcast_to(x[0], [n, 4]),
    "pad": lambda x, n: tf.pad(x, [[0, n], [0, 0]]),
    "one_hot": lambda x, n: tf.one_hot(ints(x), n),
    "top_k": lambda x, n: tf.math.top_k(x, n)[0],
    "split": lambda x, n: tf.split(x, [n, 8 - n]),
    "resize": lambda x, n: tf.image.resize(image(x), [n, n]),
    "random": lambda x, n: tf.random.normal([n]),
    "segments": lambda x, n: tf.math.unsorted_segment_sum(x, ints(x[:, 0]), n),
    "scatter": lambda x, n: tf.scatter_nd([[0]], x[:1], [n, 4]),
    "sequence_mask": lambda x, n: tf.sequence_mask(ints(x[0]), n),
    "eye": lambda x, n: tf.eye(n),
    "row": lambda x, n: x[n],
    "head": lambda x, n: x[:n],
    "window": lambda x, n: x[n : n + 2],
    "stride": lambda x, n: x[::n],
    "strided_head": lambda x, n: x[:n:2],
    "slice_begin": lambda x, n: tf.slice(x, [n, 0], [2, 4]),
    "slice_size": lambda x, n: tf.slice(x, [0, 0], [n, 4]),
    "slice_to_end": lambda x, n: tf.slice(x, [n, 0], [-1, 4]),
    "roll": lambda x, n: tf.roll(x, n, 0),
    "array_size": lambda x, n: tf.TensorArray(tf.float32, n, element_shape=[4]).write(0, x[0]).stack(),
    "trip_count": lambda x, n: repeat(lambda i, y: [y * y], x, times=n),
    "row_gradient": lambda x, n: gradient(lambda y: y[n])(x),
}


def given(source):
    return lambda use: lambda x: use(x, source(x))


def accumulate(x, summand, *carried):
    return repeat(lambda i, s, *rest: [s + tf.reshape(total(summand(i, *rest)), []), *rest], 0.0, *carried)[0]


SOURCES = {
    "literal": given(lambda x: tf.constant(1) + 1),
    "shape": given(lambda x: tf.shape(x)[1] // 2),
    "shape_of_random": given(lambda x: tf.size(tf.random.normal([2]))),
    "argument": given(lambda x: ints(x[0, 0]) + 1),
    "variable": given(lambda x: ints(VARIABLE)),
    "random": given(lambda x: random_two()),
    "random_in_call": given(lambda x: tf.function(random_two)()),
    "random_and_argument": given(lambda x: ints(x[0, 0] + 1.1 + tf.random.uniform([]) / 2)),
    "clipped_random": given(lambda x: tf.minimum(random_two(), 2)),
    "random_choice": given(lambda x: tf.where(coin(), 2, 1)),
    "random_branch": given(lambda x: tf.cond(coin(), lambda: 2, lambda: 1)),
    "argument_branch": given(lambda x: tf.cond(x[0, 0] > 0, lambda: 2, lambda: 1)),
    "beside_random": given(lambda x: tf.stack([random_two(), 2])[1]),
    "count_of_random": given(lambda x: tf.shape(tf.where(tf.random.uniform([2]) < 2))[0]),
    "count_of_argument": given(lambda x: tf.shape(tf.where(x[0, :2] > 0))[0]),
    "width_of_masked": given(lambda x: tf.shape(tf.boolean_mask(x, tf.random.uniform([8]) < 2))[1] // 2),
    "loop_result": given(lambda x: repeat(lambda i, n: [n + 1], 0)[0]),
    "loop_counter": lambda use: lambda x: accumulate(x, lambda i: use(x, i // 4 + 2)),
    "loop_invariant": lambda use: lambda x: accumulate(x, lambda i, n: use(x, n), tf.constant(2)),
    "captured_argument": lambda use: lambda x: (lambda n: accumulate(x, lambda i: use(x, n)))(ints(x[0, 0]) + 1),
    "captured_random": lambda use: lambda x: (lambda n: accumulate(x, lambda i: use(x, n)))(random_two()),
}
# These are chosen more often, so that about half of all programs fail.
OF_DATA = [name for name in SOURCES if name.startswith(("random", "loop_counter", "loop_result", "captured_random"))]


def loosely(body, start, shape, **options):
    shapes = [tf.TensorShape([]), tf.TensorShape(shape)]
    return lambda x: repeat(lambda i, y: [body(x, y)], start(x), shape_invariants=shapes, **options)


def until_large(x, **options):
    return tf.while_loop(lambda y: tf.reduce_sum(y) < 1000.0, lambda y: [y * y + 1], [x], **options)


def collect(x, writes=2, **options):
    array = tf.TensorArray(tf.float32, **options)
    return repeat(lambda i, array: [array.write(i, x[i])], array, times=writes)[0].stack()


def pushed(x, limit):
    handle = tf.raw_ops.EmptyTensorList(element_shape=[4], max_num_elements=limit, element_dtype=tf.float32)
    handle = tf.raw_ops.TensorListPushBack(input_handle=handle, tensor=x[0])
    return tf.raw_ops.TensorListPopBack(input_handle=handle, element_shape=[4], element_dtype=tf.float32)[1]


def nested(x, outer, inner):
    def body(i, y):
        return repeat(lambda j, z: [tf.sin(z)], y, maximum_iterations=inner)

    return repeat(body, x, maximum_iterations=outer)


LOOPS = {
    "doubles": loosely(lambda x, y: tf.concat([y, y], 0), lambda x: x, [None, 4]),
    "appends": loosely(lambda x, y: tf.concat([y, x[:1]], 0), lambda x: x, [None, 4]),
    "appends_to_nothing": loosely(lambda x, y: tf.concat([y, x], 0), lambda x: tf.zeros([0, 4]), [None, 4]),
    "appends_bounded": loosely(lambda x, y: tf.concat([y, x], 0), lambda x: x, [None, 4], maximum_iterations=2),
    "shrinks": loosely(lambda x, y: y[1:], lambda x: x, [None, 4]),
    "pads": loosely(lambda x, y: tf.pad(y, [[0, 0], [1, 0]]), lambda x: x, [8, None]),
    "tiles": loosely(lambda x, y: tf.tile(y, [2, 1]), lambda x: x, [None, None]),
    "transposes": loosely(lambda x, y: tf.transpose(y), lambda x: x, [None, None]),
    "gains_rank": loosely(lambda x, y: y[None], lambda x: x, None),
    "scalar_becomes_matrix": loosely(lambda x, y: y + x, lambda x: 0.0, None),
    "could_change": loosely(lambda x, y: y + 1, lambda x: x, [None, 4]),
    "could_change_rank": loosely(lambda x, y: tf.sin(y), lambda x: x, None),
    "slides": loosely(lambda x, y: tf.concat([y[1:], x[:1]], 0), lambda x: x, [None, 4]),
    "transposes_square": loosely(lambda x, y: tf.transpose(y), lambda x: x[:4], [None, None]),
    "masks": loosely(lambda x, y: tf.boolean_mask(y, y[:, 0] > 0), lambda x: x, [None, 4]),
    "unbounded": until_large,
    "unbounded_gradient": gradient(until_large),
    "bounded_gradient": gradient(lambda x: until_large(x, maximum_iterations=10)),
    "argument_bound_gradient": lambda x: gradient(lambda y: until_large(y, maximum_iterations=ints(x[0, 0])))(x),
    "random_bound_gradient": gradient(lambda x: until_large(x, maximum_iterations=random_two())),
    "counted_gradient": gradient(lambda x: repeat(lambda i, y: [tf.sin(y)], x)),
    "linear_gradient": gradient(lambda x: repeat(lambda i, y: [-y], x)),
    "nested_gradient": gradient(lambda x: nested(x, 2, 2)),
    "inner_unbounded_gradient": gradient(lambda x: nested(x, 2, None)),
    "outer_unbounded_gradient": gradient(lambda x: nested(x, None, 2)),
    "map_gradient": gradient(lambda x: tf.map_fn(tf.sin, x)),
    "scan_gradient": gradient(lambda x: tf.scan(tf.multiply, x)),
    "fold_gradient": gradient(lambda x: tf.foldl(tf.multiply, x)),
    "array": lambda x: collect(x, size=2),
    "array_gradient": gradient(lambda x: collect(x, size=2)),
    "growing_array": lambda x: collect(x, size=0, dynamic_size=True),
    "growing_array_with_shape": lambda x: collect(x, size=0, dynamic_size=True, element_shape=[4]),
    "growing_array_with_room": lambda x: collect(x, size=2, dynamic_size=True),
    "growing_array_unrolled": lambda x: tf.TensorArray(tf.float32, 0, True).write(0, x[0]).stack(),
    "growing_array_unstacked": lambda x: tf.TensorArray(tf.float32, 0, True).unstack(x).read(1),
    "list": lambda x: pushed(x, 3),
    "unbounded_list": lambda x: pushed(x, -1),
}


def corpus(seed: int) -> dict[str, Any]:
    """The programs by name. The seed chooses among the combinations."""
    choose = random.Random(seed)
    programs: dict[str, Any] = {f"op.{name}.plain": op for name, op in OPS.items()}
    for name, op in OPS.items():
        for place in choose.sample(list(PLACES)[1:], 2):
            programs[f"op.{name}.{place}"] = PLACES[place](op)
    for name, op in TYPED.items():
        for dtype in choose.sample(DTYPES, 3):
            programs[f"type.{name}.{dtype.name}"] = lambda x, op=op, dtype=dtype: op(tf.cast(x, dtype))
    for name, use in USES.items():
        for source in [*choose.sample(list(SOURCES), 7), *choose.sample(OF_DATA, 4)]:
            programs[f"operand.{name}.{source}"] = SOURCES[source](use)
    for name, loop in LOOPS.items():
        programs[f"loop.{name}.plain"] = loop
        place = choose.choice(["in_call", "in_branch", "in_loop"])
        programs[f"loop.{name}.{place}"] = PLACES[place](loop)
    return programs
