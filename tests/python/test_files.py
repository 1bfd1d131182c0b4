"""The jobs on files, and the command. None of it needs TensorFlow."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np

import atoll

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SQUARE = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> attributes {tf.entry_function = {inputs = "file"}} {
  %y = "tf.Square"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}"""


def command(*words):
    return subprocess.run([Path(sys.executable).with_name("atoll"), *words], capture_output=True, text=True)


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_compile_writes_what_the_command_does(self):
        atoll.compile(EXAMPLES / "mlp.mlir", self.folder / "out.mlir")
        self.assertEqual((self.folder / "out.mlir").read_text(), command("compile", EXAMPLES / "mlp.mlir").stdout)
        self.assertNotIn("tensorflow", sys.modules)

    def test_the_command_has_its_statuses(self):
        calls = [["--version"], ["compile", self.write("bad.mlir", "func")], ["compile", "--unheard-of"]]
        self.assertEqual([command(*words).returncode for words in calls], [0, 1, 2])
        self.assertEqual(command("--version").stdout, f"atoll {atoll.__version__}\n")

    def test_a_saved_model_computes_the_same_in_each_form(self):
        model, inputs = str(EXAMPLES / "serving"), {"features": np.ones([8, 32], np.float32)}
        with self.assertLogs("atoll") as logs:
            atoll.compile(model, f"{self.folder}/tpu/")
            atoll.to_cpu(model, self.folder / "cpu")
            atoll.freeze(self.folder / "cpu", self.folder / "frozen.pb")
            wanted = atoll.run(model, inputs)["scores"]
            for form in ("tpu", "cpu"):
                np.testing.assert_allclose(atoll.run(self.folder / form, inputs)["scores"], wanted, rtol=1e-5)
            self.assertTrue(atoll.check(model, self.folder / "cpu"))
        self.assertRegex("\n".join(logs.output), "feed .* fetch ")

    def test_run_and_check(self):
        square = self.write("square.mlir", SQUARE)
        [output] = atoll.run(square, {"file": np.float32([2, 3])}).outputs.values()
        self.assertEqual(output.tolist(), [4, 9])
        self.assertEqual(atoll.check(square).verdict, "same")
        sine = self.write("sin.mlir", SQUARE.replace("Square", "Sin"))
        self.assertEqual(atoll.check(square, sine).verdict, "different")

    def test_explain(self):
        report = atoll.explain(EXAMPLES / "mlp.mlir", tpu="v3-8")
        self.assertEqual((report.ok, report.fits, report.problems), (True, True, []))
        self.assertGreater(report.largest_batch, 128)
        self.assertEqual(atoll.explain(self.write("square.mlir", SQUARE)).verdict, "nothing")
        custom = atoll.explain(self.write("custom.mlir", SQUARE.replace("Square", "UnheardOf")), tpu=True)
        self.assertEqual((custom.ok, custom.problems[0].line), (None, 2))

    def test_a_table_shows_text_as_text_and_only_lines_of_python(self):
        secret = self.write("<b>.txt", "a secret\n")
        text = SQUARE.replace("Square", "Digamma2").replace("f32>\n  return", f'f32> loc("{secret}":1:1)\n  return')
        table = atoll.explain(self.write("in.mlir", text), tpu=True)._repr_html_()
        self.assertIn("&lt;b&gt;.txt:1", table)
        self.assertNotIn("a secret", table)

    def test_view(self):
        self.assertIn("srcdoc=", atoll.view(EXAMPLES / "sin.mlir")._repr_html_())
        picture = atoll.view(EXAMPLES / "sin.mlir", self.folder / "graph.svg")
        self.assertEqual(picture.text, (self.folder / "graph.svg").read_text())

    def test_failures_are_exceptions(self):
        model, out = EXAMPLES / "sin.mlir", self.folder / "out.mlir"
        deep = self.write("deep.mlir", "module {" * 100_000)
        for error, words, call in [
            (atoll.ModelError, "bad.mlir:1", lambda: atoll.compile(self.write("bad.mlir", "func"), out)),
            (atoll.ModelError, "256", lambda: atoll.compile(deep, out)),
            (OSError, "absent", lambda: atoll.compile(self.folder / "absent", out)),
            (atoll.UsageError, "no TPU", lambda: atoll.explain(model, tpu="v1")),
            (atoll.UsageError, "no effect", lambda: atoll.compile(model, out, signature="serve")),
            (ValueError, "batch", lambda: atoll.explain(model, batch=0)),
            (TypeError, "tags", lambda: atoll.explain(model, tags="serve")),
            (TypeError, "tups", lambda: atoll.explain(model, tups="v4")),
            (TypeError, "model", lambda: atoll.compile(3, out)),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                call()
        self.assertFalse(out.exists())

    def test_python_goes_on_during_a_job(self):
        # The job cannot end before this thread has written its input.
        os.mkfifo(pipe := self.folder / "pipe")
        job = threading.Thread(target=atoll.compile, args=(pipe, self.folder / "out.mlir"))
        job.start()
        pipe.write_text(SQUARE)
        job.join()
        self.assertIn("tf.Square", (self.folder / "out.mlir").read_text())

    def test_a_forked_process_has_threads_of_its_own(self):
        atoll.compile(EXAMPLES / "sin.mlir", self.folder / "parent.mlir")
        arguments = (EXAMPLES / "sin.mlir", self.folder / "child.mlir")
        child = multiprocessing.get_context("fork").Process(target=atoll.compile, args=arguments, daemon=True)
        child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 0)


if __name__ == "__main__":
    unittest.main()
