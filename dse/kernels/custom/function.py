"""The user's functions. None of their code runs until one is loaded."""

import dis
import functools
import inspect
import runpy
import symtable
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

from dse.core.errors import SpecError, unknown
from dse.core.files import digest
from dse.core.reading import existing_file
from dse.kernels.shared.circuit.tracing import blamed

_EXAMPLE = Path(__file__).with_name("example.py")


class Function(ABC):
    name: str

    @abstractmethod
    def spelling(self, place: Callable[[Path], str]) -> Any:
        """As a spec names it."""

    @abstractmethod
    def load(self) -> Callable[..., Any]: ...

    def caller(self, names: list[str]) -> Callable[[dict[str, Any]], Any]:
        """It, given these parameters as keywords or as one dict, whichever its signature takes."""
        function = self.load()
        signature = inspect.signature(function)
        try:
            signature.bind(**dict.fromkeys(names))
        except TypeError as error:
            first = next(iter(signature.parameters.values()), None)
            required = [p for p in signature.parameters.values() if p.default is p.empty]
            positional = first and first.kind < first.VAR_POSITIONAL and first.name not in names
            if positional and len(required) <= 1:
                return lambda params: function(dict(params))
            cause = f"{self.name}{signature} cannot take the parameters {', '.join(names)}"
            raise SpecError(f"{cause}: {error}") from None
        return lambda params: function(**params)


class InFile(Function):
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name, self.content = path.absolute(), name, path.read_bytes()
        self._function: Callable[..., Any] | None = None
        try:
            symbols = symtable.symtable(self.content, str(path), "exec").get_symbols()  # type: ignore[arg-type]
        except (SyntaxError, ValueError) as error:
            raise SpecError(f"{path.name}: {error}") from None
        defined = [s.get_name() for s in symbols if s.is_assigned() or s.is_imported()]
        if name not in defined and b"import *" not in self.content:
            raise SpecError(f"{path.name}: {unknown('function', name, defined)}")

    def spelling(self, place: Callable[[Path], str]) -> str:
        return f"{place(self.path)}:{self.name}"

    def load(self) -> Callable[..., Any]:
        if self._function is None:
            if self.path.read_bytes() != self.content:
                raise SpecError(f"{self.path} has changed; load the spec again")
            try:
                found = runpy.run_path(str(self.path)).get(self.name)
            except (Exception, SystemExit) as error:
                raise blamed(error, {str(self.path)}, str(self.path)) from None
            if not callable(found):
                raise SpecError(f"{self.path.name}: {self.name} is not a function")
            self._function = found
        return self._function


class InPython(Function):
    """An object in the user's program. A stored spec has only its name and its fingerprint."""

    def __init__(self, name: str, fingerprint: str, function: Callable[..., Any] | None) -> None:
        self.name, self.fingerprint, self.function = name, fingerprint, function

    def spelling(self, place: Callable[[Path], str]) -> dict[str, str]:
        return {"python": self.name, "fingerprint": self.fingerprint}

    def load(self) -> Callable[..., Any]:
        if self.function is None:
            raise SpecError(
                f"{self.name} was a Python object, which is not stored; give each again, as in "
                "`result.problem.replace(workload={'evaluate': ...}).search(result.folder)`"
            )
        return self.function


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return value is None or isinstance(value, int | float | str | bytes | Path)


def _traits(value: Any, seen: set[Any]) -> Iterator[str]:
    """What tells functions apart: their code, and the constants and helpers that it names."""
    if _is_constant(value):
        yield repr(value)
    elif isinstance(value, CodeType):
        yield from (value.co_code.hex(), *value.co_names)
        for constant in value.co_consts:
            yield from _traits(constant, seen)
    elif isinstance(value, functools.partial):
        for part in (value.func, *value.args, *value.keywords.items()):
            yield from _traits(part, seen)
    elif inspect.isfunction(value) and value not in seen:
        seen.add(value)
        code = value.__code__
        written = {i.argval for i in dis.get_instructions(code) if i.opname.startswith("STORE")}
        named = {name: value.__globals__.get(name) for name in _names(code)}
        named |= dict(zip(code.co_freevars, map(_held, value.__closure__ or ()), strict=True))
        read = [part for name, part in named.items() if name not in written]
        for part in (code, value.__defaults__, *(value.__kwdefaults__ or {}).items(), *read):
            if not inspect.isfunction(part) or part.__module__ == value.__module__:
                yield from _traits(part, seen)
    elif inspect.ismethod(value):
        for part in (value.__func__, *getattr(value.__self__, "__dict__", {}).items()):
            yield from _traits(part, seen)


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for part in inner for name in _names(part))]


def _held(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None


def read_function(given: Any, folder: Path) -> Function:
    if callable(given):
        plain = inspect.isroutine(given) or isinstance(given, functools.partial)
        traits = list(_traits(inspect.unwrap(given) if plain else given.__call__, set()))
        return InPython(getattr(given, "__name__", type(given).__name__), digest(traits), given)
    if isinstance(given, Mapping) and set(given) == {"python", "fingerprint"}:
        return InPython(str(given["python"]), str(given["fingerprint"]), None)
    if not isinstance(given, str | Path):
        raise SpecError(f"must be file.py:name or a function, not {given!r:.60}")
    file, _, name = (part.strip() for part in str(given).rpartition(":"))
    if not file or not name.isidentifier():
        cause = "must name a file and a function in it, as in design.py:run"
        raise SpecError(f"{cause}, not {given!s:.200}")
    return InFile(_EXAMPLE if file == "example" else existing_file(folder, file), name)
