"""The commands `traffic simulate`, `traffic mine` and `traffic predict`."""

import json
import math
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pmbgnp.cli import options
from pmbgnp.cli import table_options as shared
from pmbgnp.cli.table_output import emit, model_and_report, write_all_or_none
from pmbgnp.common.errors import InputError, errors_from

if TYPE_CHECKING:
    from pmbgnp.rules.models import SeriesModel


def simulate(
    rows: Annotated[int, Option(min=1, max=100_000, metavar="N", help="Time units.")] = 800,
    seed: options.Seed = 0,
    cars: Annotated[bool, Option("--cars", help="Write mean numbers of cars, not levels.")] = False,
    out: shared.CsvFile = None,
) -> None:
    """Simulate the thesis's 7x7 grid: Low, Mid or High for each direction of 112 sections."""
    import numpy as np

    from pmbgnp.evolution.rules.series import LEVELS
    from pmbgnp.sim.traffic import grid

    counts = grid.simulate(rows, seed)
    cells = counts.round(2) if cars else np.array(LEVELS, object)[np.digitize(counts, grid.CUTS)]
    table = ([time, *row.tolist()] for time, row in enumerate(cells, 1))
    emit(("time", *grid.LANE_NAMES), table, out, None)


def mine(
    file: shared.TableFile,
    steps: Annotated[
        int | None, Option(metavar="L", help="Up to L rows ahead. Default: 3.")
    ] = None,
    cuts: Annotated[
        str | None,
        Option(metavar="A,B", help="Where Mid and High begin. Default: each sensor's terciles."),
    ] = None,
    test_share: Annotated[
        float, Option(min=0.01, max=0.9, metavar="X", help="The last rows, kept for testing.")
    ] = 0.25,
    out: shared.Folder = None,
    seed: options.Seed = 0,
    assignments: options.Assignments = None,
    ignore: shared.Ignore = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    encoding: shared.Encoding = "utf-8",
    header_row: shared.HeaderRow = None,
    missing: shared.Missing = None,
    as_json: options.Json = False,
) -> None:
    """Mine time-related rules from a table of sensors by time, and test them on its last rows."""
    given = dict(locals())
    import msgspec

    from pmbgnp.cli.progress import counting
    from pmbgnp.evolution.rules import series, series_mining
    from pmbgnp.evolution.rules.settings import SeriesSettings
    from pmbgnp.rules.models import SeriesModel
    from pmbgnp.rules.report import series_report
    from pmbgnp.rules.sensors import sensors_to_mine

    model_path, report_path = model_and_report(out, "traffic")
    settings, levels = shared.settings_of(SeriesSettings, assignments, steps=steps), _cuts(cuts)
    with errors_from(file):
        sheet = shared.open_sheet(file, given)
        table, timeline, others = sensors_to_mine(
            sheet, ignore or (), settings.steps + settings.history
        )
        rows = len(sheet.lines)
        fitted = rows - max(1, round(rows * test_share))
        tested = range(sorted(timeline.places)[fitted], timeline.places.max() + 1)
        with counting("Mining", len(table)) as on_sensor:
            sensors, found = series_mining.fit(
                table, levels, tested.start, settings, seed, on_sensor
            )
    counts = [series.confusion(sensor, table, tested) for sensor in sensors]
    if not any(each[0].any() for each in counts):
        raise InputError(f"{file}: no two readings in its last rows follow each other, to test on")
    used = msgspec.to_builtins(settings) | {"seed": seed}
    model = SeriesModel(series.scores(sum(counts)), sensors, timeline.interval, settings=used)
    page = series_report(file.name, model, counts, found, (fitted, rows - fitted))
    write_all_or_none({model_path: model.text(), report_path: page})
    if as_json:
        files = {"model": str(model_path), "report": str(report_path), "not_sensors": others}
        print(json.dumps({"held_out": msgspec.to_builtins(model.held_out), **files}))
        return
    if others:
        print(f"Not read as sensors: {', '.join(others)}")
    if tested.stop > rows:
        print("The times have gaps, in which readings count as missing.")
    print(f"{len(table)} sensors; mined from {fitted:,} rows, tested on the last {rows - fitted:,}")
    print(f"{_held_out(model)}\nModel: {model_path}\nReport: {report_path}")


def predict(
    model_file: shared.ModelFile,
    file: shared.TableFile,
    out: shared.CsvFile = None,
    ignore: shared.Ignore = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    encoding: shared.Encoding = "utf-8",
    header_row: shared.HeaderRow = None,
    missing: shared.Missing = None,
    as_json: options.Json = False,
) -> None:
    """Predict each sensor's level in the rows that would follow the table's last."""
    given = dict(locals())
    import msgspec

    from pmbgnp.evolution.rules.series import Forecast, forecasts
    from pmbgnp.rules.models import SeriesModel, load
    from pmbgnp.rules.sensors import sensors_for

    model = load(model_file, SeriesModel)
    with errors_from(file):
        table = sensors_for(model, shared.open_sheet(file, given), ignore or ())
        rows = [row for sensor in model.sensors for row in forecasts(sensor, table)]
    document = {"held_out": msgspec.to_builtins(model.held_out)} if as_json else None
    emit(Forecast._fields, rows, out, document)
    print(f"On the rows held out when it was mined:\n{_held_out(model)}", file=sys.stderr)


def _cuts(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(","))
        if -math.inf < low < high < math.inf:
            return low, high
    except ValueError:
        pass
    raise InputError("--cuts needs two rising numbers, such as 35,55")


def _held_out(model: "SeriesModel") -> str:
    lines = (
        f"{score.steps:11} {score.accuracy:7.1%} {score.same_as_now:12.1%} "
        + ("not measured" if score.median_of_five is None else f"{score.median_of_five:.1%}").rjust(
            17
        )
        for score in model.held_out
    )
    return "\n".join(["steps ahead   rules  same as now  median of last 5", *lines])
