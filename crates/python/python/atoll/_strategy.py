"""A TPU system that exists only in name, on which TensorFlow's own TPUStrategy traces programs."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.distribute import input_lib
from tensorflow.python.eager import context
from tensorflow.python.ops import resource_variable_ops

# All cores have this process as their host, so that what belongs on a host can really be made there.
_HOST = "/job:localhost/replica:0/task:0/device:"
_CPU = f"{_HOST}CPU:0"


class Stop(BaseException):
    """Ends a trace once it shows what kind of function it is of. It is no `Exception`, which libraries catch."""

    def __init__(self, strategy: ImaginaryStrategy) -> None:
        self.strategy = strategy


class UsesVariable(Stop):
    """The function uses a variable of the strategy before it has called `run`."""


class CallsRun(Stop):
    """The function calls the strategy's `run`."""


_stop_at: ContextVar[type[Stop] | None] = ContextVar("stop_at", default=None)


@contextlib.contextmanager
def stopping_at(event: type[Stop]) -> Iterator[None]:
    token = _stop_at.set(event)
    try:
        yield
    finally:
        _stop_at.reset(token)


class ImaginaryStrategy(tf.distribute.TPUStrategy):
    """Nothing runs on its cores and nothing is contacted."""

    def __init__(self, replicas: int, cores_per_replica: int) -> None:
        cores = replicas * cores_per_replica
        coordinates = np.array([[(core, 0, 0, 0) for core in range(cores)]])
        topology = tf.tpu.experimental.Topology(mesh_shape=[cores, 1, 1, 1], device_coordinates=coordinates)
        assignment = tf.tpu.experimental.DeviceAssignment(topology, coordinates.reshape(replicas, -1, 4))
        devices = [SimpleNamespace(name=f"{_HOST}TPU:{core}") for core in range(cores)]
        metadata = tf.tpu.experimental.TPUSystemMetadata(cores, 1, cores, topology, devices)
        # Never a TPUClusterResolver, or None: both ask a cloud's metadata server.
        resolver = SimpleNamespace(get_tpu_system_metadata=lambda: metadata)
        super().__init__(resolver, assignment, experimental_spmd_xla_partitioning=cores_per_replica > 1)
        self._enable_packed_variable_in_eager_mode = False

        mirror = self.extended._create_variable
        self.extended._create_variable = lambda _, **kwargs: _create_variable(self, mirror, kwargs)
        # Datasets would prefetch to the cores.
        self.extended._get_input_workers = lambda options: input_lib.InputWorkers([(_CPU, [_CPU] * replicas)])

    def run(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, options: Any = None) -> Any:
        if tf.executing_eagerly():
            raise RuntimeError("this strategy has no TPU to run on; give the function to atoll.explain")
        if _stop_at.get() is CallsRun:
            raise CallsRun(self)
        _stop_at.set(None)
        return super().run(fn, args, kwargs, options)


class _Copy(resource_variable_ops.ResourceVariable):
    """One core's copy of a variable. It claims to be on that core, and shares its memory with the others."""

    def __init__(self, *, strategy: ImaginaryStrategy, **kwargs: Any) -> None:
        self._strategy, self._core = strategy, context.context().device_name
        known = inspect.signature(super().__init__).parameters
        with tf.device(_CPU):
            super().__init__(**{key: value for key, value in kwargs.items() if key in known})
        # A traced function remembers only the handles of distributed variables.
        self._handle.variable_name, self._handle.strategy = self.name, strategy

    @property
    def device(self) -> str:
        return self._core

    @property
    def handle(self) -> tf.Tensor:
        if _stop_at.get() is UsesVariable and not tf.executing_eagerly():
            raise UsesVariable(self._strategy)
        return self._handle


def _create_variable(strategy: ImaginaryStrategy, mirror: Callable[..., Any], kwargs: dict[str, Any]) -> Any:
    with tf.init_scope():
        # The strategy would compute the first value on the first core.
        with tf.device(_CPU):
            value = kwargs.pop("initial_value")
            value = tf.convert_to_tensor(value() if callable(value) else value, kwargs.get("dtype"))
        return mirror(lambda **kwargs: _Copy(strategy=strategy, **kwargs), initial_value=value, **kwargs)
