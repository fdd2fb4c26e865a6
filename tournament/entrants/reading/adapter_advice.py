"""Hand-ins with an interface of their own: what an adapter fits, and an adapter to suggest."""

import ast
import re
from collections.abc import Iterator

from tournament.entrants.arguments import ARM, ARMS, HORIZON, REWARD
from tournament.entrants.reading.definitions import Definition, Family, Function, has_body
from tournament.provenance.imports import parse

_ASKS = re.compile(
    r"select|choose|choice|pick|pull|act|decide|play|next|sample|get_?arm|agent", re.I
)
_TELLS = re.compile(r"update|observe|reward|learn|feedback|record|receive|tell", re.I)
_RESETS = re.compile(r"initiali[sz]e|reset|start|setup", re.I)
_SIZES = {ARMS: "self.rules.n_arms", HORIZON: "self.rules.horizon"}
_IN_CHOOSE = {
    re.compile(r"t|step|time(_?step)?|round|turn", re.I): "view.t",
    re.compile(r"(pull_?|arm_?)?counts|pulls", re.I): "view.pulls",
    re.compile(r"(q_?)?values|(emp\w*_?)?means|estimates|q", re.I): "view.means",
    re.compile(r"successes|wins|totals|sums|rewards", re.I): "view.totals",
    re.compile(r"failures|losses", re.I): "view.pulls - view.totals",
    re.compile(r"context|features", re.I): "view.context",
    re.compile(r"rng", re.I): "self.rng",
    **_SIZES,
}
BLANK = re.compile(r"<fill in: [^<>]*>")
"""Stands for what the source does not show. It is no Python, so the adapter cannot run."""
LOSES_ARMS = re.compile(
    rb"(self\.\w+)\b.*= *np\.repeat\(\*.*give_pull\(\)\)(?s:.*)get_reward\(\{.* in \1\}\)"
)
"""An adapter for the course's batches that reports only the arms which were pulled."""
_IN_UPDATE = {REWARD: "reward", ARM: "arm"}


def fitting(adapter: bytes, defined: list[Definition], family: Family) -> list[Definition]:
    """The classes with most of the methods that the adapter calls, or else a lone function."""
    try:
        called = {n.attr for n in ast.walk(parse(adapter, "")) if isinstance(n, ast.Attribute)}
    except SyntaxError:
        called = set()
    counts = {
        each: sum(has_body(m) for name, m in family.methods(each).items() if name in called)
        for each in defined
    }
    if most := max(counts.values(), default=0):
        return [each for each, count in counts.items() if count == most]
    functions = [each for each in defined if each.function and not each.name.startswith("_")]
    return functions if len(functions) == 1 else []


def unknown_interface(defined: list[Definition], family: Family) -> str:
    """Why the likeliest of these cannot play, with an adapter for it. Empty if none is likely."""
    for each in defined:
        choose = each.methods.get("choose")
        if choose and not each.bases and [a.arg for a in choose.args.args[1:]] == ["view"]:
            return (
                f"has no policy: {each} needs a base class. After `from tournament import "
                f"Policy`, write `class {each.name}(Policy):`."
            )
    drafts = [(each, lines) for each in defined if (lines := list(_draft(each, family)))]
    if not drafts:
        return ""
    # A class before a function, and a subclass or an agent before what it builds on.
    found, lines = max(reversed(drafts), key=lambda draft: len(draft[1]))
    text = "\n".join(["class Mine(Adapter):", *lines])
    imports = "from types import SimpleNamespace\n" * ("SimpleNamespace(" in text)
    blanks = ", with your own code in place of each <fill in>" * bool(BLANK.search(text))
    return (
        f"has no policy with a known interface. To play {found}, save this as adapter.py{blanks}, "
        f"and add `--adapter adapter.py --entry {found.name}` to the command. For one of "
        'several parts, write adapter = "adapter.py" in its [[parts]] table instead.\n\n'
        f"{imports}from tournament import Adapter\n\n{text}\n"
    )


def _draft(found: Definition, family: Family) -> Iterator[str]:
    if found.function:
        if _returns(found.function) and (_ASKS.search(found.name) or _all_known(found.function)):
            yield "    def choose(self, view):"
            yield f"        return self.entry({_arguments(found.function, _IN_CHOOSE, False)})"
        return
    methods = {name: m for name, m in family.methods(found).items() if has_body(m)}
    public = {name: method for name, method in methods.items() if not name.startswith("_")}
    tells = {name: m for name, m in public.items() if _is_told(name, m)}
    returning = {name: m for name, m in public.items() if name not in tells and _returns(m)}
    asks = {name: m for name, m in returning.items() if _ASKS.search(name) and not _takes(m, ARM)}
    if not (returning if tells else any(_all_known(m, method=True) for m in asks.values())):
        return
    built = _arguments(methods["__init__"], _SIZES) if "__init__" in methods else ""
    yield "    def start(self):"
    yield f"        self.agent = self.entry({built})"
    for name, method in public.items():
        if _RESETS.fullmatch(name):
            yield f"        self.agent.{name}({_arguments(method, _SIZES)})"
    chosen = _only_call(asks, _IN_CHOOSE, "returns the arm to play", returning)
    yield "    def choose(self, view):"
    yield f"        return {chosen}"
    if tells or not re.search(r"view\.(means|totals)", chosen):  # else it is shown its rewards
        yield "    def update(self, arm, reward):"
        yield f"        {_only_call(tells, _IN_UPDATE, 'learns from a reward', public)}"


def _is_told(name: str, method: Function) -> bool:
    if _ASKS.search(name) and _returns(method):
        return False
    return _takes(method, REWARD) or bool(
        _TELLS.search(name) and method.args.args[1:] and not _returns(method)
    )


def _takes(method: Function, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(argument.arg) for argument in method.args.args[1:])


def _only_call(
    likely: dict[str, Function],
    known: dict[re.Pattern[str], str],
    purpose: str,
    possible: dict[str, Function],
) -> str:
    if len(likely) != 1:
        names = " or ".join(likely or possible)
        return f"self.agent.{_blank(f'the call that {purpose}, of {names}')}"
    ((name, method),) = likely.items()
    return f"self.agent.{name}({_arguments(method, known)})"


def _blank(what: str) -> str:
    return f"<fill in: {what}>"


def _returns(function: Function) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _all_known(function: Function, method: bool = False) -> bool:
    arguments = _arguments(function, _IN_CHOOSE, method)
    return not BLANK.search(arguments) and ("view." in arguments or method)


def _arguments(function: Function, known: dict[re.Pattern[str], str], method: bool = True) -> str:
    """A value for each parameter that has no default, or whose name asks for a size."""

    def value(name: str) -> str:
        return next((text for pattern, text in known.items() if pattern.fullmatch(name)), "")

    def stand_in(name: str) -> str:
        """For an object such as an observation, from the attributes that are read from it."""
        reads = (node for node in ast.walk(function) if isinstance(node, ast.Attribute))
        used = sorted({node.attr for node in reads if getattr(node.value, "id", "") == name})
        fields = ", ".join(f"{field}={value(field) or _blank(field)}" for field in used)
        return f"SimpleNamespace({fields})" if any(map(value, used)) else _blank(name)

    names = [argument.arg for argument in function.args.args][method:]
    required = len(names) - len(function.args.defaults)
    given = [f"{name}={value(name) or stand_in(name)}" for name in names[:required]]
    optional = [name for name in names[required:] if len(name) > 1]
    sizes = [f"{name}={value(name)}" for name in optional if value(name) in _SIZES.values()]
    return ", ".join(given + sizes)
