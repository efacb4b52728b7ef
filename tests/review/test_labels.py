import csv

import pytest

from focuscrawl.job.learning.labels import REVIEW, get_labels, set_label
from focuscrawl.job.pages.corpus import get_pages, read_pages
from focuscrawl.topic.file import load_model
from tests.review import site
from tests.review.test_report import text_of


def test_a_label_returns_the_one_it_replaces_and_marks_a_real_change(job, page_id):
    page = page_id(site.BIRDS[2])
    times = [get_pages(job, [page])[0].changed_at]
    for label, previous in ((True, None), (False, True), (None, False)):
        assert set_label(job, page, REVIEW, label) is previous
        times.append(get_pages(job, [page])[0].changed_at)
    assert times[0] == times[1] < times[2] < times[3]
    assert get_labels(job) == {}


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
def test_exported_labels_train_a_model_and_come_back(run, job, folder, page_id, tmp_path, name):
    labels = {page_id(url): site.on_topic(url) for url in (*site.BIRDS[:3], site.GREEK, *site.CARS)}
    for page, label in labels.items():
        set_label(job, page, REVIEW, label)
    run("review", folder, "--export-labels", tmp_path / name)
    run("train", "--labels", tmp_path / name, "-o", tmp_path / "model.joblib")
    topic = load_model(tmp_path / "model.joblib")
    assert topic.score_text("the feather of a bird") > topic.score_text("the fuel of an engine")
    for page in labels:
        set_label(job, page, REVIEW, None)
    assert "4 on topic, 8 off topic" in run("review", folder, "--import-labels", tmp_path / name)
    assert get_labels(job) == labels


def test_exported_labels_hold_no_formula(run, job, folder, page_id, tmp_path):
    set_label(job, page_id("http://markup.test/?a=%27b%27&c=1"), REVIEW, True)
    run("review", folder, "--export-labels", tmp_path / "labels.csv")
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["title"] == f"'{site.NASTY}"


def test_a_spreadsheet_is_imported_as_people_save_it(run, job, folder, page_id, tmp_path):
    rows = ["My labels", "URL;Label", "el.test/Νίσυρος;yes", f"{site.COPY};no", f"{site.MOVED};1"]
    rows += [f"{site.CARS[0]};", "", "http://unknown.test/;1"]
    (tmp_path / "sheet.csv").write_bytes("\r\n".join(rows).encode("utf-16"))
    assert "1 (line 8)" in run("review", folder, "--import-labels", tmp_path / "sheet.csv")
    wanted = {site.GREEK: True, site.BIRDS[0]: False, site.BIRDS[1]: True}
    assert get_labels(job) == {page_id(url): label for url, label in wanted.items()}
    assert site.BIRDS[0] not in {page.url for page in read_pages(job)}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([f"{site.BIRDS[0]},1", f"{site.COPY},0"], "line 2 gives this page"),
        ([f"{site.BIRDS[0]},1", f"{site.BIRDS[1]},maybe"], "neither yes nor no"),
        (["http://unknown.test/,1"], "names a page that this job has fetched"),
    ],
)
def test_a_mistaken_file_stores_nothing(run, job, folder, tmp_path, rows, words):
    (tmp_path / "sheet.csv").write_text("\n".join(["url,label", *rows]))
    output = run("review", folder, "--import-labels", tmp_path / "sheet.csv", status=1)
    assert words in output
    assert "--wanted" not in output
    assert get_labels(job) == {}


def test_no_output_replaces_an_input(run, folder, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"url,label,notes\n{site.FRONT},1,mine")
    run("review", folder, "--import-labels", sheet, "--export-labels", sheet, status=1)
    assert "no labels" in run("review", folder, "--export-labels", sheet, status=1)
    assert ".csv or .jsonl" in run("review", folder, "--export-labels", "a.xlsx", status=1)
    assert "mine" in sheet.read_text()
    run("report", folder, "-o", f"{folder}/job.sqlite", status=1)
    assert "fetched" in run("status", folder)


def test_imported_labels_take_effect_and_any_model_comes_back(run, job, folder, tmp_path):
    def scored_by():
        return {page.model.rpartition("@")[2] for page in read_pages(job)}

    rows = [f"{url},{site.on_topic(url)}" for url in (*site.PLANES[:4], *site.WADERS[:4])]
    (tmp_path / "sheet.csv").write_text("\n".join(["url,label", *rows]))
    assert "Model 2" in run("review", folder, "--import-labels", tmp_path / "sheet.csv")
    first, second = job.topic_fingerprints()
    assert scored_by() == {second}
    assert f"{second}, the job's model 2" in text_of(job)

    listed = run("review", folder, "--restore-model", 1, "--list-models")
    assert f"* 1  {first}" in listed and f"  2  {second}  having learned from 8 labels" in listed
    assert scored_by() == {first}
    assert first in text_of(job) and second not in text_of(job)
    assert first in run("review", folder, "--save-model", tmp_path / "model.joblib")
    assert "no model 3" in run("review", folder, "--restore-model", 3, status=1)


def test_an_import_counts_the_pages_that_its_labels_move(run, job, folder, tmp_path):
    before = {page.url for page in read_pages(job)}
    (tmp_path / "sheet.csv").write_text(f"url,label\n{site.BIRDS[0]},no\n{site.CARS[0]},yes")
    output = run("review", folder, "--import-labels", tmp_path / "sheet.csv")
    after = {page.url for page in read_pages(job)}
    assert site.BIRDS[0] in before - after and site.CARS[0] in after - before
    assert f"({len(after - before)} added, {len(before - after)} dropped)" in output
