"""What the jobs other than `explain` return."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Traced:
    """The graph of a function, with the line of each op but without the values of its variables."""

    def __init__(self, name: str, graph_def: bytes) -> None:
        self.name = name
        self.graph_def = graph_def

    def __repr__(self) -> str:
        return f"<the graph of {self.name}>"


class Results:
    """What a model has computed: its `outputs`, and the `variables` that have changed."""

    def __init__(self, outputs: dict[str, NDArray[Any]], variables: dict[str, NDArray[Any]], text: str) -> None:
        self.outputs = outputs
        self.variables = variables
        self._text = text

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.outputs[name]

    def __repr__(self) -> str:
        return self._text.rstrip()


class Comparison:
    """What `check` has found. It is true if the two forms do the same."""

    def __init__(self, verdict: Literal["same", "undecided", "different"], text: str) -> None:
        self.verdict = verdict
        self.ok = verdict == "same"
        self._text = text

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._text.rstrip()


class View:
    """A page or a picture, which a notebook shows. `error` is that of the pass at which a page ends."""

    def __init__(self, text: str, error: str | None) -> None:
        self.text = text
        self.error = error

    def __repr__(self) -> str:
        return self.error or f"<a drawing of {len(self.text):,} characters>"

    def _repr_html_(self) -> str | None:
        import html

        if not self.text.startswith("<"):
            return None
        # The page keeps its state in its address, which would otherwise be taken for the notebook's.
        page = self.text.replace("<meta", '<base href="about:srcdoc"><meta', 1)
        style = "width: 100%; height: 640px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
