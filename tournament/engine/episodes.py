"""Episodes that are played in step: the steps of a round, and the calls to the world's layers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NoReturn, cast

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.errors import InputError, InvalidMove
from tournament.contracts.fast_forms.kernel_policy import Kernels
from tournament.contracts.game import Metric
from tournament.contracts.kernels import Kernel
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.contracts.world import Pulls
from tournament.engine import at_once
from tournament.engine.draws import Draws
from tournament.engine.feedback import Feedback, Waiting
from tournament.engine.history import History
from tournament.engine.ledger import Ledger
from tournament.records.moves import refuse
from tournament.records.scenario import ResolvedScenario, defines

Observer = Callable[[int, Ints, Ints, Ints, Floats, Floats, Floats], None]
"""Sees each round: its number, and for each arm played the episode, the arm, the coins, the reward,
the budget and a row with all that episode's means."""

_ROUNDING = 1e-9
_SCORES_PER_STRETCH = 2**22
"""Ctrl-C is heard only between stretches."""
_FLOAT, _BOOL = np.dtype(np.float64), np.dtype(np.bool_)


class Episodes:
    """An episode is a row of the world. A row is a live episode's place in a policy's view.

    In a duel every table here has two rows for an episode, and only the world has one.
    """

    _stretch: tuple[at_once.Round, Kernels, Floats] | None
    """What the compiled loop works on, for as long as the same episodes are live."""

    def __init__(self, scenario: ResolvedScenario, draws: Draws, first: int, judged: bool) -> None:
        self._scenario, self._draws, self.first = scenario, draws, first
        self._game, self.rules, self.world = scenario.game, scenario.rules, draws.world
        self._before = scenario.defining("before_round")
        self._judges = scenario.defining("check_pulls") if judged else []
        self._drawer = scenario.defining("draw_rewards")[-1]
        self._after = scenario.defining("after_pulls")
        self._holders = scenario.defining("seen_after")
        self._moving = bool(self._before or self._after)
        self._guarded = bool(scenario.outside_code)
        """Whether a game or a layer is not built in, and so is handed only read-only copies."""
        self._own_ending = defines(self._game, "settle") or defines(self._game, "ended")
        self._can_end = self._own_ending or bool(np.isfinite(self.rules.budget))

        self._seats = self.rules.seats
        self._seating = draws.seating() if self._seats == 2 else None
        """The order in which hooks see a duel's pulls, so that no game can favour a seat."""
        self._tallies = self._moving and self._seats == 1

        self.t, self.n_live = 0, draws.n_rows
        self._live = np.arange(self.n_live)
        self._history = History(first + self._live, self.rules.n_arms)
        self._waiting = Waiting(self.rules.horizon)
        self._set_budget(np.full(self.n_live, float(self.rules.budget)))
        for layer in scenario.defining("set_up_world"):
            layer.set_up_world(self.world)
        self._prepare()
        self._ledger = Ledger(self.rules, self.means, self._moving)

        built_in = scenario.is_built_in(self._drawer)  # only then does its kernel surely agree
        self._reward = self._drawer.reward_kernel(self.world) if built_in else None
        if self._reward and scenario.arms.rewards == "bernoulli":
            draws.counters = draws.counters._replace(mixed=False)
        hooked = self._moving or self._judges or self._holders or self._own_ending
        self.uninterrupted = bool(self._reward) and not hooked
        """Whether `play_at_once` and `play_unattended` may stand for the steps below them."""
        self._lay_table()

    def _lay_table(self) -> None:
        if self._reward and self.uninterrupted:
            kernel, own_table = self._reward
            reward = cast(Kernel, kernel).address(at_once.for_reward_kernel), own_table
            world = self.means, self._draws.counters, *reward, self._ledger.books
            ending = self._can_end, float(self._game.ruin_line)
            self._table = at_once.Table._make((*world, *ending, self._live, *self._history.tables))

    def view(self) -> BatchView:
        context = (
            None
            if self.world.context is None
            else read_only(self._context()[self._live // self._seats])
        )
        episodes, pulls, totals, means = self._history.shown
        shown = self.t, episodes, self._shown_budget, pulls, totals, means, context, None
        return tuple.__new__(BatchView, shown)  # twice as fast as BatchView(*shown)

    def _context(self) -> Floats:
        context, n_episodes = np.asarray(self.world.context, np.float64), self._draws.n_episodes
        if context.shape[:1] != (n_episodes,):
            self._blame("must make a context whose first axis is the episode.")
        if self._guarded and (features := self.rules.features):
            shape = n_episodes, self.rules.n_arms, features
            if context.shape not in (shape, shape[::2]) or not np.isfinite(context).all():
                self._blame(f"has features, so its context must be finite and of shape {shape}.")
        return context

    def _lent(self, array: Any) -> Any:
        """For a hook. A copy, because some of numpy's functions write to a read-only array."""
        return read_only(array.copy()) if self._guarded else array

    def _lent_pulls(self, pulls: Pulls) -> Pulls:
        if self._seating is not None:
            seated = (column[self._seating] for column in pulls[1:])
            return Pulls._make(map(read_only, (pulls.episodes // 2, *seated)))
        return Pulls._make(map(self._lent, pulls)) if self._guarded else pulls

    def play_at_once(
        self, rows: Ints, arms: Ints, coins: Ints, observer: Observer | None
    ) -> Feedback:
        """A whole round: what the steps from `pull` to `advance` come to."""
        one_each = len(rows) == self.n_live
        if self._can_end:
            self._set_budget(self._budget.copy())
        episodes = self._live if one_each else self._live[rows]
        now = at_once.Round.of(rows, episodes, arms, coins, self._budget)
        n_ended = at_once.play_move(self._table, now, self.t)
        if observer and n_ended != at_once.OUT_OF_RANGE:
            self.show(observer, rows, arms, coins, now.rewards)
        told = self._history.as_told(rows, arms, now.rewards, one_each)
        self._catch_up(now, self.t + (n_ended >= 0), n_ended)
        return told

    def show(
        self, observer: Observer, rows: Ints, arms: Ints, coins: Ints, rewards: Floats
    ) -> None:
        """The round that has just been settled."""
        played = self._live[rows]
        numbers, budget = self.first + played // self._seats, self._budget[rows]
        observer(self.t + 1, numbers, arms, coins, rewards, budget, self.means[played])

    def play_unattended(self, policy: BatchPolicy, stop: int) -> bool:
        """Some of the rounds up to `stop`, without Python. Returns whether any could be played.

        Whatever goes wrong on the policy's side is left for its methods to meet again and explain.
        """
        if not self._stretch:
            try:
                kernels = policy._for_compiled_loop(self.view())
            except Exception:
                return False
            if kernels is None:
                return False
            rows, coins = np.arange(self.n_live), np.full(self.n_live, self.rules.coins)
            now = at_once.Round.of(rows, self._live, np.empty_like(rows), coins, self._budget)
            self._stretch = now, kernels, np.empty((3, self.n_live))
        (now, kernels, notes), began, clock = self._stretch, self.t, np.array([self.t])
        stop = min(stop, began + 1 + _SCORES_PER_STRETCH // (self.n_live * self.rules.n_arms))
        try:
            n_ended = at_once.play_stretch(self._table, now, kernels, notes, clock, began, stop)
        except Exception as error:
            if kernels.learn or kernels.block.per_arm.size or kernels.block.per_episode.size:
                # Its memory has moved on, so the round cannot be played again.
                refuse(f"raised {error!r} in a kernel after {clock[0]} rounds.")
            n_ended = int(self._can_end)
        self._catch_up(now, int(clock[0]), n_ended)
        return self.t > began

    def _catch_up(self, now: at_once.Round, t: int, n_ended: int) -> None:
        self.t = t
        self._draws.move_to(t)
        if n_ended == at_once.OUT_OF_RANGE:
            self._blame_range("reward", now.rewards)
        if n_ended:
            self._drop_ended()

    def pull(self, rows: Ints, arms: Ints, coins: Ints) -> Pulls:
        """Draw for each arm played, if the game allows the move."""
        episodes = self._live if len(rows) == self.n_live else self._live[rows]
        pulls = self._draws.pull(episodes, arms, coins, self.means)
        try:
            for layer in self._judges:
                layer.check_pulls(self.world, self._lent_pulls(pulls))
        except InvalidMove as objection:
            refuse(str(objection))
        if self._tallies:
            self._ledger.note_means(self.means, self._live)
        return pulls

    def rewards(self, pulls: Pulls) -> Floats:
        drawn = self._drawer.draw_rewards(self.world, self._lent_pulls(pulls))
        rewards = np.asarray(drawn).astype(_FLOAT)
        if rewards.shape != pulls.arms.shape:
            self._blame("must return one reward for each pull from draw_rewards.")
        return rewards if self._seating is None else rewards[self._seating]

    def settle(self, rows: Ints, pulls: Pulls, rewards: Floats) -> None:
        """Book the round."""
        money = self._ledger.pay(self._live, rows, pulls, rewards)
        if money is None:
            self._blame_range("reward", rewards)
        if self._tallies:
            self._ledger.add_regret()
        if self._can_end:
            self._settle_budgets(money)

    def _settle_budgets(self, money: Floats) -> None:
        settled = self._game.settle(self._lent(self._budget), self._lent(money), self.t + 1)
        budget = self._per_row("settle", settled, _FLOAT)
        if self._guarded and np.isnan(budget := budget.copy()).any():
            self._blame(f"returned NaN from settle in round {self.t + 1}.")
        self._set_budget(budget)

    def reveal(self, rows: Ints, pulls: Pulls, rewards: Floats) -> list[Feedback]:
        """Count the rewards that are seen after this round, and return them for the policy."""
        if self._holders:
            return [self._history.record(*due) for due in self._arrivals(pulls, rewards)]
        return [self._history.record(rows, pulls.arms, rewards, len(rows) == self.n_live)]

    def _arrivals(self, pulls: Pulls, rewards: Floats) -> Iterator[Feedback]:
        """Hold this round's rewards, and yield those that are due, with rows for episodes."""
        now = self.t + 1
        due: Any = now
        for layer in self._holders:
            due = layer.seen_after(self.world, self._lent_pulls(pulls), due)
        due = np.asarray(due)
        if due.dtype.kind not in "iu" or due.shape not in ((), rewards.shape) or due.min() < now:
            self._blame("must return whole rounds from seen_after, and none that is past.")
        if self._seating is not None and due.ndim:
            due = due[self._seating]
        self._waiting.hold((pulls.episodes, pulls.arms, rewards), due)
        for episodes, arms, values in self._waiting.release(now):
            if self.n_live == self._draws.n_rows:
                yield episodes, arms, values
            elif (live := np.isin(episodes, self._live)).any():
                yield self._live.searchsorted(episodes[live]), arms[live], values[live]

    def react(self, pulls: Pulls) -> None:
        """Let the pulls change the world."""
        if self._guarded:
            self._require_means(self._world_means)
        for layer in self._after:
            layer.after_pulls(self.world, self._lent_pulls(pulls))

    def advance(self) -> None:
        """Drop the episodes that have ended, and move the world on to the next round."""
        self.t += 1
        self._draws.move_to(self.t)
        if self._can_end:
            ended = self._game.ended(self._lent(self._budget), self.t)
            if self._guarded and not np.array_equal(ended, np.asarray(ended, _BOOL)):
                self._blame("must return True or False for each live episode from ended.")
            ended = self._per_row("ended", ended, _BOOL)
            if 1 in ended.tobytes():  # five times as fast as any()
                self._ledger.close(ended, self._live, self._budget, self.t)
                self._drop_ended()
        if self._moving and self.t < self.rules.horizon:
            self._prepare()

    def _drop_ended(self) -> None:
        (kept,) = self._ledger.books.alive[self._live].nonzero()
        self._history.keep(kept)
        self._live, self.n_live = self._live[kept], len(kept)
        self._set_budget(self._budget[kept])
        self._lay_table()

    def _prepare(self) -> None:
        world, shape = self.world, (self._draws.n_episodes, self.rules.n_arms)
        for layer in self._before:
            layer.before_round(world)
        self.means: Floats = np.array(world.means, np.float64, order="C")
        if self.means.shape != shape:
            self._blame(f"made means of shape {self.means.shape}. Give one per episode and arm.")
        self._world_means = self.means
        if self._seats == 2:
            self.means = self.means.repeat(2, axis=0)
        if world.context is None and self.rules.features:
            self._blame("has features, so it must set world.context before each round.")
        (low, high), least, most = (
            self.rules.reward_range,
            self._world_means.min(),
            self._world_means.max(),
        )
        if not (low - _ROUNDING <= least and most <= high + _ROUNDING and most - least < np.inf):
            self._blame_range("mean", self.means)

    def note_recommendation(self, arms: Ints) -> None:
        self._ledger.recommended[self._live] = arms

    def measure(self, final: bool) -> dict[str, Floats]:
        """Every metric if `final`, and else those that have a curve."""
        outcome = self._ledger.outcome(self.world, self._live, self._budget, final)
        if self._guarded:
            arrays = {k: self._lent(v) for k, v in vars(outcome).items() if type(v) is np.ndarray}
            means = np.array(self.world.means) if self._moving else self._world_means
            measured = self._game.measure(replace(outcome, **arrays))
            self._require_means(means)
        else:
            measured = self._game.measure(outcome)
        wanted = [metric for metric in self._game.metrics if final or metric.curve]
        return {metric.name: self._values_of(metric, measured) for metric in wanted}

    def _values_of(self, metric: Metric, measured: Mapping[str, Any]) -> Floats:
        values = np.asarray(measured.get(metric.name, ()), np.float64)
        if values.shape != (self._draws.n_episodes,) or 0 in np.isfinite(values).tobytes():
            self._blame(f"must measure '{metric.name}' as one finite number per episode.")
        if self._guarded and metric.unit == "rate" and not np.isin(values, (0, 1)).all():
            self._blame(
                f"measures the rate '{metric.name}' as other than 0 or 1. Call its unit 'share'."
            )
        return values

    def _require_means(self, means: Floats) -> None:
        if not np.array_equal(self.world.means, means):
            self._blame("may change the means only in before_round or after_pulls.")

    def _set_budget(self, budget: Floats) -> None:
        self._budget, self._shown_budget = budget, read_only(budget)
        self._stretch = None  # it holds the arrays of a view

    def _per_row(self, method: str, values: Any, dtype: np.dtype[Any]) -> Any:
        array: Any = np.ascontiguousarray(values, dtype)
        if array.shape == (self.n_live,):
            return array
        if array.shape != (1,):
            self._blame(f"must return one value for each live episode from {method}.")
        return array.repeat(self.n_live)

    def _blame_range(self, what: str, values: Floats) -> NoReturn:
        low, high = self.rules.reward_range
        wrong = values[~np.isfinite(values) | (values < low) | (values > high)][0]
        self._blame(
            f"made a {what} of {wrong:g} in round {self.t + 1}, but its rewards are finite "
            f"and lie from {low:g} to {high:g}. Keep it within that, or set reward_range in "
            "tell_policy."
        )

    def _blame(self, fault: str) -> NoReturn:
        raise InputError(f"the game '{self._scenario.game_name}' {fault}")
