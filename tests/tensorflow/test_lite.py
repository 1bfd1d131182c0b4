"""What Atoll makes of the converter's models gives the same results in tf.lite.Interpreter."""

import io
import json
import os
import subprocess
import unittest
import zipfile

import numpy as np
import tensorflow as tf
from harness import Case, numbers
from lite_models import MODELS, mobilenet_float, mobilenet_integer, signatures, weights_outside
from tensorflow.lite.python import schema_py_generated as schema


def results(content):
    """The outputs of three calls of each signature, or of the first subgraph if there is none."""
    interpreter, found = tf.lite.Interpreter(model_content=content), {}
    interpreter.allocate_tensors()
    for call in range(3):
        for key in sorted(interpreter.get_signature_list()):
            runner = interpreter.get_signature_runner(key)
            found[key, call] = runner(**{name: sample(it, call) for name, it in runner.get_input_details().items()})
        if not interpreter.get_signature_list():
            for it in interpreter.get_input_details():
                interpreter.set_tensor(it["index"], sample(it, call))
            interpreter.invoke()
            found[call] = {it["name"]: interpreter.get_tensor(it["index"]) for it in interpreter.get_output_details()}
    return found


def sample(tensor, seed):
    scale = tensor["quantization"][0] or 1
    return np.clip(numbers(*tensor["shape"], seed=seed) / scale, -127, 127).astype(tensor["dtype"])


def facts(content):
    """What a file says that does not show in its results."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    codes = [(code.builtinCode, code.version) for code in model.operatorCodes]
    main = model.subgraphs[0]
    metadata = [it for it in model.metadata if it.name not in (b"atoll.placement", b"model_control_dependencies")]
    return {
        "ops": sorted(codes[op.opcodeIndex] for subgraph in model.subgraphs for op in subgraph.operators),
        "names": [main.tensors[index].name for index in [*main.inputs, *main.outputs]],
        "metadata": {it.name: buffer(content, model, it.buffer) for it in metadata},
        "description": model.description,
        "is outside": any(it.offset > 1 for it in model.buffers),
    }


def buffer(content, model, index):
    it = model.buffers[index]
    return content[it.offset : it.offset + it.size] if it.offset > 1 else bytes(it.data)


class Lite(Case):
    def written(self, content, *commands):
        (self.folder / "in.tflite").write_bytes(content)
        for command in commands:
            self.atoll(*command.split())
        return (self.folder / "out.tflite").read_bytes()

    def check_each_model(self, *commands, keeps_facts=True):
        for name, convert in MODELS.items():
            with self.subTest(name):
                before, after = convert(), self.written(convert(), *commands)
                wanted = results(before)
                first, *_, last = wanted.values()
                self.assertNotEqual(repr(first), repr(last), "the model ignores its input")
                np.testing.assert_equal(results(after), wanted)
                if keeps_facts:
                    self.assertEqual(facts(after), facts(before))

    def report(self, content, *flags):
        (self.folder / "in.tflite").write_bytes(content)
        command = [os.environ["ATOLL_TEST_ATOLL"], "partition", "in.tflite", "--json", *flags]
        return json.loads(subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout)

    def test_a_file_is_written_again(self):
        self.check_each_model("translate in.tflite -o out.tflite")

    def test_a_file_goes_through_text(self):
        self.check_each_model("translate in.tflite -o model.mlir", "translate model.mlir -o out.tflite")

    def test_a_file_goes_through_tensorflows_own_text(self):
        read = "translate in.tflite --tflite-flatbuffer-to-mlir -o model.mlir"
        self.check_each_model(read, "translate model.mlir --mlir-to-tflite-flatbuffer -o out.tflite", keeps_facts=False)

    @unittest.skipUnless("ATOLL_TEST_TF_REF" in os.environ, "needs tf-ref")
    def test_the_text_is_tensorflows(self):
        for name, convert in MODELS.items():
            with self.subTest(name):
                (self.folder / "in.tflite").write_bytes(convert())
                call = ["in.tflite", "--tflite-flatbuffer-to-mlir", "-o"]
                self.atoll("translate", *call, "ours")
                reference = [os.environ["ATOLL_TEST_TF_REF"], *call, "theirs"]
                subprocess.run(reference, cwd=self.folder, capture_output=True, check=True)
                ours, theirs = ((self.folder / name).read_text().strip() for name in ("ours", "theirs"))
                self.assertTrue(ours == theirs, "the texts differ")

    def test_a_partitioned_model_runs(self):
        self.check_each_model("partition in.tflite --devices GPU,CPU -o out.tflite")

    def test_the_passes_keep_the_results(self):
        passes = "--tfl-while-loop-outline --tfl-pin-ops-with-side-effects"
        split = "--tfl-target-annotation=device-specs=GPU --tfl-raise-target-subgraphs --tfl-compute-cost"
        self.check_each_model(f"opt in.tflite {passes} -o out.tflite")
        self.check_each_model(f"opt in.tflite {split} --tfl-pick-subgraphs -o out.tflite")

    def test_mobilenet_goes_to_the_gpu(self):
        for content in (mobilenet_float(), mobilenet_integer()):
            report = self.report(content)
            self.assertEqual(max(report["runs"], key=lambda run: run["cost"])["device"], "GPU")
            on_cpu = next(it["cost"] for it in report["alone"] if it["device"] == "CPU")
            self.assertLess(report["cost"]["total"], on_cpu["total"] / 2)

    def test_the_files_at_the_end_of_a_model_are_kept(self):
        file = io.BytesIO(signatures())
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("labels.txt", "cat\ndog\n")
        after = self.written(file.getvalue(), "translate in.tflite -o out.tflite")
        self.assertEqual(zipfile.ZipFile(io.BytesIO(after)).read("labels.txt"), b"cat\ndog\n")
        np.testing.assert_equal(results(after), results(signatures()))

    def test_weights_that_are_cut_off_are_an_error(self):
        self.assertTrue(facts(weights_outside())["is outside"])
        (self.folder / "in.tflite").write_bytes(weights_outside()[:-200])
        self.atoll("translate", "in.tflite", status=1)
        self.assertIn("past the end of the file", self.notes)
