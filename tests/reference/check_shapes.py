#!/usr/bin/env python3
"""Compares Atoll's shape functions, or its verifiers, with TensorFlow's on generated ops.

For each op, a short search finds operands that TensorFlow accepts. Those are then made partly known
or unranked. Run this with a Python that has TensorFlow, unless the file of `--cache` exists.
"""

import argparse
import pickle
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from op_samples import Sample, Sampler, stored_attrs

# The result types that shape inference finds for each sample, or `None` if it is rejected.
Answers = dict[Sample, str | None]

HEADER = "module attributes {tf.versions = {producer = 2000 : i32}} {\n"
# Ops of other back ends, and those that only TensorFlow's own tests use.
FOREIGN = r"_+Mkl|Risc|Quantized|_Quantized|_Fused|BoostedTrees|Experimental|DTensor|Cudnn|Sdca|Namespace"
GENERATIONS, POPULATION, BLURS = 6, 16, 40
OPS_PER_CALL, SAMPLES_PER_CALL = 32, 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll")
    parser.add_argument("tf_ref")
    parser.add_argument("--ops", default="", help="a pattern for the names of the ops to check")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=2, help="how many differences to show for each op")
    parser.add_argument("--cache", type=Path, help="a file that keeps TensorFlow's answers between runs")
    parser.add_argument("--verifiers", action="store_true", help="compare which ops are rejected instead")
    parser.add_argument("--strict", action="store_true", help="also show where only Atoll finds a shape")
    options = parser.parse_args()

    if options.cache and options.cache.exists():
        expected, rejected = pickle.loads(options.cache.read_bytes())
    else:
        expected, rejected = explore(options.tf_ref, options.ops, options.seed)
        if options.cache:
            options.cache.write_bytes(pickle.dumps((expected, rejected)))
    expected |= rejected if options.verifiers else {}
    samples = [sample for sample in expected if re.match(options.ops, sample.op)]
    actual: Answers = {}
    for start in range(0, len(samples), SAMPLES_PER_CALL):
        actual |= ask_atoll(options.atoll, samples[start : start + SAMPLES_PER_CALL])
    # Outside the dialect, an op without a shape function is no difference.
    known = set(stored_attrs()) | {sample.op for sample in samples if is_informative(sample, actual[sample])}
    samples = [sample for sample in samples if sample.op in known]

    differences, lenient = defaultdict(list), 0
    for sample in samples:
        want, got = expected[sample], actual[sample]
        if (got is None) == (want is None) if options.verifiers else got in (want, None):
            continue
        if options.verifiers or options.strict or is_informative(sample, want):
            differences[sample.op].append(f"{sample}: expected {want or 'an error'}, got {got or 'an error'}")
        else:
            lenient += 1
    for _, lines in sorted(differences.items()):
        for line in sorted(lines, key=len)[:: -(-len(lines) // options.show)] if options.show > 0 else []:
            print(f"{len(lines):3}", line.replace("tensor<", "<").replace("!tf_type.", "!"))
    wrong, ops = sum(map(len, differences.values())), len({sample.op for sample in samples})
    print(f"{wrong} of {len(samples)} samples differ, in {len(differences)} of {ops} ops")
    if lenient:
        print(f"{lenient} more have a shape only in Atoll: see --strict")
    return 1 if differences else 0


def signatures() -> list[Any]:
    from tensorflow.core.framework import op_def_pb2
    from tensorflow.python.client import pywrap_tf_session as session

    return list(op_def_pb2.OpList.FromString(session.TF_GetBuffer(session.TF_GetAllOpList())).op)


def explore(program: str, pattern: str, seed: int) -> tuple[Answers, Answers]:
    """TensorFlow's answers for sound samples, and the samples that it rejects."""
    stored, reference = stored_attrs(), Reference(program)

    def is_wanted(op: Any) -> bool:
        is_plain = all(attr.type not in ("func", "list(func)", "tensor") for attr in op.attr)
        is_common = op.name in stored or (op.output_arg and not re.match(FOREIGN, op.name))
        return bool(is_plain and is_common and re.match(pattern, op.name))

    ops = sorted(filter(is_wanted, signatures()), key=lambda op: op.name)
    searches = [Search(Sampler(op, stored.get(op.name), seed)) for op in ops]
    for start in range(0, len(searches), OPS_PER_CALL):
        group = searches[start : start + OPS_PER_CALL]
        for propose in [Search.children] * GENERATIONS + [Search.blur]:
            batches = [[s for s in dict.fromkeys(propose(search)) if s not in search.seen] for search in group]
            answers = reference.ask_all(batches)
            for search, batch in zip(group, batches, strict=True):
                search.seen |= {sample: answers[sample] for sample in batch if sample in answers}
    sound = {sample: search.seen[sample] for search in searches for sample in search.sound()}
    return sound, {sample: None for search in searches for sample, answer in search.seen.items() if not answer}


class Search:
    """Looks for sound samples of one op. A shape function that fails says nothing at all."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        self.seen: Answers = {}
        self.blurred: list[Sample] = []

    def good(self) -> list[Sample]:
        return [sample for sample, answer in self.seen.items() if is_informative(sample, answer)]

    def best(self) -> list[Sample]:
        def merit(sample: Sample) -> tuple[bool, int, float]:
            known = sum(operand.shape is not None for operand in sample.operands)
            return is_informative(sample, self.seen[sample]), known, self.sampler.random.random()

        return sorted(filter(self.seen.get, self.seen), key=merit, reverse=True)[: POPULATION // 2]

    def children(self) -> list[Sample]:
        fresh = [self.sampler.fresh() for _ in range(POPULATION // 4 if self.good() else 2 * POPULATION)]
        return [self.sampler.mutate(sample) for sample in 2 * self.best()] + fresh

    def blur(self) -> list[Sample]:
        if good := self.good():
            self.blurred = [self.sampler.blur(sample) for sample in self.sampler.random.choices(good, k=BLURS)]
        return self.blurred

    def sound(self) -> list[Sample]:
        return list(filter(self.seen.get, self.good() + self.blurred or self.best()))


def is_informative(sample: Sample, answer: str | None) -> bool:
    return answer not in (None, f"({', '.join(sample.results)})")


def module(samples: dict[int, Sample]) -> str:
    return HEADER + "".join(f"func.func @f{number}{sample.text()}\n" for number, sample in samples.items()) + "}\n"


def result_types(text: str) -> dict[int, str]:
    found = re.findall(r"func\.func @f(\d+)\(.*?\)(?: -> \(?(.*?)\)?)? \{$", text, re.MULTILINE)
    return {int(number): f"({types})" for number, types in found}


def ask_atoll(program: str, samples: list[Sample]) -> Answers:
    text = "// -----\n".join(module({number: sample}) for number, sample in enumerate(samples))
    command = [program, "opt", "-", "--split-input-file", "--tf-shape-inference"]
    run = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        sys.exit(run.stderr[-2000:])
    types = result_types(run.stdout)
    return {sample: types.get(number) for number, sample in enumerate(samples)}


class Reference:
    """A running tf-ref, which is started again when a sample crashes it."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.folder = tempfile.TemporaryDirectory()
        self.server: subprocess.Popen[str] | None = None

    def ask_all(self, batches: list[list[Sample]]) -> Answers:
        """Leaves out each batch that crashes."""
        answers = self.ask([sample for batch in batches for sample in batch])
        if answers is None and (half := len(batches) // 2):
            return self.ask_all(batches[:half]) | self.ask_all(batches[half:])
        return answers or {}

    def ask(self, samples: list[Sample]) -> Answers | None:
        answers: Answers = {}
        while samples:
            status, output = self.run(module(dict(enumerate(samples))))
            if status == "0":
                return answers | {samples[number]: types for number, types in result_types(output).items()}
            lines = {int(line) - 2 for line in re.findall(r"in\.mlir:(\d+):\d+: error", output)}
            if status != "1" or not lines & set(range(len(samples))):
                return None
            answers |= {sample: None for line, sample in enumerate(samples) if line in lines}
            samples = [sample for line, sample in enumerate(samples) if line not in lines]
        return answers

    def run(self, text: str) -> tuple[str, str]:
        """The status, which is empty after a crash, and the output or else the errors."""
        folder, pipe = Path(self.folder.name), subprocess.PIPE
        if not self.server:
            command = [self.program, "--serve"]
            self.server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        assert self.server.stdin and self.server.stdout
        (folder / "in.mlir").write_text(text)
        call = [folder, folder / "errors", "in.mlir", "--tf-shape-inference", "--mlir-disable-threading", "-o", "out"]
        print(*call, sep="\t", file=self.server.stdin, flush=True)
        status = self.server.stdout.readline().strip()
        if not status:
            self.server.communicate()
            self.server = None
        return status, (folder / ("out" if status == "0" else "errors")).read_text(errors="replace")


if __name__ == "__main__":
    sys.exit(main())
