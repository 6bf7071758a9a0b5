"""Runs a bundle's Python tools, and is the module `plnt` that they import.

It needs Python 3.9 and the standard library. messages.ts describes the messages.
"""

from __future__ import annotations

import collections.abc
import enum
import importlib.util
import inspect
import json
import os
import re
import sys
import traceback
import types
import typing
from pathlib import Path, PurePath
from typing import Any, Callable

__all__ = ["ToolContext", "tool"]

MARK = "\x1eplnt "
PACKAGE = "plnt_tools"
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))


class ToolContext:
    """What a tool gets as its parameter `ctx`."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.tenant_id: str = given["tenant_id"]
        self.session_id: str = given["session_id"]
        self.bundle: str = given["bundle"]
        self.config: dict[str, Any] = given["config"]
        self.data_dir = Path(given["data_dir"])
        self.workdir = Path(given["workdir"])
        self._secrets: dict[str, str] = given["secrets"]

    def secret(self, name: str) -> str:
        if name not in self._secrets:
            raise KeyError(f"{name} is not in secrets.required in skill.toml")
        return self._secrets[name]


def tool(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    timeout: float | None = None,
) -> Any:
    """Marks a function as a tool: `@tool`, or `@tool(name=..., description=..., timeout=...)`."""

    def mark(function: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(function):
            raise TypeError('give the name as @tool(name="...")')
        first = re.split(r"\n\s*\n", inspect.getdoc(function) or "")[0]
        function.plnt_tool = {
            "name": name or function.__name__,
            "description": description or " ".join(first.split()),
            "timeout": timeout,
        }
        return function

    return mark if function is None else mark(function)


class BadArguments(Exception):
    pass


class Shape(typing.NamedTuple):
    """A type hint as JSON Schema, and how to make such a value from JSON. `read` gets the value and its name."""

    schema: dict[str, Any]
    read: Callable[[Any, str], Any]


def checked(schema: dict[str, Any], kinds: Any, make: Callable[[Any, str], Any]) -> Shape:
    def read(value: Any, at: str) -> Any:
        if isinstance(value, str) and kinds is not str:
            # Models often quote numbers, booleans and lists.
            try:
                value = json.loads(value)
            except ValueError:
                pass
        if kinds is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
            raise BadArguments(f"{at}: expected {schema['type']}")
        return make(value, at)

    return Shape(schema, read)


def choice(options: list[Any]) -> Shape:
    values = [option.value if isinstance(option, enum.Enum) else option for option in options]
    kinds = {SCALARS.get(type(value)) for value in values}

    def read(value: Any, at: str) -> Any:
        if value not in values:
            raise BadArguments(f"{at}: must be one of {json.dumps(values)}")
        return options[values.index(value)]

    return Shape({**({"type": kinds.pop()} if len(kinds) == 1 else {}), "enum": values}, read)


def union(shapes: list[Shape]) -> Shape:
    def read(value: Any, at: str) -> Any:
        problems = []
        # A text stays one where it may, and is not read as a quoted number.
        for shape in sorted(shapes, key=lambda shape: isinstance(value, str) and shape.schema.get("type") != "string"):
            try:
                return shape.read(value, at)
            except BadArguments as problem:
                problems.append(problem)
        raise problems[0]

    return Shape({"anyOf": [shape.schema for shape in shapes]}, read)


def record(hints: dict[str, Any], defaults: dict[str, Any], make: Callable[..., Any]) -> Shape:
    """An object with named fields. Those in `defaults` may be left out."""
    shapes = {name: shape_of(hint) for name, hint in hints.items()}
    required = [name for name in hints if name not in defaults]
    properties = {name: dict(shape.schema) for name, shape in shapes.items()}
    for name, value in defaults.items():
        if name in properties and type(value) in (str, int, float, bool) and value not in (float("inf"), -float("inf")):
            properties[name]["default"] = value

    def read(given: dict[str, Any], at: str) -> Any:
        lead = f"{at}." if at else ""
        problems = [f"{lead}{name}: required" for name in required if name not in given]
        problems += [f"{lead}{name}: not known" for name in given if name not in shapes]
        if problems:
            raise BadArguments("; ".join(problems))
        fields = {}
        for name, value in given.items():
            try:
                fields[name] = shapes[name].read(value, lead + name)
            except BadArguments:
                # Models send null for what they mean to leave out.
                if value is not None or name in required:
                    raise
        return make(**fields)

    return checked({"type": "object", "properties": properties, "required": required}, dict, read)


def shape_of(hint: Any) -> Shape:
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint in (Any, object) or isinstance(hint, typing.TypeVar):
        return Shape({}, lambda value, _: value)
    if origin is typing.Annotated:
        shape = shape_of(args[0])
        notes = [note for note in args[1:] if isinstance(note, str)]
        return Shape({**shape.schema, "description": notes[0]}, shape.read) if notes else shape
    if origin is typing.Literal:
        return choice(list(args))
    if origin in UNIONS:
        return union([shape_of(arg) for arg in args])
    if hasattr(hint, "__supertype__") or getattr(origin, "_name", None) in ("Required", "NotRequired"):
        return shape_of(args[0] if args else hint.__supertype__)
    if hint is None or origin in SCALARS:
        kind = type(None) if hint is None else origin
        return checked({"type": SCALARS[kind]}, (int, float) if kind is float else kind, lambda value, _: value)
    if isinstance(origin, type) and (shape := shape_of_class(origin, args)):
        return shape
    raise TypeError(f"{hint!r} cannot be given as JSON. Use str, int, float, bool, list, dict or a dataclass")


def shape_of_class(kind: type, args: tuple[Any, ...]) -> Shape | None:
    if issubclass(kind, enum.Enum):
        return choice(list(kind))
    if issubclass(kind, PurePath):
        return checked({"type": "string"}, str, lambda value, _: kind(value))
    if hasattr(kind, "__optional_keys__"):
        return record(typing.get_type_hints(kind, include_extras=True), dict.fromkeys(kind.__optional_keys__), dict)
    if hasattr(kind, "__dataclass_fields__"):
        return shape_of_call(kind, kind)
    if issubclass(kind, collections.abc.Mapping):
        key, item = (shape_of(arg) for arg in args or (str, Any))
        schema = {"type": "object", **({"additionalProperties": item.schema} if item.schema else {})}
        return checked(schema, dict, lambda value, at: {key.read(k, at): item.read(v, f"{at}.{k}") for k, v in value.items()})
    if issubclass(kind, collections.abc.Iterable) and not issubclass(kind, (bytes, bytearray)):
        shapes = [shape_of(arg) for arg in dict.fromkeys(args or (Any,)) if arg is not ...]
        item = shapes[0] if len(shapes) == 1 else union(shapes)
        make = kind if kind in (tuple, set, frozenset) else list
        schema = {"type": "array", "items": item.schema}
        return checked(schema, list, lambda value, at: make(item.read(v, f"{at}.{i}") for i, v in enumerate(value)))
    return None


def shape_of_call(function: Callable[..., Any], make: Callable[..., Any]) -> Shape:
    named = {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "ctx" and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    # Only these are resolved: the hints of `ctx` and of the result may name what only a type checker imports.
    written = {name: Any if p.annotation is p.empty else p.annotation for name, p in named.items()}
    scope = vars(sys.modules[inspect.unwrap(function).__module__])
    hints = typing.get_type_hints(types.SimpleNamespace(__annotations__=written), scope, include_extras=True)
    return record(hints, {name: p.default for name, p in named.items() if p.default is not p.empty}, make)


def describe_error(error: BaseException, root: str) -> str:
    """Starts with the innermost line of the bundle's own code."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        text = error.msg
    own = [f"{Path(file).relative_to(root).as_posix()}:{line}: " for file, line in places if file.startswith(root)]
    return f"{own[-1] if own else ''}{type(error).__name__}: {text}"


def load(root: str, files: list[str]) -> dict[str, tuple[Callable[..., Any], Shape]]:
    folder = str(Path(root, files[0]).parent)
    # Last, so that a tool file named like a standard module hides nothing.
    sys.path.append(folder)
    sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    sys.modules[PACKAGE].__path__ = [folder]
    tools, places = {}, {}
    for file in files:
        name = f"{PACKAGE}.{Path(file).stem}"
        if name not in sys.modules:
            loader = importlib.machinery.SourceFileLoader(name, str(Path(root, file)))
            sys.modules[name] = importlib.util.module_from_spec(importlib.util.spec_from_loader(name, loader))
            loader.exec_module(sys.modules[name])
        for function in list(vars(sys.modules[name]).values()):
            mark = inspect.getattr_static(function, "plnt_tool", None)
            if not mark:
                continue
            code = inspect.unwrap(function).__code__
            place = f"{Path(os.path.relpath(code.co_filename, root)).as_posix()}:{code.co_firstlineno}"
            if places.setdefault(mark["name"], place) != place:
                raise BadArguments(f"{place}: the tool {mark['name']} is also defined at {places[mark['name']]}")
            try:
                tools[mark["name"]] = (function, shape_of_call(function, dict))
            except Exception as error:
                raise BadArguments(f"{place}: a parameter of {mark['name']} has a bad type hint: {error}") from None
    return tools


def as_json(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="replace")
    return list(value) if isinstance(value, collections.abc.Iterable) else str(value)


def main() -> None:
    # A tool's print() and input(), and those of its children, must not touch the line to plnt.
    requests, replies = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.modules["plnt"] = sys.modules[__name__]
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    start = json.loads(requests.readline())
    context = ToolContext(start["context"])
    tools: dict[str, tuple[Callable[..., Any], Shape]] = {}
    loops: list[Any] = []

    def describe(_: Any) -> dict[str, Any]:
        tools.update(load(start["root"], start["files"]))
        return {"tools": [{**function.plnt_tool, "parameters": shape.schema} for function, shape in tools.values()]}

    def call(request: dict[str, Any]) -> dict[str, Any]:
        function, shape = tools[request["name"]]
        try:
            args = shape.read(request["args"], "")
        except BadArguments as problem:
            return {"error": f"Bad arguments: {problem}."}
        if "ctx" in inspect.signature(function).parameters:
            args["ctx"] = context
        result = function(**args)
        if inspect.isawaitable(result):
            import asyncio  # Slow to load, and few tools need it.

            loops[:] = loops or [asyncio.new_event_loop()]
            result = loops[0].run_until_complete(result)
        return {"output": json.dumps(result, ensure_ascii=False, default=as_json)}

    def answer(work: Callable[[Any], dict[str, Any]], request: Any) -> None:
        try:
            reply = work(request)
        except BadArguments as problem:
            reply = {"error": str(problem)}
        except BaseException as error:  # sys.exit() in a tool ends that call only.
            reply = {"error": describe_error(error, start["root"])}
        replies.write(f"\n{MARK}{json.dumps(reply)}\n")
        replies.flush()

    answer(describe, None)
    for line in requests:
        answer(call, json.loads(line))


if __name__ == "__main__":
    main()
