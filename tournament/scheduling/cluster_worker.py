"""What a cluster's worker is asked to call.

A worker may have been started in a folder of submissions, so nothing is imported until that folder
is off the import path.
"""

import sys

from tournament.provenance.import_path import without, working_folders


def play(key: str, task: bytes, flag: str) -> object:
    sys.path[:] = without(working_folders(), sys.path)
    from tournament.scheduling.tasks import run_task

    return run_task(key, task, flag)


def check(fingerprints: bytes) -> None:
    sys.path[:] = without(working_folders(), sys.path)
    import pickle

    for fingerprint in pickle.loads(fingerprints):
        fingerprint.check()
