"""The process that starts entrants also says when each has ended."""

import signal
import sys
from pathlib import Path

from support import linux_only

# A signal that comes just before a wait begins does not end that wait. Here none does.
SERVE = """
import signal
from tournament.sandbox import fork_server
handle = signal.signal
signal.signal = lambda number, how: (handle(number, how), signal.siginterrupt(number, False))
fork_server.serve()
"""


@linux_only("the fork server")
def test_an_end_is_reported_though_its_signal_interrupts_nothing():
    from tournament.sandbox.fork_server import ForkServer

    server = ForkServer()
    children = [server.fork([sys.executable, "-c", SERVE], {}, Path.cwd(), {}) for _ in range(2)]
    for child in children:
        with child.stdin, child.stdout, child.stderr:
            child.kill()
            child.wait(20)
        assert child.returncode == -signal.SIGKILL
