import json
import signal
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from focuscrawl.job.learning.labels import get_labels
from focuscrawl.job.learning.models import current_model
from focuscrawl.review.server import make_app
from focuscrawl.review.session import ReviewSession
from tests.review import site

OWN = {"Origin": "http://localhost"}
LABEL = {"page": 1, "kind": "review", "relevant": True}


@pytest.fixture
def client(folder):
    session = ReviewSession(folder)
    yield make_app(session, "token").test_client()
    session.learner.wait()


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/label", OWN),
        ("/tokem/label", OWN),
        ("/τόκεν/label", OWN),
        ("/token/label", {}),
        ("/token/label", {"Origin": "null"}),
        ("/token/label", {"Origin": "http://localhost:1"}),
        ("/token/label", {"Origin": "http://other.test", "Host": "other.test"}),
        ("/token/label", {"Origin": "http://localhost.test", "Host": "localhost.test"}),
    ],
)
def test_host_origin_and_token_are_checked(client, job, path, headers):
    assert client.post(path, json=LABEL, headers=headers).status_code == 403
    assert get_labels(job) == {}
    assert client.post("/token/label", json=LABEL, headers=OWN).json["previous"] is None
    assert get_labels(job) == {1: True}


def test_reading_is_guarded_too_and_no_refusal_shows_the_token(client):
    for response in (client.get("/"), client.get("/token", headers={"Host": "other.test"})):
        assert response.status_code == 403
        assert "token" not in response.text + str(response.headers)
    assert "default-src 'none'" in client.get("/token/").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "change", [{"page": 10**30}, {"page": True}, {"page": 9999}, {"kind": []}, {"relevant": 1}]
)
def test_a_malformed_label_is_refused(client, job, change):
    assert client.post("/token/label", json=LABEL | change, headers=OWN).status_code in (400, 404)
    assert get_labels(job) == {}


def test_odd_questions_are_answered_or_refused(client):
    assert client.get("/token/question?kind=review&skip=x,²,-1," + "9" * 5000).json["page"]
    assert client.get("/token/question?kind=review&page=" + "9" * 30).status_code == 404
    assert client.get("/token/model-2.joblib").status_code == 404
    assert "no model 2" in client.post("/token/models/2/restore", headers=OWN).text


def test_an_audit_hides_the_models_view(client):
    question = client.get("/token/question?kind=audit").json
    assert question["why"] is None
    assert "<mark" not in question["html"]
    assert "Model says" not in question["html"]


def test_an_uploads_mistake_names_the_users_file(client):
    sheet = f"url,label\n{site.FRONT},maybe"
    response = client.post("/token/labels?name=mine.csv", data=sheet, headers=OWN)
    assert response.status_code == 400
    assert response.text.startswith("mine.csv")


def test_the_command_serves_on_loopback_and_learns_the_last_label_at_ctrl_c(cli, job, folder):
    process = cli.start("review", folder, "--no-browser")
    address = urlsplit(process.stdout.readline().split()[-1])
    assert address.hostname == "127.0.0.1"
    connection = HTTPConnection(address.netloc, timeout=60)
    headers = {"Origin": f"http://{address.netloc}", "Content-Type": "application/json"}
    connection.request("POST", f"{address.path}label", json.dumps(LABEL), headers)
    assert connection.getresponse().status == 200
    connection.close()
    process.send_signal(signal.SIGINT)
    assert address.path not in cli.wait(process)
    assert current_model(job) == 2


def test_a_taken_port_is_a_short_message(run, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("review", folder, "--port", taken.getsockname()[1], status=1)
    assert "--port" in run("review", folder, "--port", 70000, status=1)
