"""Arms from a file or a DataFrame, and listed changes: what they pay, and what is refused."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from direct import catalog, make_scenario, play, watch
from support import write
from tournament import BatchPolicy, InputError
from tournament.catalog.data import reading
from tournament.catalog.data.columns import name_in
from tournament.catalog.data.files import as_csv
from tournament.catalog.data.reading import read_table
from tournament.testing import check_game

COLUMNS = pd.DataFrame({"high": [4, 8, 6], "low": [-1, 0, 1]})
LOG = pd.DataFrame({"when": list("abcde"), "item": list("xyxxy"), "won": [1, 5, 2, 3, 7]})
FRUIT = pd.DataFrame({"size": [10, 20, 30], "kind": ["fig", "yam", "fig"], "ripe": [1, 2, 3]})
AS_LOG, LISTED = {"arm": "item", "reward": "won"}, {"order": "listed"}
LABELLED = {"file": FRUIT, "label": "kind"}


class First(BatchPolicy):
    def choose(self, view):
        return np.zeros(len(view.episodes), int)


@pytest.mark.parametrize(
    ("arms", "values"),
    [
        ({"file": COLUMNS}, {6: [4, 6, 8], 0: [-1, 0, 1]}),
        ({"file": LOG, **AS_LOG}, {2: [1, 2, 3], 6: [5, 7]}),
    ],
)
@pytest.mark.parametrize("keys", [{}, {"switch_every": 3, "delay": 2}])
def test_a_pull_draws_each_of_its_arms_values_equally_often(arms, values, keys):
    seen = watch(make_scenario("classic", arms, 20, 200, **keys))
    assert set(seen.means[0, :, 0]) == set(values)  # the arms are shuffled
    for mean, own in values.items():
        found, counts = np.unique(seen.rewards[seen.means[:, :, 0] == mean], return_counts=True)
        assert found.tolist() == own
        assert counts / counts.sum() == pytest.approx(1 / len(own), abs=2 / np.sqrt(counts.sum()))


def test_listed_rows_are_rounds_and_regret_is_against_the_best_fixed_arm_to_the_horizon():
    rows = pd.DataFrame({"early": [5, 0, 2, 0], "late": [0, 3, 1, 99]})
    scenario = make_scenario("classic", {"file": rows, **LISTED}, 3, 40)
    assert set(map(tuple, watch(scenario).rewards.T)) == {(5, 0, 2), (0, 3, 1)}

    class Switcher(BatchPolicy):
        def choose(self, view):
            return np.full(len(view.episodes), view.t % 2)

    played = play(Switcher, scenario)
    assert set(zip(played["payoff"], played["regret"], strict=True)) == {(10, -3), (1, 6)}


def test_listed_regret_counts_every_coin_and_the_best_set_of_arms():
    arms = {"file": pd.DataFrame({"a": [9, 0], "b": [1, 4], "c": [0, 2]}), **LISTED}
    betting = play(First, make_scenario("betting", arms, 2, 30, coins=3))
    assert set(betting["regret"] + betting["payoff"]) == {3 * 9}

    class FirstTwo(BatchPolicy):
        def choose(self, view):
            return np.tile([1, 1, 0], (len(view.episodes), 1))

    two = play(FirstTwo, make_scenario("multi-play", arms, 2, 30, plays=2))
    assert set(two["regret"]) == {0, 14 - 11, 14 - 7}


def test_a_labelled_row_shows_its_other_columns_and_pays_for_its_label():
    scenario = make_scenario("contextual", LABELLED, 30, 20)
    seen = watch(scenario)
    assert (scenario.rules.n_arms, scenario.rules.features) == (2, 2)
    assert set(map(tuple, seen.contexts.reshape(-1, 2))) == {(10, 1), (20, 2), (30, 3)}
    is_yam = seen.contexts[:, :, 0] == 20
    first_arm_is_yam = is_yam == seen.rewards
    assert (first_arm_is_yam == first_arm_is_yam[0]).all()
    assert 0 < first_arm_is_yam[0].sum() < 20
    assert play(First, scenario)["regret"].tolist() == (30 - seen.rewards.sum(axis=0)).tolist()


@pytest.mark.parametrize(
    ("game", "arms"),
    [
        ("classic", {"file": COLUMNS}),
        ("best-arm", {"file": LOG, **AS_LOG}),
        ("contextual", LABELLED),
    ],
)
def test_worlds_from_data_pass_the_check_of_a_game(game, arms):
    check_game(game, arms=arms, horizon=10)


def test_changes_follow_the_order_in_which_the_first_means_were_written():
    changes = [{"after": 2, "arms": [0.1, 0.2, 0.3]}, {"after": 3, "arms": [1, 0, 0]}]
    means = watch(make_scenario("classic", [0.9, 0.4, 0.6], 4, 30, changes=changes)).means
    paths = set(map(tuple, means.reshape(4, -1).T))
    assert paths == {(0.9, 0.9, 0.1, 1), (0.4, 0.4, 0.2, 0), (0.6, 0.6, 0.3, 0)}
    assert len(set(means[0, :, 0])) == 3
    switching = make_scenario("classic", [0.9, 0.4, 0.6], 9, 5, changes=changes, switch_every=4)
    assert (np.sort(watch(switching).means[-1]) == [0, 0, 1]).all()


def test_kl_ucb_and_thompson_have_their_published_regrets_on_bessons_problem():
    later = [(0.3, 0.2, 0.9), (0.3, 0.2, 0.1), (0.7, 0.2, 0.1), (0.7, 0.5, 0.1)]
    changes = [change(1000 * number, means) for number, means in enumerate(later, 1)]
    scenario = make_scenario("classic", [0.3, 0.5, 0.9], 5000, 100, changes=changes)
    for name, published in (("kl-ucb", 270), ("thompson", 493)):
        regret = play(catalog().policies.find(name).value, scenario)["regret"]
        assert regret.mean() == pytest.approx(published, abs=4 * regret.std() / 10)


def change(after=2, arms=(0.1, 0.2)):
    return {"after": after, "arms": arms}


@pytest.mark.parametrize(
    ("game", "arms", "keys", "words"),
    [
        ("classic", {"file": COLUMNS}, {"drift": 0.1}, "remove drift"),
        ("classic", {"file": COLUMNS}, {"rewards": "gaussian"}, "remove rewards"),
        ("classic", {"file": COLUMNS}, {"changes": [change()]}, "remove changes"),
        ("classic", {"file": COLUMNS, **LISTED}, {"switch_every": 2}, "remove switch_every"),
        ("classic", {"file": COLUMNS[:2], **LISTED}, {}, "end after 2 rows"),
        ("classic", {"file": COLUMNS, "order": "random"}, {}, 'only be "listed"'),
        ("classic", {"file": COLUMNS, "count": 2}, {}, "unknown key 'count'"),
        ("classic", {"file": COLUMNS * 10**6}, {}, "'high' has a reward of 8,000,000"),
        ("classic", {"file": LOG, "arm": "item"}, {}, "both arm and reward"),
        ("classic", {"file": LOG, **AS_LOG, **LISTED}, {}, "not with arm and reward and order"),
        ("classic", {"file": LOG, "arm": "iten", "reward": "won"}, {}, "Did you mean 'item'"),
        ("classic", {"file": 3}, {}, "a path or a DataFrame"),
        ("classic", {"file": "absent.csv"}, {}, "absent.csv: the file cannot be read"),
        ("classic", {"label": "kind"}, {}, "'file' is missing"),
        ("classic", LABELLED, {}, "label goes with the game contextual"),
        ("survival", {"file": COLUMNS}, {"budget": 2}, "needs rewards from 0 to 1"),
        ("contextual", LABELLED, {"features": 2}, "remove features"),
        ("contextual", {"file": FRUIT[["kind"]], "label": "kind"}, {}, "columns of features"),
        (
            "contextual",
            {"file": FRUIT, "label": "size"},
            {},
            "row 0 has 'fig' in the column 'kind'",
        ),
        ("contextual", {"file": COLUMNS}, {}, "name a file's label"),
        ("contextual", {"count": 2}, {}, "'features' is missing"),
        ("classic", {"count": 2}, {"changes": [change()]}, "goes with a list of means"),
        ("classic", [0.1, 0.2], {"changes": [change(), change(1)]}, "1 follows 2"),
        ("classic", [0.1, 0.2], {"changes": [change(3)]}, "the horizon is 3"),
        ("classic", [0.1, 0.2], {"changes": [change(arms=[1])]}, "give 2 means, not 1"),
        ("classic", [0.1, 0.2], {"changes": [change(arms=[1, 2])]}, "from 0 to 1, not 2"),
        (
            "classic",
            {"file": LOG.astype({"item": pd.CategoricalDtype(list("xyz"))}), **AS_LOG},
            {},
            "the arm 'z' has no rows",
        ),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(game, arms, keys, words):
    with pytest.raises(InputError, match=re.escape(words)):
        make_scenario(game, arms, 3, 1, **keys)


@pytest.mark.parametrize(
    ("text", "arms", "words"),
    [
        ("a,b\n1,2\n\n3,\n", {}, "row 4 has no value in the column 'b'"),
        ("a,b\n1,2\nNA,3\n", {}, "row 3 has 'NA' in the column 'a', which stands for no value"),
        ("item,won\nEU,1\nNA,0\n", AS_LOG, "if it is a name, spell it out"),
        ("user_id,a\n" + "7,1\n9,0\n" * 5, {}, "'user_id' has the name of an id"),
        ("day,a\n" + "1,1\n" * 5 + "2,0\n" * 5, {}, "the name and the order of a date"),
        ("time,a\n" + "".join(f"{n}.5,1\n" for n in range(10)), {}, "the order of a date"),
        ("a,b\n1,2\n\n3,4\n", LISTED, "row 3 has no value in the column 'a'"),
        ("item,won\nx,1\n,0\n", AS_LOG, "row 3 has no value in the column 'item'"),
        ("a,b\n1,\n2,\n", {}, "the column 'b' has no rows"),
        ("a,b\n", {}, "no rows"),
        ("", {}, "first row is empty"),
        ("a;b\n1.5;0,5\n", {}, "row 2 has '0,5' in the column 'b'"),
        ("a;b\n0,5;1\n1.200;2\n", {}, "row 3 has '1.200' in the column 'a'"),
        ("a;b\n0,5;1\nlate;2\n", {}, "row 3 has 'late' in the column 'a'"),
        ("a;b\r\n980;1\r\n1.200;2\r\n", {}, "row 3 has '1.200', which may be a fraction or"),
        ("a;b\n980;1,200", {}, "row 2 has '1,200', which may be a fraction or"),
        ("1;0,5;2\n1;2;3\n", {}, "first row holds numbers"),
        ("TRUE,FALSE\nTRUE,TRUE\n", {}, "first row holds numbers"),
        ("Unnamed: 0,a\n7,1\n", {}, "column 1 has no name"),
        ("item,won\nhat,1\nhat,1\nHat,0\n", AS_LOG, "row 4 has 'Hat' in the column 'item', and"),
        ("item,won\n1,1\n1.0,0\n", AS_LOG, "an earlier row has '1'"),
        ("a,b\n1,inf\n", {}, "row 2 has 'inf'"),
        ("a,b\n0,1,2\n1,3,4\n", {}, "not one table"),
        ("a,b\n1,2\n1,3,4\n", {}, "not one table"),
        ("0.5,0.25\n1,2\n", {}, "first row holds numbers"),
        (",a,b\n0,1,2\n", {}, "column 1 has no name"),
        ("a,a\n1,2\n", {}, "two columns are called 'a'"),
        ("day,a\n" + "".join(f"{i},0\n" for i in range(10)), {}, "'day' has the name and"),
        ("é,b\n1,2\n".encode("cp1252"), {}, "UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_row_or_column(text, arms, words):
    with pytest.raises(InputError, match=rf"^data\.csv: .*{re.escape(words)}"):
        read_table(write("data.csv", text if isinstance(text, bytes) else text.encode()), arms)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffitem,won\r\n007,1\r\n7,0.1\r\n",
        "Item;WON;\n007;1;\n\n7;0.1;\n;;\n",
        '"";"item";"won"\n"1";"007";1\n"2";"7";0,1\n',
        "item;day;won\n007;1.2.2024;TRUE\n7;2.2.2024;1,0E-01",
        'won\t item \tnote\nTRUE\t"007"\t\n1e-1\t7 \tlate',
    ],
)
def test_a_file_reads_alike_however_it_was_saved(text):
    clean = read_table(pd.DataFrame({"item": ["007", "7"], "won": [1, 0.1]}), AS_LOG)
    assert read_table(write("data.csv", text.encode()), AS_LOG) == clean
    assert (clean.names, clean.values.tolist()) == ({"item": ["007", "7"]}, [[0, 1], [1, 0.1]])


SHUFFLED = np.random.default_rng(0).permutation(200)
SCATTERED = SHUFFLED[:12] * 1000


@pytest.mark.parametrize("arms", [{}, LISTED, {"label": "kind"}])
@pytest.mark.parametrize(
    ("heading", "numbers"),
    [
        ("X", SHUFFLED[SHUFFLED < 10]),
        ("X", SHUFFLED[:150]),
        ("day", 45292 + np.flatnonzero(np.arange(14) % 7 < 5)),
        ("X", np.sort(SCATTERED)[::-1]),
        ("index", SCATTERED),
        ("user_id", SCATTERED),
        ("PassengerId", SCATTERED),
    ],
)
def test_an_id_is_refused_though_rows_were_dropped_or_shuffled(heading, numbers, arms):
    frame = pd.DataFrame({heading: numbers, "kind": 1})
    with pytest.raises(InputError, match=f"'{heading}' has .* taken for an arm"):
        read_table(frame, arms)
    advised = frame.rename(columns={heading: "y"}).assign(y=numbers / 10**4)
    assert read_table(advised, arms).columns == ["y", "kind"]


@pytest.mark.parametrize("numbers", [SCATTERED, np.sort(SHUFFLED // 2), np.arange(9)])
def test_whole_rewards_are_not_taken_for_ids(numbers):
    assert read_table(pd.DataFrame({"paid": numbers}), {}).values[:, 0].tolist() == list(numbers)


@pytest.mark.parametrize("arms", [{}, {"label": "a"}])
def test_a_column_of_vectors_is_refused(arms):
    with pytest.raises(InputError, match="'a' has several values in a cell"):
        read_table(pd.DataFrame({"a": [np.ones(2), [1, 2]], "b": 1}), arms)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=5), st.sampled_from(".,")
)
def test_either_decimal_mark_goes_with_semicolons(numbers, decimal):
    frame = pd.DataFrame({"a": [*numbers, 1.125, 0.125], "b": 1})
    saved = write("data.csv", frame.to_csv(sep=";", decimal=decimal, index=False))
    assert read_table(saved, {}) == read_table(frame, {})


def test_too_many_rows_are_refused_before_they_are_parsed(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 2)
    assert len(read_table(write("data.csv", "a\n1\n2\n"), {}).values) == 2
    with pytest.raises(InputError, match="it has 3 rows"):
        read_table(write("data.csv", "a\n1\n2\n3,3,3\n"), {})


NAMES = st.text("x1.,;\"'=- é", max_size=3).map(lambda text: text + "2")


@given(
    st.lists(NAMES, min_size=2, max_size=2, unique_by=name_in),
    st.lists(
        st.tuples(NAMES, st.floats(allow_nan=False, allow_infinity=False)), min_size=1, max_size=5
    ),
)
def test_an_exported_table_reads_as_the_same_table(columns, rows):
    arms = {"label": columns[0]}
    table = read_table(pd.DataFrame(rows, columns=columns), arms)
    assert read_table(write("again.csv", as_csv(table)), arms) == table
