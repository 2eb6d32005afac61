"""The commands `rules mine`, `rules validate` and `rules predict`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pmbgnp.cli import options
from pmbgnp.cli import table_options as shared
from pmbgnp.cli.table_output import emit, model_and_report, write_all_or_none
from pmbgnp.common.errors import errors_from, one_line

if TYPE_CHECKING:
    from pmbgnp.evolution.rules.settings import RuleSettings
    from pmbgnp.rules.validation import Labelled, Validation

_SHOWN = 12  # rules
Target = Annotated[str, Option(metavar="COLUMN", help="The column to predict.")]
Folds = Annotated[
    int, Option(min=0, metavar="N", help="Of cross-validation. `mine` skips it at 0.")
]
Keep = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Use, though it looks like an id.")
]


def mine(
    file: shared.TableFile,
    target: Target,
    folds: Folds = 10,
    out: shared.Folder = None,
    seed: options.Seed = 0,
    assignments: options.Assignments = None,
    ignore: shared.Ignore = None,
    keep: Keep = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    encoding: shared.Encoding = "utf-8",
    header_row: shared.HeaderRow = None,
    missing: shared.Missing = None,
    match_case: shared.MatchCase = False,
    as_json: options.Json = False,
) -> None:
    """Mine rules from a table, and save them with a report. Try: cleveland --target disease"""
    given = dict(locals())
    import msgspec

    from pmbgnp.evolution.rules import tables
    from pmbgnp.rules.models import TableModel
    from pmbgnp.rules.report import table_report

    model_path, report_path = model_and_report(out, "rules")
    data, settings, validation = _read_and_validate(given, validating=folds > 0)
    rules, found = tables.fit(data.table, data.labels, data.classes, settings, seed)
    model = TableModel(data.target, rules, settings=msgspec.to_builtins(settings) | {"seed": seed})
    page = table_report(file.name, model, data, validation, found)
    write_all_or_none({model_path: model.text(), report_path: page})
    if as_json:
        listing = [{"text": str(rule), **msgspec.to_builtins(rule)} for rule in rules.rules]
        files = {"model": str(model_path), "report": str(report_path)}
        print(json.dumps(_summary(data, validation) | files | {"rules": listing}))
        return
    print(f"{len(rules.rules)} rules for {data.target}\n\n     weight  support  confidence")
    for number, rule in enumerate(rules.rules[:_SHOWN], 1):
        measures = f"{rule.weight:7.3g} {rule.support:8.1%} {rule.confidence:11.1%}"
        print(f"{number:3} {measures}  {one_line(rule)}")
    print("    and more in the report\n" if len(rules.rules) > _SHOWN else "")
    _print_findings(data, validation)
    print(f"Model: {model_path}\nReport: {report_path}")


def validate(
    file: shared.TableFile,
    target: Target,
    folds: Folds = 10,
    seed: options.Seed = 0,
    assignments: options.Assignments = None,
    ignore: shared.Ignore = None,
    keep: Keep = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    encoding: shared.Encoding = "utf-8",
    header_row: shared.HeaderRow = None,
    missing: shared.Missing = None,
    match_case: shared.MatchCase = False,
    as_json: options.Json = False,
) -> None:
    """Measure by cross-validation how well rules predict a column."""
    data, _, validation = _read_and_validate(dict(locals()), validating=True)
    if as_json:
        print(json.dumps(_summary(data, validation)))
    else:
        _print_findings(data, validation)


def predict(
    model_file: shared.ModelFile,
    file: shared.TableFile,
    out: shared.CsvFile = None,
    explain: Annotated[
        bool, Option("--explain", help="Spell out the rules, in place of their numbers.")
    ] = False,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    encoding: shared.Encoding = "utf-8",
    header_row: shared.HeaderRow = None,
    missing: shared.Missing = None,
    match_case: shared.MatchCase = False,
    as_json: options.Json = False,
) -> None:
    """Predict each row's class, and name the rules behind it."""
    given = dict(locals())
    from pmbgnp.rules.models import TableModel, load, table_for

    vote = load(model_file, TableModel).vote
    with errors_from(file):
        sheet = shared.open_sheet(file, given)
        table = table_for(vote, sheet)
    names = [str(rule) if explain else f"#{at}" for at, rule in enumerate(vote.rules, 1)]
    rows = (
        (row, label, round(chance, 4), " | ".join(names[place] for place in reasons))
        for row, (label, chance, reasons) in zip(
            sheet.row_numbers.tolist(), vote.explain(table, range(len(sheet.lines))), strict=True
        )
    )
    emit(("row", "prediction", "probability", "rules"), rows, out, {} if as_json else None)


def _read_and_validate(
    given: dict[str, Any], validating: bool
) -> tuple["Labelled", "RuleSettings", "Validation | None"]:
    from pmbgnp.cli.progress import counting
    from pmbgnp.evolution.rules.settings import RuleSettings
    from pmbgnp.rules.validation import cross_validate, labelled

    settings = shared.settings_of(RuleSettings, given["assignments"])
    with errors_from(given["file"]):
        sheet = shared.open_sheet(given["file"], given)
        data = labelled(sheet, given["target"], given["ignore"] or (), given["keep"] or ())
    if not validating:
        return data, settings, None
    with counting("Validating", given["folds"]) as on_fold:
        validation = cross_validate(data, settings, given["folds"], given["seed"], on_fold)
    return data, settings, validation


def _summary(data: "Labelled", validation: "Validation | None") -> dict[str, Any]:
    facts = {"target": data.target, "rows": len(data.labels), "identifiers": data.identifiers}
    return (validation._asdict() if validation else {}) | facts


def _print_findings(data: "Labelled", validation: "Validation | None") -> None:
    if data.identifiers:
        print(f"Left out as ids (see --keep): {', '.join(data.identifiers)}")
    if validation:
        print(validation)
