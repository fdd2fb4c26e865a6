"""Starting points: a one-file policy, an installable plugin, a course or a competition."""

import keyword
import platform
import re
from datetime import date, timedelta
from pathlib import Path
from string import Template

import tomli_w

from tournament.contracts.errors import InputError
from tournament.workflows.new import contests
from tournament.workflows.new.wheel import installation, own_wheel

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("setup.sh", "run_autograder")


class _Template(Template):
    delimiter = "@@"  # the templates hold shell scripts, which need their dollar signs


def _filled(template: str, **values: str) -> bytes:
    text = (_TEMPLATES / f"{template}.in").read_text(encoding="utf-8")
    return _Template(text).substitute(values).encode()


def _all_filled(kind: str, **values: str) -> dict[str, bytes]:
    root = _TEMPLATES / kind
    names = [path.relative_to(root).with_suffix("").as_posix() for path in root.rglob("*.in")]
    return {name: _filled(f"{kind}/{name}", **values) for name in names}


def _policy(name: str, usage: str) -> tuple[str, bytes]:
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", name))
    if not class_name.isidentifier() or keyword.iskeyword(class_name) or class_name == "Policy":
        class_name = f"My{class_name}" if f"My{class_name}".isidentifier() else "MyPolicy"
    return class_name, _filled("policy.py", class_name=class_name, usage=usage)


def new_policy(path: Path) -> Path:
    path = path if path.suffix == ".py" else path.with_name(f"{path.name}.py")
    _write(path, {"": _policy(path.stem, "this file")[1]})
    return path


def new_package(folder: Path) -> Path:
    name = folder.name
    if not re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", name):
        raise InputError(f"'{name}' cannot name a package. Use letters, digits and hyphens.")
    module = f"tournament_plugin_{name.lower().replace('-', '_')}"
    class_name, policy = _policy(name, name)
    values = {"name": name, "module": module, "class_name": class_name}
    files = {
        "pyproject.toml": _filled("package/pyproject.toml", **values),
        f"{module}/__init__.py": _filled("package/__init__.py", **values),
        f"{module}/policy.py": policy,
        "tests/test_policy.py": _filled("package/test_policy.py", **values),
    }
    _write(folder, files)
    return folder


def new_course(folder: Path) -> Path:
    files = _all_filled("course")
    wheel_name, wheel = own_wheel()
    files[f"vendor/{wheel_name}"] = wheel
    files["handout/practice.toml"] = files["scenarios/practice.toml"]
    files[".gitignore"] = b"grades/\nexport/\nreplays/\n*.zip\n"
    _write(folder, files)
    for script in _SCRIPTS:
        (folder / script).chmod(0o755)
    return folder


def new_competition(folder: Path, duel: bool = False) -> Path:
    installed = installation()
    values = (contests.duel() if duel else contests.solo()) | {
        "wheel": next(name for name in installed if name.endswith(".whl")),
        "python": ".".join(platform.python_version_tuple()[:2]),
        "title": tomli_w.dumps({"title": folder.resolve().name}).partition(" = ")[2].strip(),
        "closes": f"{date.today() + timedelta(weeks=4)}T23:59:00Z",
    }
    filled = {"starter/policy.py": _policy("my-policy", "its folder")[1]}
    for kind in ("competition", "duel" if duel else "solo"):
        filled |= _all_filled(kind, **values)
    files = {re.sub("^github/", ".github/", name): content for name, content in filled.items()}
    ignored = ("/private/", "/history/", "/leaderboards/", "/store.encrypted", "__pycache__/")
    files |= {
        "entries/.gitkeep": b"",
        ".gitignore": "".join(f"{line}\n" for line in ignored).encode(),
    }
    _write(folder, files | installed)
    (folder / "private").chmod(0o700)
    return folder


def starters() -> dict[str, bytes]:
    """The policies that `new` hands out."""
    return {"_new.py": _policy("new", "")[1], "_course.py": _filled("course/handout/policy.py")}


def _write(root: Path, files: dict[str, bytes]) -> None:
    if root.exists() and not (root.is_dir() and "" not in files and not any(root.iterdir())):
        raise InputError(f"{root} already exists. Choose another name.")
    try:
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{root} cannot be written ({error.strerror}).") from None
