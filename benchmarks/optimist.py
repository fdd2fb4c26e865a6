"""The numpy policy of docs/policies.md."""

from dataclasses import dataclass

import numpy as np

from tournament import IndexPolicy


@dataclass
class Optimist(IndexPolicy):
    alpha: float = 0.5

    def index(self, view):
        return view.means + np.sqrt(self.alpha * np.log(view.t) / view.pulls)
