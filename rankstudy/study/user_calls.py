"""Calls to users' functions, each file in a process of its own, where a crash harms nothing."""

import random
import threading
import traceback
from collections.abc import Callable, Mapping
from functools import cache, partial
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from rankstudy.settings.base import suggest
from rankstudy.settings.study import Study
from rankstudy.settings.user_code import UserCode, UserDGP
from rankstudy.study.processes import ATTEMPTS, Child, Died
from rankstudy.study.user_source import CodeError, Function, Program, user_code

T = TypeVar("T")
# Runs in the child: given the user's function, it calls it and converts what comes back.
Adapter = Callable[[Callable[..., Any]], T]

MAX_MESSAGE = 500


class CallFailed(Exception):
    """The function raised, crashed, ran out of time or returned something else than asked."""


class _Children(threading.local):
    """Per thread, since the threads of a Dask worker run replications side by side."""

    def __init__(self) -> None:
        self.by_program: dict[Program, Child] = {}

    def of(self, program: Program) -> Child:
        if program not in self.by_program:
            for old in [old for old in self.by_program if old.path == program.path]:
                self.by_program.pop(old).close()
            self.by_program[program] = Child()
        return self.by_program[program]


_children = _Children()


def call(
    function: Function, settings: UserCode, stream: np.random.SeedSequence, adapter: Adapter[T]
) -> T:
    """Raises CallFailed, or CodeError if the function cannot even be loaded."""
    child = _children.of(function.program)
    task = partial(_call_here, function, settings.options, stream, adapter)
    for _ in range(ATTEMPTS):
        if not child.is_running:
            check(function, settings)  # so that imports do not count against the time limit
        try:
            return child.call(task, settings.time_limit)
        except TimeoutError:
            raise CallFailed(f"{function} passed its limit of {settings.time_limit:g} s") from None
        except Died as death:
            cause = death
    raise CallFailed(f"{function} killed its process {ATTEMPTS} times ({cause})")


def check(function: Function, settings: UserCode) -> None:
    """Raises CodeError unless the function exists and takes the arguments that it will get."""
    task = partial(_check_here, function, settings.options, isinstance(settings, UserDGP))
    for _ in range(ATTEMPTS):
        try:
            return _children.of(function.program).call(task)
        except Died as death:
            cause = death
    raise CodeError(f"{function.program.path}: importing it kills Python ({cause}). Fix the code.")


def check_functions(study: Study, functions: Mapping[str, Function]) -> None:
    """Raises CodeError for a missing function before any work starts."""
    uses = {(reference, *code.options): code for _, reference, code in user_code(study.cells)}
    for (reference, *_), settings in uses.items():
        check(functions[reference], settings)


def release() -> None:
    """End this thread's processes."""
    while _children.by_program:
        _children.by_program.popitem()[1].close()


def describe(error: BaseException) -> str:
    text = " ".join(str(error).split())[:MAX_MESSAGE].encode(errors="replace").decode()
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


_module = cache(Program.load)


@cache
def _load(function: Function) -> Callable[..., Any]:
    import pandas  # noqa: F401 (every call needs it, and the first must not pay for it)

    try:
        module = _module(function.program)
    except BaseException as error:
        raise CodeError(
            f"{function.program.path}: importing it fails with {_located(error, function)}. "
            "Fix the code, or install what it needs."
        ) from None
    found = {name: value for name, value in vars(module).items() if callable(value)}
    if function.name not in found:
        hint = suggest(function.name, found)
        raise CodeError(f"{function.program.path}: it has no function '{function.name}'. {hint}")
    return found[function.name]


@cache
def _takes_rng(function: Function) -> bool:
    return "rng" in signature(_load(function)).parameters


def _check_here(function: Function, options: Mapping[str, Any], is_dgp: bool) -> None:
    leading = () if is_dgp else ("data",)
    named = ["individuals"] if is_dgp else []
    if is_dgp or _takes_rng(function):
        named.append("rng")
    try:
        signature(_load(function)).bind(*leading, **dict.fromkeys(named), **options)
    except TypeError as error:
        wanted = ", ".join([*leading, *named, *options])
        raise CodeError(
            f"{function.program.path}: '{function.name}' cannot be called ({error}). "
            f"Define it as {function.name}({wanted}), or change its `options`."
        ) from None


def _call_here(
    function: Function,
    options: Mapping[str, Any],
    stream: np.random.SeedSequence,
    adapter: Adapter[T],
) -> T:
    target = _load(function)
    # Code that draws from the global generators is made reproducible too.
    words = stream.generate_state(16)
    np.random.seed(words[8:12])
    random.seed(words[12:].tobytes())
    rng = {"rng": np.random.default_rng(stream)} if _takes_rng(function) else {}
    try:
        return adapter(partial(target, **rng, **options))
    except CallFailed as failure:
        raise CallFailed(f"{function} {failure}") from None
    except BaseException as error:  # sys.exit() included
        raise CallFailed(_located(error, function)) from None


def _located(error: BaseException, function: Function) -> str:
    """The error, and the last line of the user's own file that led to it."""
    path = function.program.path
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
    return describe(error) + (f" ({path.name}, line {lines[-1]})" if lines else "")
