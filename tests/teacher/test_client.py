import asyncio
import base64
import time

import pytest

from focuscrawl.config.options import parse_options
from focuscrawl.errors import FocusCrawlError
from focuscrawl.teacher import client
from focuscrawl.teacher.client import ChatClient, TeacherError


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(client, "_BACKOFF_SECONDS", (0.0, 0.0, 0.0))
    monkeypatch.setenv("FOCUS_TEACHER_KEY", "sk-secret\n")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


def ask(url, model="m", times=1):
    async def run():
        async with ChatClient(url, model) as teacher:
            return [await teacher.complete(["long", "short"]) for _ in range(times)][-1]

    return asyncio.run(run())


def in_turn(*replies):
    left = list(replies)
    return lambda prompt: left.pop(0)


def error(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_the_request(chat, ending):
    assert ask(chat.url + ending).text == "No."
    ((path, headers, body),) = chat.requests
    assert path == "/v1/chat/completions"
    assert headers["Authorization"] == "Bearer sk-secret"
    assert headers["Content-Type"] == "application/json"
    assert (body["model"], body["temperature"]) == ("m", 0)


def test_a_proxy_is_used_for_all_but_this_machine(chat, monkeypatch):
    monkeypatch.setenv("http_proxy", chat.origin)
    ask("http://me:p%40ss@teacher.test/v1?api-version=2")
    ask(chat.url)
    (remote, headers, _), (local, _, _) = chat.requests
    assert remote == "http://teacher.test/v1/chat/completions?api-version=2"
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert local == "/v1/chat/completions"


def test_a_busy_server_is_asked_again_when_it_says(chat):
    chat.reply = in_turn((429, error("slow down"), {"Retry-After": 0.3}), (503, ""), "yes")
    started = time.monotonic()
    assert ask(chat.url).text == "yes"
    assert time.monotonic() - started >= 0.3


def test_refused_settings_are_left_out_and_a_long_prompt_is_shortened(chat):
    settings = error("Unsupported parameter: 'max_tokens' is not supported with this model.")
    too_long = error("the request exceeds the available context size")
    chat.reply = in_turn((400, settings), (400, too_long), "yes")
    assert ask(chat.url).text == "yes"
    assert chat.prompts() == ["long", "long", "short"]
    assert set(chat.requests[-1][2]) == {
        "model",
        "messages",
        "temperature",
        "max_completion_tokens",
    }


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (["temperature"], {"max_tokens"}),
        (["max_tokens", "temperature"], {"max_completion_tokens"}),
        (["max_tokens", "max_completion_tokens"], {"temperature"}),
    ],
)
def test_the_cap_is_dropped_only_if_refused_under_both_names(chat, refused, sent):
    def reply(prompt):
        named = [name for name in refused if name in chat.requests[-1][2]]
        return (400, error(f"Unsupported parameter: '{named[0]}'")) if named else "yes"

    chat.reply = reply
    assert ask(chat.url, times=2).text == "yes"
    assert set(chat.requests[-1][2]) - {"model", "messages"} == sent
    assert len(chat.requests) == len(refused) + 2


def gemini_limit(period, delay):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [{"violations": [quota]}, {"retryDelay": delay}]
    return 429, [error("You exceeded your current quota", code=429, details=details)]


@pytest.mark.parametrize(
    "limit", [gemini_limit("Minute", "0s"), (429, error("Please try again in 0.1s."))]
)
def test_a_wait_in_the_body_is_kept(chat, limit):
    chat.reply = in_turn(limit, "yes")
    started = time.monotonic()
    assert ask(chat.url).text == "yes"
    assert time.monotonic() - started >= 1


def test_a_limit_that_names_no_wait_is_outlasted(chat, monkeypatch):
    monkeypatch.setattr(client, "_RATE_LIMIT_SECONDS", (0.1, 0.2, 0.4))

    def reply(prompt):
        is_limited = len(chat.requests) > 1 and time.monotonic() - started < 0.6
        return (429, error("Resource exhausted")) if is_limited else "yes"

    chat.reply, started = reply, time.monotonic()
    assert ask(chat.url, times=2).text == "yes"


@pytest.mark.parametrize("failure", [error("down", code=502), {"choices": [error("", code=429)]}])
def test_a_failure_under_status_200_is_tried_again(chat, failure):
    chat.reply = in_turn((200, failure), "yes")
    assert ask(chat.url).text == "yes"


@pytest.mark.parametrize(("status", "more"), [(400, {}), (403, {"flagged_input": "some words"})])
def test_a_refused_page_is_no_failure_of_the_teacher(chat, status, more):
    refusal = status, error("content filter", metadata=more)
    chat.reply = in_turn(refusal, refusal, "yes")
    assert ask(chat.url) == ("", "", "HTTP 400: content filter", False)


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None, "reasoning": "yes"}, ""),
        ({"content": [{"type": "thinking", "text": "yes"}, {"type": "text", "text": "no"}]}, "no"),
    ],
)
def test_only_the_content_is_the_reply(chat, message, text):
    chat.reply = lambda prompt: (200, {"choices": [{"message": message}]})
    assert ask(chat.url).text == text


@pytest.mark.parametrize(
    ("reply", "requests", "words"),
    [
        ((401, error("Incorrect API key provided: sk-secret")), 1, r"\*\*\*.*FOCUS_TEACHER_KEY"),
        ((404, error('model "m" not found, try pulling it first')), 1, "no model 'm'.*-model"),
        ((404, {"message": "The model `m` does not exist."}), 1, "no model 'm'"),
        ((400, error("model is required")), 1, "--teacher-model"),
        ((404, "404 page not found"), 1, "/v1"),
        ((200, "<html>Welcome"), 1, "no chat completion"),
        ((307, "", {"Location": "/elsewhere"}), 1, "HTTP 307"),
        ((429, error("No credit", code="insufficient_quota")), 1, "quota"),
        ((429, error("Tomorrow"), {"Retry-After": 3600}), 1, "wait of 3600 s"),
        (gemini_limit("Day", "9s"), 1, "quota"),
        (gemini_limit("Minute", "3599s"), 1, "wait of 3600 s"),
        ((400, error("Your credit balance is too low")), 3, "every question.*balance"),
        ((400, error("账户欠费")), 3, "every question"),
        ((429, error("Slow down")), 4, "rate limit.*429"),
        ((500, error("Out of memory")), 4, "500: Out of memory"),
    ],
)
def test_failures_are_bounded_and_explained(chat, reply, requests, words):
    chat.reply = lambda prompt: reply
    with pytest.raises(TeacherError, match=words) as raised:
        ask(chat.url)
    assert len(chat.requests) == requests
    assert "sk-secret" not in str(raised.value)


def test_a_silent_server_and_a_closed_one(chat, serve, monkeypatch):
    closed = serve()
    closed.close()
    with pytest.raises(TeacherError, match="connection refused"):
        ask(closed.url)
    monkeypatch.setenv("FOCUS_TEACHER_TIMEOUT", "0.2")
    chat.reply = chat.hang
    with pytest.raises(TeacherError, match=r"timed out after 0\.2 s"):
        ask(chat.url)


@pytest.mark.parametrize(
    "url", ["me:hunter2@a.test/v1", "http://me:hunter2/x@a.test/v1", "http://me:12#hunter2@a.test"]
)
def test_a_malformed_url_is_not_repeated(url):
    with pytest.raises(FocusCrawlError, match="--teacher takes") as raised:
        parse_options({"teacher": url})
    assert "hunter2" not in str(raised.value)
