"""Import an entrant's class."""

import importlib.machinery
import importlib.util
import sys
from importlib.metadata import EntryPoint
from pathlib import Path, PurePosixPath
from types import ModuleType

from tournament.contracts.hooks import GROUP, manager_for
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure, MatchFailed

_PACKAGE = "_entrant"


def load_installed(source: Installed) -> type:
    plugin = EntryPoint("plugin", source.plugin, GROUP).load()
    offers = manager_for(plugin).hook.tournament_policies()
    cls: type = next(offer[source.policy] for offer in offers if source.policy in offer)
    return cls


def is_from_plugin(source: Installed, module: ModuleType) -> bool:
    """Compiled modules are left out, since they cannot be imported twice."""
    file = vars(module).get("__file__") or ".py"
    return module.__name__.partition(".")[0] in source.code and file.endswith(".py")


def import_folders(source: Submitted, root: Path) -> list[Path]:
    """Where a submission's helper modules are sought: beside the policy, then upwards."""
    return [root / folder for folder in PurePosixPath(source.file).parents]


def load_submitted(source: Submitted, root: Path) -> type:
    """Import the file inside a package of ours: its name then cannot shadow a library's."""
    path = root / source.file
    package = ModuleType(_PACKAGE)
    package.__path__ = [str(path.parent)]
    name = f"{_PACKAGE}.{path.stem.replace('.', '_')}"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    for made in (package, module):
        importlib.util.find_spec(made.__name__)  # as an import would, so that Copies sees it
        sys.modules[made.__name__] = made
    loader.exec_module(module)
    cls = getattr(module, source.class_name, None)
    if not isinstance(cls, type):
        reason = (
            f"importing {source.file} does not define the class {source.class_name}. "
            "Define it at the top level, outside `if __name__ == '__main__':`."
        )
        raise MatchFailed(Failure("error", reason))
    return cls


def is_from_folder(root: Path, module: ModuleType) -> bool:
    attributes = vars(module)
    places = [attributes.get("__file__") or "", *(attributes.get("__path__") or ())]
    return any(Path(place).is_relative_to(root) for place in places)
