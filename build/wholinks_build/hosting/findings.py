"""What `verify` reports."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wholinks.wording import counted

_MOST_SHOWN = 20


class Finding(NamedTuple):
    breaks: bool
    """Some visitor gets no answer. Otherwise the site works, but not as well as it could."""
    problem: str
    fix: str


@dataclass
class Report:
    checked: str = ""
    findings: list[Finding] = field(default_factory=list)

    @property
    def errors(self) -> int:
        return sum(finding.breaks for finding in self.findings)

    def error(self, problem: str, fix: str) -> None:
        self.findings.append(Finding(True, problem, fix))

    def warning(self, problem: str, fix: str) -> None:
        self.findings.append(Finding(False, problem, fix))

    def __str__(self) -> str:
        ordered = sorted(self.findings, key=lambda finding: not finding.breaks)
        lines = [
            f"{'error' if breaks else 'warning'}: {problem}\n  fix: {fix}"
            for breaks, problem, fix in ordered[:_MOST_SHOWN]
        ]
        if len(ordered) > _MOST_SHOWN:
            lines.append(f"And {len(ordered) - _MOST_SHOWN:,} more.")
        counts = {"error": self.errors, "warning": len(ordered) - self.errors}
        verdict = " and ".join(counted(count, kind) for kind, count in counts.items() if count)
        return "\n".join([*lines, f"Checked {self.checked}: {verdict or 'all is well'}."])
