import pytest

from focuscrawl.job.audit import audit
from focuscrawl.job.corpus import read_pages
from focuscrawl.job.labels import AUDIT, REVIEW, set_label
from focuscrawl.job.store import open_job
from focuscrawl.job.url_record import State
from focuscrawl.records import Page
from focuscrawl.reports.page import render_report
from focuscrawl.reports.why import explain
from focuscrawl.review import label_corrector
from focuscrawl.review.retrain import retrain
from focuscrawl.review.sampling import UncertaintySampler
from focuscrawl.search.run import search
from focuscrawl.topic.file import load_model, save_model
from focuscrawl.topic.training.fit import Example, train
from tests.review import site
from tests.support.pages import bird_page, bird_tree, html, prose


def teach(job, urls=(*site.PLANES[:4], *site.WADERS[:4], *site.BIRDS[:2], site.CARS[0])):
    for url in urls:
        set_label(job, job.frontier.find(url).id, REVIEW, site.on_topic(url))


def exported(job):
    return {page.url for page in read_pages(job)}


def test_labels_put_right_the_pages_that_are_like_them(job, folder):
    before = exported(job)
    assert before & set(site.PLANES[4:])
    teach(job)
    outcome = retrain(folder)
    after = exported(job)
    assert after.issuperset(site.WADERS + site.BIRDS)
    assert after.isdisjoint(site.PLANES + site.CARS)
    assert (outcome.added, outcome.dropped) != (0, 0)
    assert job.metadata("threshold") == job.topic().threshold
    assert not job.database.is_claimed()


def test_both_models_can_be_saved_and_the_same_labels_add_no_third(run, job, folder, tmp_path):
    teach(job)
    run("review", folder, "--retrain", "--save-model", tmp_path / "new")
    run("review", folder, "--retrain", "--save-model", tmp_path / "old", "--model", 1)
    saved = [load_model(tmp_path / name).fingerprint for name in ("old", "new")]
    assert saved == job.topic_fingerprints()
    assert "no model 3" in run("review", folder, "--save-model", "x", "--model", 3, status=1)


def test_the_users_own_threshold_stays(job, folder):
    with job.transaction():
        job.set_metadata("options", job.metadata("options") | {"threshold": 0.123})
        job.set_metadata("threshold", 0.123)
    teach(job)
    retrain(folder)
    assert job.metadata("threshold") == 0.123


def test_it_needs_labels_and_audit_labels_do_not_count(run, job, folder):
    set_label(job, audit(job).next_page, AUDIT, True)
    assert "no labels" in run("review", folder, "--retrain", status=1)


@pytest.mark.parametrize("urls", [site.PLANES[:3], site.WADERS[:3]])
def test_labels_of_one_kind_are_enough(job, folder, urls):
    teach(job, urls)
    retrain(folder)
    assert exported(job).issuperset(site.BIRDS)
    assert exported(job).isdisjoint(site.CARS)


def test_a_running_crawl_takes_the_model_up_when_it_is_resumed(cli, web, job, folder):
    teach(job)
    before = exported(job)
    with open_job(folder) as crawler:
        assert crawler.database.claim()
        outcome = retrain(folder)
    assert not outcome.applied
    assert exported(job) == before
    assert explain(job, site.BIRDS[5]).fate == "exported"
    site.fill(web)
    assert "judging the stored pages again" in site.crawl(cli)
    assert set(cli.exported()).isdisjoint(site.PLANES)


def test_retraining_revives_what_lay_behind_misjudged_pages(cli, web):
    shed, behind = "http://cars.test/shed", "http://cars.test/behind"
    web[site.FRONT] = bird_page("front", shed)
    web[shed] = html("Shed", prose("shed", "cars"), [behind])
    web[behind] = html("Behind", prose("behind", "cars"))
    cli.crawl(site.FRONT, "--hard-focus")
    with open_job(cli.job) as job:
        assert job.frontier.find(behind).state is State.PRUNED
        set_label(job, job.frontier.find(shed).id, REVIEW, True)
    assert retrain(cli.job).revived == 1
    cli.crawl(site.FRONT, "--hard-focus")
    assert behind in web.fetched()


def test_questions_start_where_the_model_is_unsure_and_cover_every_page(job, page_id, monkeypatch):
    monkeypatch.setattr(label_corrector, "POOL", 15)
    with job.transaction():
        sql = "UPDATE pages SET score = ? WHERE id = ?"
        job.database.execute(sql, job.metadata("threshold"), page_id(site.CARS[3]))
    sampler, asked = UncertaintySampler(), []
    assert sampler.next(job, skipped={page_id(site.CARS[3])}) != page_id(site.CARS[3])
    while page := sampler.next(job):
        asked.append(page)
        set_label(job, page, REVIEW, True)
    assert asked[0] == page_id(site.CARS[3])
    assert len(set(asked)) == len(asked) == job.counters.read()["fetched"] - 2
    assert not {page_id(site.COPY), page_id(site.NOINDEX)} & set(asked)


def test_it_all_works_on_a_job_in_postgresql(cli, web, shared_job, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    site.fill(web)
    cli.job = shared_job
    site.crawl(cli)
    with open_job(shared_job) as job:
        assert UncertaintySampler().next(job)
        teach(job)
        with job.transaction():
            job.leases.report_alive("a crawler")
        assert not retrain(shared_job).applied
        with job.transaction():
            job.leases.keep_only(set())
        assert retrain(shared_job).applied
        assert not job.database.is_claimed()
        assert explain(job, site.PLANES[7]).fate == "off_topic"
        assert search(job, "ΝΙΣΥΡΟΥ", off_topic=True).total == 1
        assert search(job, "nothing-here").total == 0
        set_label(job, audit(job).next_page, AUDIT, True)
        report = render_report(job)
    assert "by audit" in report
    assert "s3cret" not in report
    (index,) = (tmp_path / "cache").rglob("search-*")
    assert b"s3cret" not in index.read_bytes() + bytes(index)


def test_the_first_models_examples_are_not_forgotten(cli, web, tmp_path):
    examples = [
        Example(Page("", text=text, language="en"), relevant)
        for number in range(6)
        for text, relevant in (
            (prose(number), True),
            (f"The ostrich, emu and kiwi are ratites, {number} of them.", True),
            (f"Sonata {number} is for violin, cello and piano.", False),
        )
    ]
    save_model(train(examples, "birds")[0], tmp_path / "birds.joblib")
    site.fill(web)
    cli.crawl(site.FRONT, "--topic", "birds.joblib", keywords=None)
    with open_job(cli.job) as job:
        teach(job)
        retrain(cli.job)
        topic = job.topic()
    assert topic.score_text("An emu is a ratite", "en") > topic.score_text("A cello sonata", "en")
    assert "ratites" in dict(topic.strongest_terms(100))


def test_an_interrupted_retraining_is_finished_by_the_next(job, folder):
    def interrupt(done, total):
        raise KeyboardInterrupt

    teach(job)
    with pytest.raises(KeyboardInterrupt):
        retrain(folder, interrupt)
    assert not job.database.is_claimed()
    assert retrain(folder).model == 2
    assert exported(job).isdisjoint(site.PLANES)


def test_a_job_of_one_page(cli, web, run):
    web[site.FRONT] = bird_page("alone")
    cli.crawl(site.FRONT)
    with open_job(cli.job) as job:
        page = UncertaintySampler().next(job)
        set_label(job, page, REVIEW, False)
        assert "seems to be on the topic" in run("review", cli.job, "--retrain", status=1)
        set_label(job, page, REVIEW, True)
    assert "Relevant pages: 1 " in run("review", cli.job, "--retrain")


def test_a_live_crawl_can_be_searched_labelled_and_reported(cli, web, run):
    urls = bird_tree(web, 2000, wait=0.2)
    process = cli.start_crawl(urls[0])
    web.wait_for(25)
    with open_job(cli.job) as job:
        page = UncertaintySampler().next(job)
        set_label(job, page, REVIEW, False)
        assert "still running" in render_report(job)
        assert search(job, "feather", off_topic=True).hits
        assert "still uses the old one" in run("review", cli.job, "--retrain")
        labelled = job.frontier.get(page).url
    process.terminate()
    process.communicate()
    assert cli.exported()
    assert labelled not in cli.exported()
