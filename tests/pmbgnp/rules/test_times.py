from datetime import datetime, timedelta

import numpy as np
import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.rules.cells import ReadingOptions
from pmbgnp.rules.reading import Sheet
from pmbgnp.rules.sensors import sensors_to_mine
from pmbgnp.rules.times import read_timeline

HOURS = [hour for hour in range(40) if hour not in (7, 20, 21)]


def sheet_of(tmp_path, header, rows, **options):
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    return Sheet(tmp_path / "t.csv", ReadingOptions(**options))


def stamped(form, hours=HOURS, day=12):
    return [f"{datetime(2024, 3, day) + timedelta(hours=h):{form}},{h * h}" for h in hours]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("when", "%Y-%m-%d %H:%M"),
        ("when", "%Y-%m-%dT%H:%M:%S+01:00"),
        ("when", "%m/%d/%Y %I:%M %p"),
        ("when", "%d.%m.%y %H:%M"),
        ("when", "%a %d %b %Y %H:%M"),
        ("when", "%H:%M"),
        ("day,clock", "%d/%m/%Y,%H:%M:%S"),
        ("date,hour", "%Y-%m-%d,%H"),
    ],
)
def test_rows_follow_their_stamps_and_gaps_stay_empty(tmp_path, header, form, direction):
    sheet = sheet_of(tmp_path, f"{header},Time Square", stamped(form)[::direction])
    table, timeline, others = sensors_to_mine(sheet, [], 9)
    expected = [hour * hour if hour in HOURS else np.nan for hour in range(40)]
    np.testing.assert_array_equal(table["Time Square"].values, expected)
    assert (timeline.interval, others) == (3600, header.split(","))


def test_a_long_gap_is_cut_to_just_beyond_the_rules_reach(tmp_path):
    sheet = sheet_of(tmp_path, "time,a", stamped("%Y-%m-%d %H:%M", [10**5, 0, 1, 2]))
    assert read_timeline(sheet, ["time"], 6).places.tolist() == [9, 0, 1, 2]
    with pytest.raises(InputError, match="breaks the spacing of 86400 seconds"):
        read_timeline(sheet, ["time"], 6, interval=86_400)


ISO = stamped("%Y-%m-%d %H:%M")


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("time,a", [*ISO, ISO[3]], "line 39, time: '2024-03-12 03:00' is a repeated time"),
        ("time,a", [*ISO, "Total,5"], "line 39, time: 'Total'"),
        ("time,a", [*ISO, ",5"], "line 39, time: '' is not a time"),
        ("time,a", [*ISO, "2024-03-12 03:30,5"], "line 39.*breaks the spacing"),
        ("time,a", stamped("%m/%d/%Y %H:%M", day=1), "day and month are ambiguous"),
        ("time,a,id", [f"{row},{id}" for id in "xy" for row in ISO], "long format.*time and id"),
    ],
)
def test_unclear_stamps_are_refused(tmp_path, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        sensors_to_mine(sheet_of(tmp_path, header, rows), [], 9)
