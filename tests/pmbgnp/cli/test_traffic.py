import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from pmbgnp.evolution.rules import series, series_mining
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.evolution.rules.settings import SeriesSettings, resolve
from pmbgnp.sim.traffic import grid


def echo(rows=300):
    """Sensor b repeats what a read two rows before."""
    a = np.random.default_rng(0).integers(3, size=rows).astype(float)
    return {"a": Column(a, series.LEVELS), "b": Column(np.roll(a, 2), series.LEVELS)}


def test_cars_are_conserved_and_jam_under_heavy_demand():
    roads = grid.RoadGrid(np.random.default_rng(0))
    for _ in range(200):
        roads.tick(np.full(28, 9.0))
        assert roads.cars.min() >= 0 and roads.cars.max() <= 30
    assert roads.entered - roads.left == roads.cars.sum()
    assert roads.left > 0 and roads.cars[roads.entries].mean() > 20


def test_simulate_writes_672_attributes(cli):
    text = cli("traffic", "simulate", "--rows", 30).out
    header, *rows = csv.reader(io.StringIO(text))
    assert len(header) == 1 + 224 and len(rows) == 30
    assert len({frozenset(name.split("-")) for name in header[1:]}) == 112
    assert {cell for row in rows for cell in row[1:]} == {"Low", "Mid", "High"}
    assert text == cli("traffic", "simulate", "--rows", 30).out


@pytest.mark.parametrize("chosen", [{}, {"vote": "match", "rounds": 1, "generations": 10}])
def test_a_delay_is_found_and_never_used_beyond_its_span(chosen):
    table = echo()
    (_, b), _ = series_mining.fit(table, None, 200, resolve(SeriesSettings, chosen), 0)
    assert "if a = High at t=0 then High at t=2" in map(str, b.ahead[1].rules)
    one, two, three = series.scores(series.confusion(b, table, range(200, 300)))
    assert min(one.accuracy, two.accuracy) > 0.95 and three.accuracy < 0.5
    values = table["b"].values
    assert two.same_as_now == np.mean(values[200:] == values[198:-2])
    medians = [np.median(values[time - 6 : time - 1]) for time in range(200, 300)]
    assert two.median_of_five == np.mean(values[200:] == medians)


def test_later_rows_change_neither_cuts_nor_rules():
    values = np.random.default_rng(0).normal(size=200).cumsum()
    changed = np.append(values[:150], np.full(50, 99.0))
    fits = [
        series_mining.fit({"a": Column(v)}, None, 150, SeriesSettings(), 0)
        for v in (values, changed)
    ]
    assert fits[0] == fits[1]


def test_a_level_that_never_occurred_is_taken_to_persist():
    speeds = np.random.default_rng(0).uniform(56, 70, 120)
    speeds[100:] = 10
    table = {"a": Column(speeds)}
    (sensor,), _ = series_mining.fit(table, (35.0, 55.0), 90, SeriesSettings(), 0)
    assert [each.prediction for each in series.forecasts(sensor, table)] == ["Low"] * 3


def test_mine_then_predict(cli, refusal):
    a, b = (10 + 20 * column.values for column in echo().values())
    lines = [f"{t},{a[t]},{b[t] if t % 50 else ''},0,\n" for t in range(300)]
    header = "minute,773869,767541,717447,717446\n"
    Path("t.csv").write_text(header + "".join(lines))
    mined = json.loads(
        cli(
            *["traffic", "mine", "t.csv", "--cuts", "20,40", "--steps", "2", "--out", "m", "--json"]
        ).out
    )
    assert mined["not_sensors"] == ["minute", "717446"]
    assert all(score["accuracy"] > score["same_as_now"] + 0.1 for score in mined["held_out"])
    assert "same as now" in Path("m/report.html").read_text()

    result = cli("traffic", "predict", "m", "t.csv")
    rows = [row for row in csv.DictReader(io.StringIO(result.out)) if row["sensor"] == "767541"]
    assert [row["prediction"] for row in rows] == [series.LEVELS[int(v // 20)] for v in a[-2:]]
    assert rows[0]["same_as_now"] == series.LEVELS[int(b[-1] // 20)]
    assert "same as now  median of last 5" in result.err

    Path("short.csv").write_text(header + lines[1])
    assert "too few rows" in refusal("traffic", "predict", "m", "short.csv")
    assert "rows to mine from" in refusal("traffic", "mine", "short.csv")
    Path("backwards.csv").write_text(header + "".join(lines[::-1]))
    assert cli("traffic", "predict", "m", "backwards.csv") == result
    first_version = json.loads(Path("m/model.json").read_text()) | {"version": 1}
    del first_version["interval"]
    for score in first_version["held_out"]:
        del score["median_of_five"]
    Path("old.json").write_text(json.dumps(first_version))
    assert cli("traffic", "predict", "old.json", "t.csv").out == result.out
    assert "--cuts needs" in refusal("traffic", "mine", "t.csv", "--cuts", "5")
