"""End this process when another one ends, however that happens."""

import os
import threading
import time


def exit_with(pid: int) -> None:
    import psutil

    def watch() -> None:
        try:
            other = psutil.Process(pid)
            while other.is_running() and other.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
