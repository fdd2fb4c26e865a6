from tournament import Policy, View


class WinStayLoseShift(Policy):
    """Keep an arm while it wins, and move to the next when it loses.

    Robbins (1952).
    """

    def start(self) -> None:
        self.arm = 0

    def choose(self, view: View) -> int:
        return self.arm

    def update(self, arm: int, reward: float) -> None:
        if reward < 0.5:
            self.arm = (arm + 1) % self.rules.n_arms
