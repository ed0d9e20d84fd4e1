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
from dse.core.schema import InputFile, Section, key
from dse.kernels.custom.function import Function, read_function


def _read(given: Any, info: ValidationInfo) -> Function:
    return read_function(given, (info.context or {}).get("folder", Path()))


def _spelled(function: Function, info: SerializationInfo) -> Any:
    return function.spelling((info.context or {}).get("place", str))


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | Path) else given


Callee = Annotated[
    Function,
    PlainValidator(_read, json_schema_input_type=str | dict[str, str]),
    PlainSerializer(_spelled),
]
Files = Annotated[list[InputFile], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]


class CustomWorkload(Section):
    model_config = Section.model_config | {"arbitrary_types_allowed": True}

    evaluate: Callee | None = key("A function, or `file.py:name`, that measures one design", None)
    estimate: Callee | None = key("Likewise, a quick guess at some or all of the metrics", None)
    table: InputFile | None = key("Instead of all the others: a CSV of measured designs", None)
    depends: Files | None = key(
        "Files that `evaluate` reads, so that an edit renews its cache", None
    )
    cache: bool | None = key("`false` calls `evaluate` every time", None)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.table is None and self.evaluate is None:
            raise SpecError("needs `evaluate`, a function, or `table`, a CSV of measured designs")
        if self.table and (others := sorted(self.model_fields_set - {"table"})):
            raise SpecError("does not go with `table`, which holds every figure", (others[0],))
        return self
