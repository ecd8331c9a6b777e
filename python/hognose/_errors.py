"""The exceptions."""

from __future__ import annotations


class Error(Exception):
    """Code was refused, failed or reached a limit, or the data given for it is unusable.

    `kind` is a name such as "TypeError", "NotAllowedError" or "LimitError". `line` and `column` count from 1. `help` says
    what to write instead, and `field` is the path of a plan's step. From `map` and `map_table`, `row` counts the rows from 0. Each
    of those five may be None.
    """

    __module__ = "hognose"
    row: int | None = None

    def __init__(
        self, kind: str, message: str, line: int | None = None, column: int | None = None, help: str | None = None, field: str | None = None
    ) -> None:
        super().__init__(kind, message, line, column, help, field)
        self.kind, self.message, self.line, self.column, self.help, self.field = kind, message, line, column, help, field

    def __str__(self) -> str:
        place = f" (line {self.line}, column {self.column})" if self.line else ""
        advice = f"; {self.help}" if self.help else ""
        row = "" if self.row is None else f", in row {self.row}"
        return f"{self.kind}: {self.message}{place}{row}{advice}"


class SandboxError(Error):
    """A process cannot be confined here, or that is turned off. Nothing is ever run unconfined."""

    __module__ = "hognose"


def make(kind: str, message: str, line: int | None, column: int | None, help: str | None, field: str | None) -> Error:
    return (SandboxError if kind == "SandboxError" else Error)(kind, message, line, column, help, field)


def note_row(raised: BaseException, row: int) -> None:
    if isinstance(raised, Error):
        raised.row = row


def describe(raised: BaseException) -> tuple[str, str, bool]:
    """The name and the message of any exception, and whether it is an `Error`."""
    return (raised.kind, raised.message, True) if isinstance(raised, Error) else (type(raised).__name__, str(raised), False)
