"""Give a command the flags of some settings, and hand it the settings that they amount to."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Option

from tournament.catalog.options import FLAGS

Command = Callable[..., None]
_CONFIG = Option(metavar="FILE", help="Settings. [default: tournament.toml, if present]")


def with_settings(*keys: str) -> Callable[[Command], Command]:
    """The command's first parameter gets the `Settings`; a parameter `paths` joins them."""

    def decorate(function: Command) -> Command:
        _, *own = inspect.signature(function).parameters.values()

        def command(config: Path | None, **values: Any) -> None:
            from tournament.catalog.settings import load_settings

            given = {key: values.pop(key) for key in keys} | {"paths": values.get("paths")}
            settings = load_settings(config, **{k: v for k, v in given.items() if v != []})
            with settings.safe_imports():
                function(settings, **values)

        flags = [_parameter(key, flag_type(key)) for key in keys]
        parameters = [*own, *flags, _parameter("config", Annotated[Path | None, _CONFIG])]
        command.__name__, command.__doc__ = function.__name__, function.__doc__
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def flag_type(key: str) -> Any:
    """The annotation from which typer makes a setting's flag. None stands for 'not given'."""
    kind, flag = FLAGS[key]
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    if get_origin(kind) is list:
        kind = list[str]
    elif get_origin(kind) is Literal:  # checked with the other settings
        kind = str
    spelling = flag.spelling or f"--{key.replace('_', '-')}"
    return Annotated[kind | None, Option(spelling, metavar=flag.metavar, help=flag.help)]


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)
