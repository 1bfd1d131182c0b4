"""The answer of `explain`, for programs and for notebooks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

_HEADLINES = {
    "accepted": "No kernel, constant, loop or list keeps it from compiling",
    "refused": "It will not compile",
    "unknown": "Atoll cannot tell whether it will compile",
}
_MEMORY = ("variables", "inputs", "activations", "total")


class Cause(NamedTuple):
    """Another place that has a part in a problem."""

    file: str | None
    line: int | None
    note: str


class Problem(NamedTuple):
    """Something about an op that XLA or the bridge will or may object to."""

    op: str
    file: str | None
    line: int | None
    reason: str
    remedy: str
    severity: Literal["refused", "unknown", "caution"]
    kind: str
    name: str | None
    cause: Cause | None

    @property
    def source(self) -> str:
        """The text of the line, if it is at hand."""
        return _source(self.file, self.line)

    def __str__(self) -> str:
        op = f'{self.op} "{self.name}"' if self.name else self.op
        lines = [f"{self.severity}: {op} {self.reason}", *_place(self.file, self.line)]
        if self.cause:
            lines += [f"  note: {self.cause.note}", *_place(self.cause.file, self.cause.line)]
        return "\n".join([*lines, f"  help: {self.remedy}"] if self.remedy else lines)


class Report:
    """Whether a model compiles and fits. `data` has all of it, as `atoll explain --json` writes it."""

    def __init__(self, data: dict[str, Any], text: str) -> None:
        self.data = data
        self.verdict: Literal["accepted", "refused", "unknown", "nothing"] = data.get("verdict", "nothing")
        self.problems = [_problem(fields) for fields in data.get("problems", [])]
        self.clusters: list[dict[str, Any]] = data.get("clusters", [])
        self._text = text.replace("Give --as-tpu", "Give tpu=True").rstrip()

    @property
    def ok(self) -> bool | None:
        """Whether nothing is known to keep it from compiling. `None` if Atoll cannot tell."""
        return None if self.verdict == "unknown" else self.verdict != "refused"

    @property
    def fits(self) -> bool | None:
        """Whether every cluster is estimated to fit the TPU. `None` if none was named, or sizes are open."""
        answers = {fit["fits"] for fit in self._fits()}
        return False if False in answers else True if answers == {True} else None

    @property
    def largest_batch(self) -> int | None:
        """About the largest batch of one replica that would fit the TPU."""
        return min((fit["largest_batch"] for fit in self._fits() if fit["largest_batch"] is not None), default=None)

    def _fits(self) -> list[dict[str, Any]]:
        return [cluster["fit"] for cluster in self.clusters if cluster["fit"]]

    def __bool__(self) -> bool:
        return bool(self.ok)

    def __repr__(self) -> str:
        if not self.problems:
            return self._text
        # The command's table of problems has no room for their lines.
        clusters = self._text.split("\n\n")[1:]
        return "\n\n".join([f"{_HEADLINES[self.verdict]}.", *map(str, self.problems), *clusters])

    def _repr_html_(self) -> str:
        if self.verdict == "nothing":
            return _tag("pre", self._text)
        parts = [f"<p>{_tag('b', _HEADLINES[self.verdict])}</p>"]
        if self.problems:
            parts.append(_table(["", "Op", "Line", "Reason", "Remedy"], map(_problem_row, self.problems)))
        if self.clusters:
            heads = ["Cluster", "Variables", "Inputs", "Activations", "Memory, estimated", "Work", "Host ops", "Fits"]
            parts.append(_table(heads, map(_cluster_row, self.clusters)))
            parts.append(f"<details><summary>Details</summary>{_tag('pre', self._text)}</details>")
        return "\n".join(parts)


def _problem(fields: dict[str, Any]) -> Problem:
    known = {key: fields[key] for key in Problem._fields}
    cause = fields["cause"] and Cause(*(fields["cause"][key] for key in Cause._fields))
    return Problem(**{**known, "cause": cause})


def _source(file: str | None, line: int | None) -> str:
    import linecache

    # A model may name any file, so only Python's are opened. A notebook keeps its cells in the cache.
    if file is None or line is None or not (file in linecache.cache or _is_python(file)):
        return ""
    return linecache.getline(file, line).strip()


def _is_python(file: str) -> bool:
    import os

    return os.path.isfile(file) and os.path.realpath(file).endswith(".py")


def _place(file: str | None, line: int | None) -> list[str]:
    if file is None:
        return []
    source = _source(file, line)
    return [f"  --> {file}:{line}", *([f"      {source}"] if source else [])]


def _problem_row(problem: Problem) -> list[str]:
    place = f"{problem.file}:{problem.line}\n{problem.source}" if problem.file else ""
    reason = problem.reason
    if cause := problem.cause:
        reason += f"\n{cause.note}" + (f" ({cause.file}:{cause.line})" if cause.file else "")
    return [problem.severity, f"{problem.op}\n{problem.name or ''}", place, reason, problem.remedy]


def _cluster_row(cluster: dict[str, Any]) -> list[str]:
    """The core that holds the most."""
    memory = max((core["padded_bytes"] or core["bytes"] for core in cluster["cores"]), key=lambda it: it["total"])
    sizes = [_amount(memory[key], 1024, ["B", "KiB", "MiB", "GiB", "TiB"]) for key in _MEMORY]
    if cluster["unknown_sizes"]:
        sizes[-1] = f"at least {sizes[-1]}"
    flops = _amount(max(core["flops"] for core in cluster["cores"]), 1000, [f"{it}FLOP" for it in ["", *"kMGTP"]])
    if cluster["uncounted"]:
        flops = f"at least {flops}"
    return [cluster["name"], *sizes, flops, str(len(cluster["host_ops"])), _fit(cluster)]


def _amount(number: int, step: int, units: list[str]) -> str:
    power = sum(number >= step**power for power in range(1, len(units)))
    return f"{number / step**power:.{min(power, 1)}f} {units[power]}"


def _fit(cluster: dict[str, Any]) -> str:
    if (fit := cluster["fit"]) is None:
        return ""
    answer = {True: "yes", False: "no", None: "cannot tell"}[fit["fits"]]
    batch = "" if fit["largest_batch"] is None else f"\nlargest batch: about {fit['largest_batch']:,}"
    devices = sum(map(len, cluster["replicas"]))
    lack = f"\nit runs on {devices} devices, of {fit['devices']}" if devices > (fit["devices"] or devices) else ""
    return f"{fit['tpu']}: {answer}{batch}{lack}"


def _table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["".join(_tag("th", head) for head in heads), *("".join(_tag("td", cell) for cell in row) for row in rows)]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _tag(name: str, text: str) -> str:
    import html

    return f'<{name} style="text-align: left; white-space: pre-wrap; padding: 0.2em 0.5em">{html.escape(text)}</{name}>'
