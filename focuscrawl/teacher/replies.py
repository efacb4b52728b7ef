"""Reading yes or no from what a language model wrote."""

import re

_THINKING_TAG = r"(?:think|thinking|thought|reasoning)"
# Some chat templates open the block in the prompt, so that the reply only closes it.
_END_OF_THINKING = re.compile(
    rf"[<◁]/{_THINKING_TAG}[>▷]|\[/THINK\]|<\|channel\|>final<\|message\|>|<channel\|>", re.I
)
_START_OF_THINKING = re.compile(rf"\s*(?:[<◁]{_THINKING_TAG}[>▷]|\[THINK\]|<\|channel)", re.I)
_MARKUP = re.compile(r"</?\w+>|```\w*|\\boxed|\\text|[*_`]")
_VERDICT = r"(yes|no)(?![\w'’]|-\w|\W{0,3}(?:/|or|and)\W{0,3}(?:yes|no)\b)"
# "No doubt it is" and "No answer can be given" are no verdicts.
_NOT_A_VERDICT = r"(?! +(?:doubt|idea|answer|information|one|text|content|matter)\b)"
_OPENING = re.compile(rf"\W*{_VERDICT}{_NOT_A_VERDICT}", re.I)
_ANNOUNCED = re.compile(
    rf"\b(?:answer|verdict|relevant)(?: is| would be|[\"']?\s*:)\W*{_VERDICT}{_NOT_A_VERDICT}", re.I
)
_CLOSING = re.compile(r"\n[^\w\n]*(yes|no)\W*\Z", re.I)
_FIRST_LINE = re.compile(r"\W*(yes|no)[.!]?\n", re.I)
_LONGEST = 20_000


def read_verdict(reply: str, is_cut: bool = False) -> bool | None:
    """None unless the reply, past any thinking, opens with a verdict or announces just one.

    A reply that was cut off may be all thinking, with no tag to show it. It counts only if it opens
    with a verdict after the thinking's end, or with one on a line of its own.
    """
    *thinking, text = _END_OF_THINKING.split(reply)
    if _START_OF_THINKING.match(text):  # it ran out of tokens before it answered
        return None
    text = re.sub(r"\s*\n\s*", "\n", re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text[:_LONGEST])))
    if opening := (_FIRST_LINE if is_cut and not thinking else _OPENING).match(text):
        return opening[1].lower() == "yes"
    if is_cut:
        return None
    verdicts = {word.lower() for word in _ANNOUNCED.findall(text) + _CLOSING.findall(text)}
    return verdicts.pop() == "yes" if len(verdicts) == 1 else None
