"""The result of one check."""

from typing import Literal, NamedTuple

Verdict = Literal["ok", "note", "warning", "FAILED"]


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
    """What was found and, after a semicolon, any remedy."""

    @property
    def failed(self) -> bool:
        return self.verdict == "FAILED"

    def __str__(self) -> str:
        return f"{self.verdict:8}{self.subject}: {self.text}"
