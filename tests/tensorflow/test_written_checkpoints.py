"""TensorFlow reads the checkpoint that Atoll writes. The tests of `atoll-graphdef` keep it as a snapshot."""

import pathlib
import shutil

import numpy as np
import tensorflow as tf
from harness import Case
from tensorflow.core.framework import types_pb2

SNAPSHOTS = pathlib.Path(__file__).resolve().parents[2] / "crates/graphdef/tests/files/snapshots"


class WrittenCheckpoints(Case):
    def assert_read(self, index):
        parts = {"index": index, "data-00000-of-00002": "first_shard", "data-00001-of-00002": "second_shard"}
        for extension, name in parts.items():
            shutil.copy(SNAPSHOTS / f"files__checkpoint__{name}.snap.bin", self.folder / f"sample.{extension}")

        def restore(name, dtype, part=""):
            prefix = str(self.folder / "sample")
            return tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=[name], shape_and_slices=[part], dtypes=[dtype])[0]

        listed = [("grid", [3, 4]), ("state", []), ("words", [3])]
        self.assertEqual(tf.train.list_variables(str(self.folder / "sample")), listed)
        np.testing.assert_array_equal(restore("grid", tf.uint8), np.arange(12).reshape(3, 4))
        np.testing.assert_array_equal(restore("grid", tf.uint8, "3 4 1,2:1,2"), [[5, 6], [9, 10]])
        np.testing.assert_array_equal(restore("words", tf.string), [b"ab", b"", b"c"])
        held = tf.raw_ops.OptionalGetValue(
            optional=restore("state", tf.variant), output_types=[tf.int32], output_shapes=[[]]
        )
        self.assertEqual(int(held[0]), 7)

    def test_shards_slices_strings_and_variants(self):
        self.assert_read("index")

    def test_every_type_and_offset(self):
        for extension, name in (("index", "types_index"), ("data-00000-of-00001", "types_data")):
            shutil.copy(SNAPSHOTS / f"files__checkpoint__{name}.snap.bin", self.folder / f"types.{extension}")
        prefix = str(self.folder / "types")
        numbers = {int(name) for name, _ in tf.train.list_variables(prefix) if name != "long"}
        others = {tf.string.as_datatype_enum, tf.resource.as_datatype_enum, tf.variant.as_datatype_enum}
        self.assertEqual(numbers, {number for number in types_pb2.DataType.values() if 0 < number < 100} - others)
        for number in numbers:
            with self.subTest(types_pb2.DataType.Name(number)):
                (read,) = tf.raw_ops.RestoreV2(
                    prefix=prefix, tensor_names=[str(number)], shape_and_slices=[""], dtypes=[number]
                )
                stored = read.numpy().tobytes()
                self.assertEqual((read.shape, stored), ([3], bytes(index % 2 for index in range(len(stored)))))
        parts = [f"{1 << 40} {1 << power},1" for power in range(40)]
        read = tf.raw_ops.RestoreV2(
            prefix=prefix, tensor_names=["long"] * 40, shape_and_slices=parts, dtypes=[tf.uint8] * 40
        )
        np.testing.assert_array_equal(np.ravel(read), np.arange(40))

    def test_compressed_index(self):
        self.assert_read("compressed_index")
