"""Tournaments for bandit policies: everything that a plugin or a script needs.

Each name is imported when it is first used. An entrant's process then does not pay for pandas, and
no library is imported while a folder of submissions is still on the import path.
"""

from tournament.provenance.import_path import Hidden, working_folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tournament.api import Results as Results
    from tournament.api import run as run
    from tournament.contracts import *  # noqa: F403
    from tournament.workflows.training import gym_env as gym_env
else:

    def __getattr__(name):
        with Hidden(working_folders()):
            if name in ("run", "Results"):
                import tournament.api as home
            elif name == "gym_env":
                import tournament.workflows.training as home
            else:
                import tournament.contracts as home
        if name == "__all__":
            return [*home.__all__, "Results", "gym_env", "run"]
        if name not in ("run", "Results", "gym_env") and name not in home.__all__:
            raise AttributeError(f"module 'tournament' has no attribute {name!r}")
        globals()[name] = getattr(home, name)
        return globals()[name]

    def __dir__():
        return __getattr__("__all__")
