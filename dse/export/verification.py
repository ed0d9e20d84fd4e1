"""What checking an export showed."""

from dataclasses import dataclass

from dse.core import html


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    predicted_cycles: int | None = None  # None where only function is checked
    cycles: int | None = None
    output: str = "equals NumPy's"


@dataclass(frozen=True)
class Verification:
    """Every check in it passed: a failure raises `Mismatch` instead."""

    checks: list[Check]
    scope: str  # what this does and does not show

    def rows(self) -> list[dict[str, str | int]]:
        rows = (
            {
                "case": check.name,
                "what it runs": check.description,
                "predicted cycles": check.predicted_cycles,
                "simulated cycles": check.cycles,
                "output": check.output,
            }
            for check in self.checks
        )
        return [{key: value for key, value in row.items() if value is not None} for row in rows]

    def _repr_html_(self) -> str:
        return html.card("Verified", html.table(self.rows()), html.note(self.scope))

    def __repr__(self) -> str:
        lines = []
        for check in self.checks:
            timing = ""
            if check.cycles is not None:
                timing = (
                    f"predicted {check.predicted_cycles:,} cycles, simulated {check.cycles:,}; "
                )
            lines.append(f"{check.name} ({check.description}): {timing}output {check.output}")
        return "\n".join([*lines, self.scope])
