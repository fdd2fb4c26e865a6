"""Make the product and its tests take this machine for a Mac: `pytest --not-linux`.

That puts this folder on PYTHONPATH, so every Python that a test starts runs this file first.
The libraries still see the real system, without which they would not work.
"""

import sys

TESTS = __file__.rpartition("not_linux")[0]


class Platform(str):
    """Equals "darwin" in our code, and the real name in any other."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return self._as_seen_from(sys._getframe(1)) == other

    def __ne__(self, other):
        return self._as_seen_from(sys._getframe(1)) != other

    def _as_seen_from(self, frame):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        is_ours = package == "tournament" or frame.f_code.co_filename.startswith(TESTS)
        return "darwin" if is_ours else str(self)

    def __reduce__(self):
        return str, (str(self),)


sys.platform = Platform(sys.platform)
