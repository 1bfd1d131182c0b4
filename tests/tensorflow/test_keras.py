"""`atoll run` computes what TensorFlow does for the layers, losses and optimizers of Keras 2 and 3."""

import inspect

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from harness import numbers
from test_run import RunCase

IMAGE, SEQUENCE, VOLUME = numbers(2, 6, 6, 3), numbers(2, 5, 4), numbers(2, 4, 4, 4, 2)
TOKENS = np.array([[1, 4, 0], [2, 2, 3]], np.int32)
ACTIVATIONS = (
    "celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh leaky_relu log_sigmoid log_softmax "
    "mish relu relu6 selu sigmoid silu soft_shrink softmax softplus softsign sparse_plus sparsemax squareplus tanh"
)


def layer(name, *arguments, **settings):
    return name, arguments, settings


def windows(rank):
    """The layers that exist for one, two and three dimensions."""
    plain = "AveragePooling Cropping GlobalAveragePooling GlobalMaxPooling MaxPooling UpSampling ZeroPadding"
    return [
        *(
            layer(f"{name}{rank}D", *[1 if name == "Cropping" else 2] * ("Global" not in name))
            for name in plain.split()
        ),
        layer(f"Conv{rank}D", 2, 3, strides=2, padding="same"),
        layer(f"Conv{rank}DTranspose", 2, 2, strides=2),
        layer(f"SpatialDropout{rank}D", 0.3),
    ]


def stands_alone(*names):
    return [layer(name) for name in names]


# Each group is its inputs, and the layers that take them.
LAYERS = {
    "sequences": (
        [SEQUENCE],
        [
            *windows(1),
            layer("Conv1D", 3, 2, padding="causal"),
            layer("DepthwiseConv1D", 2),
            layer("SeparableConv1D", 3, 2),
            layer("Dense", 3),
            layer("EinsumDense", "abc,cde->abde", (5, 2, 3), bias_axes="e"),
            layer("Permute", (2, 1)),
            layer("Reshape", (-1, 2)),
            *stands_alone("ELU", "Flatten", "LeakyReLU", "Masking", "PReLU", "ReLU", "Softmax"),
            *stands_alone("LayerNormalization", "RMSNormalization", "UnitNormalization"),
            layer("Normalization", mean=0.5, variance=2.0),
            *(layer(name, 0.3) for name in ("AlphaDropout", "Dropout", "GaussianDropout", "GaussianNoise")),
        ],
    ),
    "recurrent": (
        [SEQUENCE],
        [layer("SimpleRNN", 2, go_backwards=True), layer("GRU", 2), layer("LSTM", 2, return_sequences=True)],
    ),
    "images": (
        [IMAGE],
        [
            *windows(2),
            layer("Conv2D", 2, 2, dilation_rate=2),
            layer("DepthwiseConv2D", 2, depth_multiplier=2),
            layer("SeparableConv2D", 2, 3),
            layer("UpSampling2D", interpolation="bilinear"),
            layer("ConvLSTM1D", 2, 2),
            layer("BatchNormalization"),
            layer("GroupNormalization", 3),
        ],
    ),
    "preprocessing": (
        [np.abs(IMAGE) * 50],
        [
            layer("Rescaling", 0.1),
            *(layer(name, 4, 5) for name in ("CenterCrop", "RandomCrop", "Resizing")),
            *(layer(name, 0.2) for name in ("RandomBrightness", "RandomContrast", "RandomRotation", "RandomZoom")),
            layer("RandomFlip"),
            layer("RandomTranslation", 0.2, 0.2),
            layer("Discretization", [10.0, 40.0]),
        ],
    ),
    "volumes": ([VOLUME], windows(3)),
    "tokens": (
        [TOKENS],
        [
            layer("Embedding", 5, 4, mask_zero=True),
            layer("Hashing", 7),
            *(layer("CategoryEncoding", 5, mode) for mode in ("multi_hot", "count")),
        ],
    ),
    "pairs": (
        [[SEQUENCE, numbers(2, 5, 4, seed=1)]],
        [
            *stands_alone("Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"),
            *stands_alone("AdditiveAttention", "Attention"),
            layer("Dot", 2, normalize=True),
        ],
    ),
    "attention": ([SEQUENCE, SEQUENCE], [layer("MultiHeadAttention", 2, 3), layer("GroupQueryAttention", 3, 4, 2)]),
}


def subclasses(module, base):
    """The public classes of `module` that can be made without arguments."""
    found = [value for _, value in inspect.getmembers(module, inspect.isclass) if issubclass(value, base)]
    return [kind for kind in found if kind.__name__ not in (base.__name__, "LossScaleOptimizer", "MultiOptimizer")]


def tensors_of(variables):
    return [getattr(variable, "_value", variable) for variable in variables]


def with_gradients(value, tape, sources):
    """A value, and the gradient of a weighted sum of it for each source that has one."""
    weights = tf.reshape(tf.sin(tf.range(tf.size(value), dtype=tf.float32)), tf.shape(value))
    has_gradients = value.dtype.is_floating and sources
    gradients = tape.gradient(value, sources, tf.cast(weights, value.dtype)) if has_gradients else []
    return [value, *(tf.convert_to_tensor(gradient) for gradient in gradients if gradient is not None)]


class Keras3(RunCase):
    keras = keras

    def setUp(self):
        super().setUp()
        self.keras.utils.set_random_seed(1)

    def check_layers(self, layers, inputs, tolerance=2e-4, is_smooth=True):
        """Compares what each layer gives in training, and the gradients of its inputs and weights."""

        for each in layers:
            each(*tf.nest.map_structure(tf.constant, inputs))

        def step(*flat):
            results, floats = [], [x for x in flat if x.dtype.is_floating and is_smooth]
            for each in layers:
                with tf.GradientTape() as tape:
                    tape.watch(floats)
                    value = each(*tf.nest.pack_sequence_as(inputs, flat), training=True)
                results += with_gradients(value, tape, [*floats, *tensors_of(each.trainable_variables)])
            return [tf.cast(x, tf.float32) if x.dtype == tf.bfloat16 else x for x in results]

        self.assert_function_agrees(step, *tf.nest.flatten(inputs), tolerance=tolerance)

    def test_layers(self):
        for group, (inputs, recipes) in LAYERS.items():
            with self.subTest(group):
                known = [recipe for recipe in recipes if hasattr(self.keras.layers, recipe[0])]
                layers = [getattr(self.keras.layers, name)(*given, **settings) for name, given, settings in known]
                self.check_layers(layers, inputs, is_smooth=group != "preprocessing")

    def test_activations(self):
        names = [name for name in ACTIVATIONS.split() if hasattr(self.keras.activations, name)]
        self.check_layers([self.keras.layers.Activation(name) for name in names], [SEQUENCE])

    def test_other_precisions(self):
        kinds = self.keras.layers
        for policy, tolerance in {"float64": 1e-5, "mixed_float16": 2e-2, "mixed_bfloat16": 1e-1}.items():
            with self.subTest(policy):
                layers = [kinds.Conv2D(2, 2, activation="gelu", dtype=policy), kinds.Dense(2, "tanh", dtype=policy)]
                others = (kinds.BatchNormalization, kinds.LayerNormalization, kinds.MaxPooling2D, kinds.Softmax)
                layers += [kind(dtype=policy) for kind in others]
                self.check_layers(layers, [numbers(1, 4, 4, 3)], tolerance)

    def test_losses(self):
        classes = np.array([2, 0, 2], np.int32)
        kinds = subclasses(self.keras.losses, self.keras.losses.Loss)

        def step(logits):
            results = []
            for kind in kinds:
                is_sparse = kind.__name__.startswith(("Sparse", "Circle", "CategoricalGeneralized"))
                with tf.GradientTape() as tape:
                    tape.watch(logits)
                    if kind.__name__ == "CTC":
                        value = kind()(np.array([[1, 2]], np.int32), logits[None])
                    else:
                        value = kind()(classes if is_sparse else tf.one_hot(classes, 3), tf.nn.softmax(logits) * 0.9)
                results += with_gradients(value, tape, [logits])
            return results

        self.assert_function_agrees(step, numbers(3, 3), tolerance=2e-4)

    def test_metrics(self):
        names = "AUC BinaryAccuracy CategoricalAccuracy F1Score Precision R2Score Recall TopKCategoricalAccuracy"
        metrics = [getattr(self.keras.metrics, name)() for name in names.split()]
        labels, scores = np.eye(6, dtype=np.float32), 1 / (1 + np.exp(numbers(6, 6)))
        for metric in metrics:
            metric.update_state(labels, scores[::-1])
        self.assert_function_agrees(lambda *pair: [metric(*pair) for metric in metrics], labels, scores)

    def test_optimizers(self):
        for kind in subclasses(self.keras.optimizers, self.keras.optimizers.Optimizer):
            with self.subTest(kind.__name__):
                settings = {"jit_compile": False} if self.keras is tf_keras else {}
                self.check_optimizer(kind(0.1, clipnorm=0.5, **settings))

    def check_optimizer(self, optimizer):
        """One step, with a sparse gradient and dense ones."""
        model = self.keras.Sequential([self.keras.layers.Embedding(5, 4), self.keras.layers.Dense(2)])
        model(TOKENS)
        optimizer.build(variables := model.trainable_variables)

        def step(tokens):
            with tf.GradientTape() as tape:
                value = tf.reduce_sum(tf.sin(model(tokens) + 1))
            optimizer.apply_gradients(zip(tape.gradient(value, variables), variables, strict=True))
            return value

        self.assert_function_agrees(step, TOKENS, tolerance=2e-4)


class Keras2(Keras3):
    keras = tf_keras
