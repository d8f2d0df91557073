"""`help()` and a notebook read a function's signature as it runs, where a type checker reads its source."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, TypeVar, get_args

from evreport.settings import OPTIONS

Function = TypeVar("Function", bound=Callable[..., Any])


def shows_its_options(function: Function) -> Function:
    """Spell out `**options` in the signature, and add each one's meaning to the end of the docstring."""
    own = signature(function)
    kinds = get_args(own.parameters["options"].annotation)[0].__annotations__
    options = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in kinds.items()]
    meanings = "".join(f"\n        {name}: {OPTIONS[name].description}." for name in kinds)
    function.__doc__ = f"{(function.__doc__ or '').rstrip()}{meanings}"
    vars(function)["__signature__"] = own.replace(parameters=[own.parameters["source"], *options])
    return function
