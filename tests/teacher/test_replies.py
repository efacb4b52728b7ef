import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.teacher.replies import read_verdict

FORMS = [
    "{a}",
    " {A}.\n",
    "**{A}**, because there is {b} sign of anything else.",
    '"{a}"',
    "{A} - the page is about owls",
    "{A}—it is plain",
    "<think>\n{B}, wait. The answer is {b}?\n</think>\n\n{A}",
    "{B}, let me see.</think>{a}",
    "[THINK]{b}[/THINK]{a}",
    "<|channel|>analysis<|message|>{b}<|end|><|start|>assistant<|channel|>final<|message|>{a}",
    "<answer>{a}</answer>",
    "**Answer:** {A}",
    '```json\n{{"answer": "{a}"}}\n```',
    "The page lists owls, so the answer is {a}.",
    "Nothing in it is unclear.\n\n{A}.",
    "The final answer is $\\boxed{{{a}}}$",
]


@pytest.mark.parametrize("form", FORMS)
def test_verdicts_as_models_write_them(form):
    assert read_verdict(form.format(a="yes", A="YES", b="no", B="No")) is True
    assert read_verdict(form.format(a="no", A="No", b="yes", B="Yes")) is False


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Maybe",
        "Not sure",
        "Nothing to see",
        "Yesterday's news",
        "No-one knows",
        "No doubt it is",
        "yes or no",
        "Yes/No",
        "I cannot say yes.",
        "<think>Yes, it seems so, but",
        "The answer is yes. Or the answer is no.",
    ],
)
def test_anything_else_is_no_verdict(reply):
    assert read_verdict(reply) is None


@settings(max_examples=100)
@given(st.text(), st.booleans())
def test_thinking_never_changes_the_verdict(thoughts, verdict):
    assert read_verdict(f"<think>{thoughts}</think>{'Yes' if verdict else 'No'}") is verdict


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Yes, it names birds, but wait: the user wants", None),
        ("No. Hmm, let me read it again. The page", None),
        ("The user asks about birds. So the answer is yes. But wait, the", None),
        ("I must say one of:\nno", None),
        ("Birds.</think>At first the answer is no, but", None),
        ("Birds, so no?</think>Yes, as the page tells how they", True),
        ("**No.**\n\nThe page is about cars, cars, cars, cars", False),
    ],
)
def test_a_reply_that_was_cut_off(reply, verdict):
    assert read_verdict(reply, is_cut=True) is verdict
