"""Values that Python takes for equal, such as 0 and false, stay apart all through a sweep."""

import pytest

import colossumo_ros as cs
from colossumo_ros.core.errors import InputError
from colossumo_ros.studies.figures import against_varied
from colossumo_ros.studies.folder import check_resumable, find_earlier, make_folder, read_plan
from colossumo_ros.studies.plan import make_plan, parse_varied
from colossumo_ros.studies.points import points_of
from colossumo_ros.studies.table import read_table
from studies.made_up import SCENARIO, A, B, made_up, rows

TWINS = [(0, False, "0", "false"), (True, 1, "true", "1"), (1, 1.0, "1", "1.0")]


@pytest.mark.parametrize(("first", "second", "first_text", "second_text"), TWINS)
def test_in_tables_plots_and_the_baseline(tmp_path, first, second, first_text, second_text):
    def figures(a, _):
        return {"fuel": 2 if a is first else 7}

    folder = made_up(tmp_path / "out", {A: [first, second]}, 1, figures, {A: second})
    assert [(row[A], row["fuel"]) for row in rows(folder)] == [
        (first_text, "2"),
        (second_text, "7"),
    ]
    (row,) = rows(folder, "differences.csv", quantity="fuel")
    assert (row[A], row["mean"]) == (first_text, "-5.0")
    runs = cs.load_sweep(folder).runs
    assert runs["fuel"][runs[A] == second_text].tolist() == [7]
    plan = read_plan(folder)
    (axes,) = against_varied(plan, list(points_of(plan, read_table(folder))), "fuel").axes
    assert axes.containers[0].lines[0].get_xydata().tolist() == [[0, 2], [1, 7]]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == [first_text, second_text]


@pytest.mark.parametrize(("old", "new"), [(0, False), (1, 1.0), ([1], [True]), (1, "1")])
def test_in_resuming(old, new):
    for plan_with in (
        lambda value: make_plan(SCENARIO, {B: value}, {A: [1, 2]}, 1),
        lambda value: make_plan(SCENARIO, {}, {A: [value, 2]}, 1),
    ):
        folder = make_folder(plan_with(old), None)
        assert find_earlier(plan_with(old), None) == folder
        assert find_earlier(plan_with(new), None) is None
        with pytest.raises(InputError, match="holds another sweep"):
            check_resumable(folder, plan_with(new))


@pytest.mark.parametrize("values", ["1,'1'", "'true',true", "null,'null'", "[1],'[1]'"])
def test_values_that_are_written_alike_are_refused(values):
    with pytest.raises(InputError, match="a table cannot tell apart"):
        make_plan(SCENARIO, {}, parse_varied([f"{A}={values}"]), 1)


@pytest.mark.parametrize(
    "varied", ["v2x.message_loss_rate=0.5,false", "parameters.fallback=true,0"]
)
def test_a_key_of_one_type_refuses_the_other(varied):
    with pytest.raises(InputError, match="expected"):
        make_plan("braking", {}, parse_varied([varied]), 1)
