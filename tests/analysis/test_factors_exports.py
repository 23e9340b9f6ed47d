"""An export holds answers as given, and weights expect them keyed."""

import shutil

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from earnest.analysis.factors.scoring import score_factors
from earnest.simulation.people import Person
from earnest.study.loading import load_study
from support.commands import earnest
from support.studies import SURVEY, reference, write_study

STEPS = """
[dimensions]
weights = "weights.csv"
[[steps]]
task = "survey"
instrument = "demographics"
[[steps]]
task = "survey"
instrument = "aes"
checks = [{ item = "strangers", accept = ["A lot"] }]
[[steps]]
task = "survey"
instrument = "lsas"
"""
FILES = {
    "weights.csv": "item;AD;SW\nAES_1;0,5;0\nAES_6;0,25;0\nLSAS_2;0;2\n",
    "instruments/aes.txt": "Rate each.\n\n" + "".join(f"{n}. Thing {n}\n" for n in range(1, 19)),
    "instruments/lsas.txt": "Rate each.\n\n"
    + "".join(f"{n}. Thing {n}\n" for n in range(1, 25))
    + "\n[fear] Fear\n[avoidance] Avoidance\n",
}


def test_an_export_has_the_dimensions_and_the_commands_read_it_unchanged(sqlite_lab, tmp_path):
    sqlite_lab.publish(STEPS, files=FILES)
    sqlite_lab.entered().play().finish()
    assert sqlite_lab.export()["participants"]["dimension_ad"].isna().all()
    for number in range(20):
        sqlite_lab.entered().play(person=Person(str(number), careless=True)).finish()
    sqlite_lab.entered().play("demographics", "aes")
    export = sqlite_lab.export()
    given, people, file = export["responses"], export["participants"], export.folder / "all/responses.csv"
    keyed = pd.concat([-given["aes_1"], given["aes_6"], given["lsas_2_fear"] + given["lsas_2_avoidance"]], axis=1)
    expected = ((keyed - keyed[:21].mean()) / keyed[:21].std()).to_numpy() @ [[0.5, 0], [0.25, 0], [0, 2]]
    assert np.isnan(expected).any(1).tolist() == [False] * 21 + [True]
    assert_allclose(people[["dimension_ad", "dimension_sw"]], expected, atol=1e-5)
    assert "dimension_sw" in (export.folder / "codebook.csv").read_text()

    score = ["factors", "score", "--weights", export.folder / "study/weights.csv", "-o", tmp_path / "scores.csv"]
    earnest(*score, file)
    assert_allclose(pd.read_csv(tmp_path / "scores.csv")[["AD", "SW"]], expected, atol=1e-5)
    earnest("factors", "fit", file, "-k", 1, "--items", "lsas_1?", "--items", "aes_?", "-o", tmp_path / "fit")
    items = pd.read_csv(tmp_path / "fit/loadings.csv")["item"].tolist()
    assert items == [*(f"aes_{n}" for n in range(1, 10)), *(f"lsas_{n}" for n in range(10, 20))]
    assert "21 people for 42 items" in earnest("factors", "fit", file, "-k", 1, "-o", tmp_path / "fit", fails=True)

    stray = shutil.copy(file, tmp_path)
    assert "name the study" in earnest(*score, stray, fails=True)
    (tmp_path / "aes.csv").write_text("item,AD\naes_1,1\n")
    assert "--study" in earnest(*score, stray, "--weights", tmp_path / "aes.csv", fails=True)


def test_faulty_weights_fail_the_check_but_not_the_export(sqlite_lab, tmp_path):
    body = '[dimensions]\nweights = "weights.csv"\n' + SURVEY
    assert "no file weights.csv" in earnest("check", write_study(tmp_path / "absent", body), fails=True)
    sqlite_lab.publish(body, files={"weights.csv": "item,AD\nunease_1,1\nOCI_1,1\n"})
    assert "lacks 1 of the 2 items needed: OCI_1" in earnest("check", tmp_path / "study", fails=True)
    sqlite_lab.entered().play().finish()
    printed = earnest("export", "study", "-o", tmp_path / "out", "--database", sqlite_lab.location)
    assert "has no dimensions" in printed
    assert len(pd.read_csv(tmp_path / "out/all/participants.csv")) == 1


def test_gillans_people_get_their_published_scores_from_answers_as_given(tmp_path):
    folder = reference("gillan-2016-items")
    earnest("init", tmp_path / "fox", "--template", "fox")
    keyed = pd.read_csv(folder / "items.csv").rename(columns=str.lower)
    given = {"participant": keyed["participant"]}
    for found in load_study(tmp_path / "fox", keys_only=True).questionnaires()[1:]:
        for item in found.items:
            name, _, part = item.column.rpartition("_")
            if found.name == "lsas":
                given[item.column] = (np.ceil if part == "fear" else np.floor)(keyed[name])
            else:
                value = keyed[item.column] + (found.name == "aes")
                given[item.column] = min(item.values) + max(item.values) - value if item.reversed else value
    weights, theirs = pd.read_csv(folder / "published_weights.csv"), pd.read_csv(folder / "ref_3factor_scores.csv")
    saved = pd.read_csv(folder / "ref_3factor_items.csv")
    for standardise, prefix in (("raw", "raw_sum"), (saved, "regression")):
        scores = score_factors(pd.DataFrame(given), weights, standardise=standardise, study=tmp_path / "fox").scores
        assert_allclose(scores.iloc[:, 1:], theirs.filter(like=prefix), atol=1e-5)
