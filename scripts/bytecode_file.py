"""Takes MLIR bytecode apart and puts it together, as far as the scripts that probe its writers and readers need."""

from __future__ import annotations

from dataclasses import dataclass

MAGIC = b"ML\xefR"
STRINGS, DIALECTS, ENTRIES, ENTRY_SIZES, OPS = range(5)


def varint(*values: int) -> bytes:
    """Each of `values`, with its length in bytes told by the trailing zeros of its first byte."""
    lengths = [max(1, -(-value.bit_length() // 7)) for value in values]
    return b"".join(
        ((value << 1 | 1) << (n - 1)).to_bytes(n, "little") for value, n in zip(values, lengths, strict=True)
    )


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.rest = data

    def take(self, count: int) -> bytes:
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def varint(self) -> int:
        if self.rest[0] == 0:
            return int.from_bytes(self.take(9)[1:], "little")
        length = (self.rest[0] & -self.rest[0]).bit_length()
        return int.from_bytes(self.take(length), "little") >> length


@dataclass
class Entry:
    """A type or an attribute: text, or bytes in its dialect's own encoding."""

    dialect: str
    is_text: bool
    data: bytes


class File:
    """The version, the attributes and the types of a file without aligned sections."""

    def __init__(self, data: bytes) -> None:
        cursor = Cursor(data.removeprefix(MAGIC))
        self.version = cursor.varint()
        cursor.take(cursor.rest.index(0) + 1)
        self.sections: dict[int, bytes] = {}
        while cursor.rest:
            kind = cursor.take(1)[0]
            self.sections[kind] = cursor.take(cursor.varint())

        cursor = Cursor(self.sections[STRINGS])
        lengths = [cursor.varint() for _ in range(cursor.varint())]
        self.strings = [cursor.take(length)[:-1] for length in reversed(lengths)]
        cursor = Cursor(self.sections[DIALECTS])
        dialects = [self.strings[cursor.varint() >> (self.version > 0)].decode() for _ in range(cursor.varint())]

        cursor, contents = Cursor(self.sections[ENTRY_SIZES]), Cursor(self.sections[ENTRIES])
        attribute_count, _ = cursor.varint(), cursor.varint()
        entries = []
        while cursor.rest:
            dialect = dialects[cursor.varint()]
            for size in [cursor.varint() for _ in range(cursor.varint())]:
                entries.append(Entry(dialect, not size & 1, contents.take(size >> 1)))
        self.attributes, self.types = entries[:attribute_count], entries[attribute_count:]


def assemble(op_names: list[str], attributes: list[str], types: list[str], ops: bytes) -> bytes:
    """A file of version 0 with the top block `ops`, which refers to the lists by index."""
    names = [name.split(".", 1) for name in op_names]
    dialects = list(dict.fromkeys(["builtin", *(dialect for dialect, _ in names)]))
    strings = [text.encode() + b"\0" for text in dialects + [name for _, name in names]]
    entries = [text.encode() + b"\0" for text in attributes + types]
    sizes = [len(entry) << 1 for entry in entries]
    sections = {
        STRINGS: varint(len(strings), *map(len, reversed(strings))) + b"".join(strings),
        DIALECTS: varint(len(dialects), *range(len(dialects)))
        + b"".join(varint(dialects.index(dialect), 1, len(dialects) + i) for i, (dialect, _) in enumerate(names)),
        ENTRY_SIZES: varint(len(attributes), len(types), 0, len(attributes), *sizes[: len(attributes)])
        + varint(0, len(types), *sizes[len(attributes) :]),
        ENTRIES: b"".join(entries),
        OPS: ops,
    }
    body = b"".join(bytes([kind]) + varint(len(data)) + data for kind, data in sections.items())
    return MAGIC + varint(0) + b"probe\0" + body
