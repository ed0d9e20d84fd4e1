"""The base of every part of a spec, and the value types that they share."""

import numbers
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from dse.core.errors import SpecError, choose, unknown
from dse.core.reading import existing_file


def whole_number(value: Any) -> int:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)  # a number in quotes
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool | np.bool_)
    if not is_number or value % 1 != 0:
        raise SpecError(f"must be a whole number, not {value!r:.60}")
    return int(value)


def _real_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise SpecError(f"must be a number, not {value!r}")
    return value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _existing(path: Path, info: ValidationInfo) -> Path:
    return existing_file((info.context or {}).get("folder", Path()), path).absolute()


def _placed(path: Path, info: SerializationInfo) -> str:
    return str((info.context or {}).get("place", str)(path))


def one_of(kind: str, *names: str) -> BeforeValidator:
    return BeforeValidator(
        lambda word: choose(kind, word, names), json_schema_input_type=Literal[names]
    )


def key(doc: str, default: Any = ..., **options: Any) -> Any:
    """A section's key. Its `doc` goes into the JSON Schema, and from there into the reference."""
    return Field(default, description=doc, **options)


Whole = Annotated[int, Field(ge=0), BeforeValidator(whole_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(whole_number)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_real_number)]
Words = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
# A file that the spec names. Result folders and exports keep a copy of each.
InputFile = Annotated[Path, AfterValidator(_existing), PlainSerializer(_placed)]


class Section(BaseModel):
    """A mapping in a spec. Keys may be in any letter case, and an empty value means the default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            found = "nothing" if data is None else repr(data)[:60]
            keys = ", ".join(cls.model_fields)
            raise SpecError(f"must be `key: value` pairs ({keys}), not {found}")
        known: dict[str, Any] = {}
        for given, value in data.items():
            name = str(given).lower()
            if isinstance(given, int):
                raise SpecError(
                    f"has a stray {given}; a comma cannot separate thousands, so write 1_024"
                )
            if name not in cls.model_fields:
                raise SpecError(unknown("key", given, cls.model_fields), (str(given),))
            if name in known:
                raise SpecError(f"duplicate key {name!r}", (str(given),))
            known[name] = value
        return {name: value for name, value in known.items() if value is not None}

    @classmethod
    def parse(cls, data: Any, folder: Path = Path()) -> Self:
        """Validates `data`, whose paths are relative to `folder`; reports its first mistake."""
        try:
            return cls.model_validate(data, context={"folder": folder})
        except ValidationError as errors:
            error = errors.errors()[0]
        raised = error.get("ctx", {}).get("error")
        if isinstance(raised, SpecError):
            raise SpecError(raised.cause, error["loc"] + raised.key, raised.place)
        if error["type"] == "missing":
            raise SpecError("is required", error["loc"])
        cause = error["msg"].replace("Input should", "must").split(", unable")[0]
        raise SpecError(f"{cause}, not {error['input']!r:.60}", error["loc"])
