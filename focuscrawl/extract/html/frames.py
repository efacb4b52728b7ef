"""Pages that show nothing of their own, but other pages in frames."""

from focuscrawl.extract.html.blocks import Anchor, PageBlocks
from focuscrawl.extract.html.roles import HIDDEN, UNSEEN, is_hidden
from focuscrawl.extract.html.targets import LinkResolver

_LONGEST_NOTICE = 250  # characters
_TOO_SMALL = ("0", "1", "0px", "1px")


def has_only_a_notice(parsed: PageBlocks) -> bool:
    """A frameset whose text, which no browser shows, is as short as "This page needs frames"."""
    return parsed.is_frameset and sum(len(one.text) for one in parsed.blocks) <= _LONGEST_NOTICE


def framed_page(parsed: PageBlocks, resolver: LinkResolver) -> str:
    """The URL in its one frame, if that is all there is: so domains are forwarded under a mask."""
    if has_only_a_notice(parsed):
        anchors = [anchor for anchor in parsed.anchors if anchor.is_frame]
    elif parsed.blocks:
        return ""
    else:
        anchors = parsed.anchors
    shown = {url: one for one in anchors if _is_shown(one) and (url := resolver.absolute(one.href))}
    if len(shown) != 1:
        return ""
    ((url, frame),) = shown.items()
    # An empty box with an id beside the frame is one that scripts will fill.
    named = (box for box in parsed.boxes if "id" in box.attributes)
    is_alone = all(box.number <= frame.box.number < box.after for box in named)
    return url if frame.is_frame and is_alone else ""


def _is_shown(anchor: Anchor) -> bool:
    """Unlike the frames of trackers."""
    attributes = anchor.attributes
    is_tiny = attributes.get("width") in _TOO_SMALL or attributes.get("height") in _TOO_SMALL
    return not (is_tiny or is_hidden(attributes) or anchor.box.within & (HIDDEN | UNSEEN))
