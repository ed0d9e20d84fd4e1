"""What checking an export showed."""

from dataclasses import dataclass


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

    def __repr__(self) -> str:
        lines = [
            f"{check.name} ({check.description}): predicted {check.predicted_cycles:,} cycles, "
            f"simulated {check.cycles:,}; output equals NumPy's"
            for check in self.checks
        ]
        return "\n".join([*lines, self.scope])
