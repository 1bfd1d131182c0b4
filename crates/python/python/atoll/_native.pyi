from typing import Literal

VERSION: str

Job = Literal["compile", "to_cpu", "freeze", "run", "check", "explain", "view"]
Kind = Literal["note", "warning", "rejected", "usage", "file", "bug"]

def call(job: Job, request: dict[str, object], /) -> tuple[dict[str, bytes], list[tuple[Kind, str]]]:
    """Does a job without the GIL. If it fails, the answer is empty and the last message says why."""

def main(words: list[str], /) -> int:
    """Runs the command, and returns its exit status. It takes over the signals of the process."""
