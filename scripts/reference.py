"""Asks tf-ref about ops. Its refusals reveal the rules that `--op-facts` leaves out."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

Fact = dict[str, Any]


class Reference:
    """A running tf-ref, whose answers are kept in the file `cache` if there is one."""

    def __init__(self, program: str, cache: str | None = None) -> None:
        self.program = program
        self.cache = Path(cache) if cache else None
        self.answers: dict[str, str] = json.loads(self.cache.read_text()) if self.cache and self.cache.exists() else {}
        self.folder = tempfile.TemporaryDirectory()
        self.server: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.server:
            self.server.communicate()
        if self.cache:
            self.cache.write_text(json.dumps(self.answers))
        self.folder.cleanup()

    def facts(self, dialect: str = "tf") -> list[Fact]:
        """The facts of each op of `dialect`, in order of name."""
        lines = subprocess.run([self.program, "--op-facts"], check=True, capture_output=True, text=True).stdout
        facts = [fact for line in lines.splitlines() if (fact := json.loads(line))["op"].startswith(f"{dialect}.")]
        return sorted(facts, key=lambda fact: fact["op"])

    def properties(self, fact: Fact) -> list[str]:
        """The attributes that the op stores, in order of name. The others follow from its types."""
        keys = fact["attributes"] + ["resultSegmentSizes"] * ("AttrSizedResultSegments" in fact["traits"])
        return sorted(key for key in keys if key.endswith("SegmentSizes") or self.attr_rule(fact["op"], key))

    def attr_rule(self, op: str, key: str) -> str | None:
        """What the attribute must be, or `None` if the op does not store it."""
        refusal = self.refusal(f'"{op}"() {{{key} = affine_map<() -> ()>}} : () -> ()')
        found = re.search(r"failed to satisfy constraint: (.*)", refusal)
        return found[1] if found else None

    def refusal(self, text: str) -> str:
        """The first line of the error for `text`, which is empty if there is none."""
        if text not in self.answers:
            self.answers[text] = self.ask(text)
        return self.answers[text]

    def ask(self, text: str) -> str:
        status, _, errors = self.run(text.encode())
        return "crashed" if not status else "" if status == "0" else errors.partition("\n")[0]

    def run(self, content: bytes, *flags: str) -> tuple[str, bytes, str]:
        """The exit status, the output and the errors for one input. The status is empty if the server died."""
        folder, pipe = self.folder.name, subprocess.PIPE
        if not self.server:
            command = [self.program, "--serve"]
            self.server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        assert self.server.stdin and self.server.stdout
        Path(folder, "in.mlir").write_bytes(content)
        call = [folder, f"{folder}/errors", "in.mlir", "--mlir-disable-threading", "-o", "out", *flags]
        print(*call, sep="\t", file=self.server.stdin, flush=True)
        status = self.server.stdout.readline().strip()
        if not status:
            self.server.communicate()
            self.server = None
            return "", b"", ""
        return status, Path(folder, "out").read_bytes(), Path(folder, "errors").read_text()
