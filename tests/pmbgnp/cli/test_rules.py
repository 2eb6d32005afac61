import csv
import io
import json
import warnings
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.rules import tables
from pmbgnp.rules.cells import ReadingOptions
from pmbgnp.rules.reading import Sheet

CLEAN = "größe,town,class\n1.5,Åre,yes\n?,Bern,no\n-20.25,?,yes\n1300,Bern,no\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    sheet = Sheet(path, ReadingOptions(**options))
    with warnings.catch_warnings(action="ignore"):
        return {name: str(sheet.column(name)) for name in sheet.names}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (SEMICOLONS, {}),
        (SEMICOLONS.replace("1300", "1.300,0"), {}),
        (SEMICOLONS.replace("1300", "1.300"), {"decimal": ","}),
        (CLEAN.replace("1300", '"1,300"'), {"decimal": "."}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", "|"), {}),
        (CLEAN.replace(",", ":"), {"separator": ":"}),
        ("sep=;\n" + SEMICOLONS, {}),
        (CLEAN.replace("1300", '"1,300.00"'), {}),
        (SEMICOLONS.replace("1300", "1 300 €").replace("1,5", "1,50 €"), {}),
        (CLEAN.replace("-20.25", "($20.25)").replace("1.5", "$1.50"), {}),
        (CLEAN.replace("5,", "5%,").replace("00,", "00 %,"), {}),
        (CLEAN.replace("?,Bern", "NA,Bern"), {}),
        ("\ufeff" + CLEAN.replace("größe", '"größe"').replace("\n", "\r\n"), {}),
        (CLEAN.replace("?", ""), {}),
        (CLEAN.replace("?", "N/A").replace("-", "−"), {}),
        (CLEAN.replace("?", "-999"), {"missing": ["-999"]}),
        ("\n \n" + CLEAN.replace("no\n", "no\n\n,,\n"), {}),
        (CLEAN.replace(",", " , ").replace("\n", ",\n"), {}),
        (CLEAN.replace("?,yes", "?,YES"), {}),
        (CLEAN.replace("Å", "A\u030a"), {}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ('My "data\n\n' + CLEAN, {"header_row": 3}),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content, options):
    clean = read(tmp_path, CLEAN)
    assert clean["größe"].replace(" ", "").startswith("Column(values=array([1.5,nan,-20.25,1300.]")
    assert read(tmp_path, content, **options) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Patients\n" + CLEAN, "--header-row"),
        ("Patients of 2020\n" + CLEAN, "--header-row"),
        ("Patients,,\n" + CLEAN, "line 1 looks like a title.*--header-row"),
        (CLEAN.partition("\n")[2], "line 1 looks like data.*--header-row 0"),
        ("a,x\nb,y\na,x\n", "line 1 looks like data"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        ("a;b\n1,234;x\n2,500;y\n", "line 2, a: '1,234'.*--decimal"),
        (SEMICOLONS.replace("1300", "1.300"), "line 5, größe: '1.300'.*--decimal"),
        (SEMICOLONS.replace("1300", "13.5"), "line 5, größe: '13.5'.*--decimal"),
        ("a,b\n" + "".join(f"{n},x\n" for n in range(9)) + "\n1O,y\n", "line 12, a: '1O' is not a"),
        (CLEAN + "7,Bern\n", "line 6 has too few cells"),
        (CLEAN + "7,5,Bern,no\n", "line 6"),
        ("a,a,b\n1,2,3\n", "two columns are named 'a'"),
        ("a;b\n815;x\n1.151;y\n", "line 3, a: '1.151'.*--decimal"),
        ("a\tb\n815\tx\n1.151\ty\n", "line 3, a: '1.151'.*--decimal"),
        ("a,b\n$5,x\n€6,y\n", "line 3, a: '€6' is not in the same unit"),
        ("a,b\n5%,x\n0.06,y\n", "not in the same unit"),
        ("a,b\n01/02/2024,x\n", "a: day and month are ambiguous in '01/02/2024'.*--dates"),
        ("a,b\n13/02/2024,x\n02/13/2024,y\n", "line 3, a: '02/13/2024' is not a date"),
        ('a,b\n"1,x\n2,y\n', "unclosed quote"),
        ("a,b\n", "no rows"),
        (" \n", "is empty"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_match_case_keeps_spellings_apart(tmp_path):
    assert "('AA', 'Aa')" in read(tmp_path, "gene,b\nAA,1\nAa,2\n", match_case=True)["gene"]


@pytest.mark.parametrize("name", ["age (years, full)", '"age\n(years)"'])
def test_a_header_does_not_hide_the_separator(tmp_path, name):
    columns = read(tmp_path, f"smoker;{name};zip\nno;40;A1B\nyes;41;02345\n")
    assert list(columns) == ["smoker", name.strip('"').replace("\n", " "), "zip"]


def test_na_is_a_name_among_names(tmp_path):
    assert "('EU', 'NA')" in read(tmp_path, "region,b\nEU,1\nNA,2\n,3\n")["region"]


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("%Y-%m-%d", {}),
        ("%d.%m.%Y", {}),
        ("%m/%d/%y", {"dates": "month-first"}),
        ("%d/%m/%Y", {"dates": "day-first"}),
        ("%d-%b-%y", {}),
        ('"%B %d, %Y"', {}),
    ],
)
def test_dates_are_days_since_1970(tmp_path, form, options):
    text = f"a,b\n{date(1970, 2, 1):{form}},x\n{date(1970, 1, 3):{form}},y\n?,z\n"
    text = text.replace("/70", "/1970").replace("-70", "-1970")
    assert "array([31.,  2., nan])" in read(tmp_path, text, **options)["a"]


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("data")
    for row in ["a", "b", "c", "d"], [1.151, 0.07, date(2024, 2, 1), "NA"], [], [815, 0.5]:
        sheet.append(row)
    sheet["B2"].number_format = sheet["B4"].number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    with pytest.warns(UserWarning, match="only the longest sheet, 'data'"):
        opened = Sheet(tmp_path / "t.xlsx", ReadingOptions())
    expected = read(tmp_path, "a,b,c,d\n1.151,7%,2024-02-01,NA\n815,50%,,\n")
    assert {name: str(opened.column(name)) for name in opened.names} == expected
    assert opened.row_numbers.tolist() == [1, 3]


def test_predictions_keep_to_known_values_and_the_users_rows(cli, refusal):
    rng = np.random.default_rng(0)
    rows = [(rng.choice(["no", "yes"]), rng.integers(1, 29)) for _ in range(300)]
    lines = [f"{s},{day}.03.2024,{s == 'yes' and day >= 15}\n" for s, day in rows]
    Path("t.csv").write_text("smoker,seen,y\n" + "".join(lines))
    mined = cli("rules", "mine", "t.csv", "--target", "y", "--folds", "0", "--out", "m")
    assert "seen >= 2024-03-15 then True" in mined.out
    Path("new.csv").write_text("smoker,seen\nno,2024-03-20\n,\n\nyes,2024-03-20\n")
    predicted = json.loads(cli("rules", "predict", "m", "new.csv", "--json").out)["predictions"]
    assert [(row["row"], row["prediction"]) for row in predicted] == [(1, "False"), (4, "True")]
    assert "name a .csv" in refusal("rules", "predict", "m", "new.csv", "--out", "p.xlsx")
    for row, cause in [("Y,2024-03-20", "no value of smoker"), ("yes,", "seen is empty")]:
        Path("new.csv").write_text(f"smoker,seen\n{row}\n")
        assert cause in refusal("rules", "predict", "m", "new.csv")


def test_a_model_of_version_1_still_takes_na_as_missing(cli):
    measures = {"weight": 9, "support": 0.5, "confidence": 1, "chi_squared": 9}
    rule = {"when": [{"column": "region", "test": "missing"}], "then": "b", **measures}
    vote = {"classes": ["a", "b"], "bias": [1, 0], "logistic": True, "rules": [rule]}
    model = {"kind": "rules", "version": 1, "target": "y", "vote": vote}
    Path("m.json").write_text(json.dumps(model))
    Path("t.csv").write_text("region\nEU\nNA\n")
    rows = cli("rules", "predict", "m.json", "t.csv").out.splitlines()
    assert rows[1:] == ["1,a,0.7311,", "2,b,0.9997,#1"]


def test_validate_learns_only_from_the_other_folds(cli, monkeypatch):
    sizes, fit = [], tables.fit
    monkeypatch.setattr(
        tables,
        "fit",
        lambda table, *rest: sizes.append(len(table["mitoses"].values)) or fit(table, *rest),
    )
    result = json.loads(
        cli(
            *["rules", "validate", "wisconsin", "--target", "Diagnosis", "--folds", "3", "--json"]
        ).out
    )
    assert sizes == [466] * 3
    assert result["identifiers"] == ["sample id"]
    assert np.sum(result["confusion"], axis=1).tolist() == [458, 241]
    assert 0.95 < result["accuracy"] == np.trace(result["confusion"]) / 699


def test_mine_then_predict(cli, refusal):
    rng = np.random.default_rng(0)
    rows = [(rng.integers(100), rng.choice(["red", "blue", "grey"])) for _ in range(300)]
    lines = [f"{n},{c},{'=<b>hit' if n >= 40 and c == 'red' else 'miss'}\n" for n, c in rows]
    Path("t.csv").write_text("<i>size,colour,y\n" + "".join(lines))
    mine = ["rules", "mine", "t.csv", "--target", "y", "--folds", "2", "--out", "m"]
    assert "and colour = red then =<b>hit" in cli(*mine).out
    page = Path("m/report.html").read_text()
    assert "&lt;i&gt;size" in page and "<b>hit" not in page and "<i>" not in page
    assert "would be overwritten" in refusal(*mine)

    Path("new.csv").write_text("Colour;<i>size\n RED;70,5\ngreen;70\nred;?\n")
    predicted = list(csv.DictReader(io.StringIO(cli("rules", "predict", "m", "new.csv").out)))
    assert [(row["prediction"], row["rules"]) for row in predicted] == [
        ("'=<b>hit", "#1"),
        ("miss", ""),
        ("'=<b>hit", ""),
    ]
    # Of the mined rows a third were red, and 60% were large enough.
    chances = [float(row["probability"]) for row in predicted]
    assert chances == pytest.approx([1, 2 / 3, 0.6], abs=0.07)
    document = json.loads(cli("rules", "predict", "m", "new.csv", "--json", "--explain").out)
    assert document["predictions"][0]["rules"].endswith("colour = red then =<b>hit")

    Path("new.csv").write_text("colour,y\nred,miss\n")
    assert "needs: '<i>size'" in refusal("rules", "predict", "m", "new.csv")
    assert "pmbgnp rules predict" in refusal("traffic", "predict", "m", "new.csv")
    text = Path("m/model.json").read_text()
    for old, new, cause in [
        ('"version": 2', '"version": 3', "upgrade"),
        ('"then": "=<b>hit"', '"then": "other"', "one of the classes"),
        ('"test": "="', '"test": "<"', "does not suit"),
        ("{", "", "not valid JSON"),
    ]:
        Path("bad.json").write_text(text.replace(old, new))
        assert cause in refusal("rules", "predict", "bad.json", "t.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cleveland --target illness", "'illness' is not among the columns: 'age'"),
        ("cleveland --target cholesterol", "limit is 100 classes"),
        ("cleveland --target disease --folds 1", "--folds must be from 2"),
        ("cleveland --target disease --set vote=best", "unknown vote"),
        ("cleveland --target disease --set min_support=2", "min_support"),
        ("one.csv --target y", "only the class 'yes'"),
        ("absent.csv --target y", "absent.csv: cannot be read"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(refusal, arguments, cause):
    Path("one.csv").write_text("x,y\n1,yes\n2,yes\n")
    assert cause in refusal("rules", "mine", *arguments.split())
    assert not Path("runs").exists()
