"""What checking an export showed."""

from dataclasses import dataclass

from dse.core import html


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    predicted_cycles: int
    cycles: int


@dataclass(frozen=True)
class Verification:
    """Every check in it passed: a failure raises `Mismatch` instead."""

    checks: list[Check]
    scope: str  # what this does and does not show

    def rows(self) -> list[dict[str, str | int]]:
        return [
            {
                "case": check.name,
                "what it runs": check.description,
                "predicted cycles": check.predicted_cycles,
                "simulated cycles": check.cycles,
                "output": "equal to NumPy's",
            }
            for check in self.checks
        ]

    def _repr_html_(self) -> str:
        return html.card("Verified", html.table(self.rows()), html.note(self.scope))

    def __repr__(self) -> str:
        lines = [
            f"{check.name} ({check.description}): predicted {check.predicted_cycles:,} cycles, "
            f"simulated {check.cycles:,}; output equals NumPy's"
            for check in self.checks
        ]
        return "\n".join([*lines, self.scope])
