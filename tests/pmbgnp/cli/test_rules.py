import csv
import io
import json
import warnings
from pathlib import Path

import numpy as np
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
        (CLEAN.replace(",", "|"), {"separator": "|"}),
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
        ("a,b\n", "no rows"),
        (" \n", "is empty"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_match_case_keeps_spellings_apart(tmp_path):
    assert "('AA', 'Aa')" in read(tmp_path, "gene,b\nAA,1\nAa,2\n", match_case=True)["gene"]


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
        ("miss", ""),
    ]
    document = json.loads(cli("rules", "predict", "m", "new.csv", "--json", "--explain").out)
    assert document["predictions"][0]["rules"].endswith("colour = red then =<b>hit")

    Path("new.csv").write_text("colour,y\nred,miss\n")
    assert "needs: '<i>size'" in refusal("rules", "predict", "m", "new.csv")
    assert "pmbgnp rules predict" in refusal("traffic", "predict", "m", "new.csv")
    text = Path("m/model.json").read_text()
    for old, new, cause in [
        ('"version": 1', '"version": 2', "upgrade"),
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
