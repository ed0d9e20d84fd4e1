"""Where the figures of the user's design come from."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)

from dse.core.errors import SpecError
from dse.core.schema import InputFile, Section
from dse.kernels.custom.function import Function, read_function


def _read(given: Any, info: ValidationInfo) -> Function:
    return read_function(given, (info.context or {}).get("folder", Path()))


def _spelled(function: Function, info: SerializationInfo) -> Any:
    return function.spelling((info.context or {}).get("place", str))


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | Path) else given


Callee = Annotated[Function, PlainValidator(_read), PlainSerializer(_spelled)]


class CustomWorkload(Section):
    model_config = Section.model_config | {"arbitrary_types_allowed": True}

    evaluate: Callee | None = None
    estimate: Callee | None = None
    table: InputFile | None = None
    depends: Annotated[list[InputFile], BeforeValidator(_listed)] | None = None
    cache: bool | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.table is None and self.evaluate is None:
            raise SpecError("needs `evaluate`, a function, or `table`, a CSV of measured designs")
        if self.table and (others := sorted(self.model_fields_set - {"table"})):
            raise SpecError("does not go with `table`, which holds every figure", (others[0],))
        return self
