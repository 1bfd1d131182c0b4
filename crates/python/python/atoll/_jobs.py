"""The package's functions. The command starts through this file too, so heavy modules are imported late."""

from __future__ import annotations

import io
import os
import warnings
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from atoll import _native
from atoll._errors import AtollError, AtollWarning, FileError, ModelError, UsageError
from atoll._report import Report
from atoll._results import Comparison, Results, Traced, View

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Unpack

    import tensorflow as tf
    from numpy.typing import ArrayLike, NDArray

    Path = str | os.PathLike[str]

_ERRORS = {"rejected": ModelError, "usage": UsageError, "file": FileError, "bug": AtollError}


class Reading(TypedDict, total=False):
    """How a file is read: the command's --signature, --tags, --devices, --tf-input-arrays and --tf-output-arrays."""

    signature: str
    tags: Sequence[str]
    devices: Sequence[str]
    feeds: Sequence[str]
    fetches: Sequence[str]


def explain(
    model: Path | Traced | Callable[..., Any],
    /,
    *args: Any,
    tpu: str | bool | None = None,
    batch: int | None = None,
    **reading: Unpack[Reading],
) -> Report:
    """Says whether XLA will compile `model`, which lines are to blame, and what it takes.

    A function or a Keras model is traced with `args`, as by `trace`. `tpu` names the TPU to fit, such as "v4-8". With
    a name or `True`, a model that was written for a CPU is judged as if all of it ran on one core. `batch` is the
    first size of each input that leaves it open. What will not compile is a finding, and no exception.
    """
    import json

    if callable(model):
        model = trace(model, *args)
    elif args:
        raise TypeError("only a function or a Keras model takes arguments")
    name = None if isinstance(tpu, bool) else tpu
    answer = _call("explain", model, reading, tpu=name, as_tpu=tpu is True, batch=batch)
    return Report(json.loads(answer["json"]), answer["text"].decode())


def trace(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Traced:
    """The graph of a `tf.function`, a plain function, a concrete function or a Keras model.

    The arguments are `tf.TensorSpec`s or values. A step that uses the variables of a `TPUStrategy` and does not
    call its `run` is traced as one replica.
    """
    from atoll import _tracing

    return _tracing.trace(function, args, kwargs)


def tpu_strategy(replicas: int = 8, cores_per_replica: int = 1) -> tf.distribute.TPUStrategy:
    """A `TPUStrategy` that traces, with no TPU and no network. Its variables and datasets are on the CPU."""
    if min(replicas, cores_per_replica) < 1 or replicas * cores_per_replica > 65_536:
        raise UsageError("a strategy has at least one replica of one core, and at most 65,536 cores")
    from atoll._strategy import ImaginaryStrategy

    return ImaginaryStrategy(replicas, cores_per_replica)


def compile(
    model: Path | Traced,
    output: Path,
    *,
    stop_after: Literal["clustering", "runtime"] | None = None,
    **reading: Unpack[Reading],
) -> None:
    """Runs the bridge, and writes the kind of file that `output` names. Warns of what XLA will refuse."""
    _call("compile", model, reading, output=output, stop_after=stop_after)


def to_cpu(model: Path, output: Path, *, bf16_to_f32: bool = False) -> None:
    """Rewrites a SavedModel, a MetaGraph or a GraphDef for TPUs so that it runs on a CPU."""
    _call("to_cpu", os.fspath(model), {}, output=output, bf16_to_f32=bf16_to_f32)


def freeze(model: Path, output: Path, *, checkpoint: Path | None = None, **reading: Unpack[Reading]) -> None:
    """Makes one self-contained graph of a model and its weights, or those of `checkpoint`."""
    _call("freeze", os.fspath(model), reading, output=output, checkpoint=checkpoint)


def run(
    model: Path,
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    seed: int = 0,
    function: str | None = None,
    max_steps: int | None = None,
    **reading: Unpack[Reading],
) -> Results:
    """Runs a model without a TPU. What neither `inputs` nor its checkpoint gives is drawn from `seed`."""
    options = {"inputs": _encode(inputs), "seed": seed, "function": function, "max_steps": max_steps}
    answer = _call("run", os.fspath(model), reading, **options)
    return Results(_decode(answer, "outputs/"), _decode(answer, "variables/"), answer["text"].decode())


def check(
    model: Path | Traced,
    other: Path | None = None,
    *,
    inputs: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    function: str | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    **reading: Unpack[Reading],
) -> Comparison:
    """Shows that `other`, or else the compiled model, does the same as `model`, or where it does not."""
    options = {"inputs": _encode(inputs), "seed": seed, "function": function, "max_steps": max_steps}
    answer = _call("check", model, reading, other=other, exact=exact, **options)
    return Comparison(cast(Any, answer["verdict"].decode()), answer["text"].decode())


def view(
    model: Path | Traced, output: Path | None = None, *, stage: str | None = None, **reading: Unpack[Reading]
) -> View:
    """Draws a model after each pass, for a notebook to show. `output` ends in .html, .svg or .dot."""
    answer = _call("view", model, reading, output=output, stage=stage)
    if error := answer["error"].decode():
        warnings.warn(f"the page shows the passes up to this {error}", AtollWarning, stacklevel=2)
    return View(answer["text"].decode(), error or None)


def _call(job: _native.Job, model: Path | Traced, reading: Reading, **options: object) -> dict[str, bytes]:
    for key in reading:
        if key not in Reading.__optional_keys__:
            raise TypeError(f"{job}() got an unexpected keyword argument {key!r}")
    source = {"model": model.name, "model_bytes": model.graph_def} if isinstance(model, Traced) else {"model": model}
    answer, messages = _native.call(job, {**source, **reading, **options})
    for kind, text in messages:
        if kind in _ERRORS:
            raise _ERRORS[kind](text)
        if kind == "warning":
            warnings.warn(text, AtollWarning, stacklevel=3)
        else:
            import logging

            # The notes on a trace are about a file that the user has never seen.
            logging.getLogger("atoll").log(logging.INFO if isinstance(model, Traced) else logging.WARNING, text)
    return answer


def _encode(arrays: Mapping[str, ArrayLike] | None) -> list[tuple[str, bytes]]:
    """Each array as an .npy file."""
    import numpy as np

    files = []
    for name, value in (arrays or {}).items():
        array = np.asarray(value)
        # TensorFlow gives strings as objects.
        if array.dtype == object and all(isinstance(item, bytes) for item in array.flat):
            array = array.astype(bytes)
        np.save(file := io.BytesIO(), array, allow_pickle=False)
        files.append((name, file.getvalue()))
    return files


def _decode(answer: dict[str, bytes], prefix: str) -> dict[str, NDArray[Any]]:
    import numpy as np

    return {
        key.removeprefix(prefix): np.load(io.BytesIO(file)) for key, file in answer.items() if key.startswith(prefix)
    }
