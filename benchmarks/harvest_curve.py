"""Harvest curves as a small SVG."""

from collections.abc import Mapping, Sequence
from html import escape

_COLOURS = ("#0b62a4", "#c2570c", "#666")
_LEFT, _BOTTOM, _WIDTH, _HEIGHT = 55, 255, 380, 240


def draw(curves: Mapping[str, Sequence[float]]) -> str:
    """Each curve is `found`, from 0 to 1, at even steps from no pages to the whole budget."""
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = _place(share, share)
        parts += [
            f'<path d="M{_LEFT} {y}h{_WIDTH}" stroke="#ddd"/>',
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{share:g}</text>',
            f'<text x="{x}" y="{_BOTTOM + 16}" text-anchor="middle">{share:.0%}</text>',
        ]
    parts += [
        f'<text x="{_LEFT + _WIDTH // 2}" y="292" text-anchor="middle">budget spent</text>',
        '<text transform="translate(14 135) rotate(-90)" text-anchor="middle">found</text>',
    ]
    for row, (label, curve) in enumerate(curves.items()):
        colour = _COLOURS[row % len(_COLOURS)]
        places = [_place(step / (len(curve) - 1), found) for step, found in enumerate(curve)]
        points = " ".join(f"{x},{y}" for x, y in places)
        parts += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<text x="{_LEFT + 10}" y="{32 + 16 * row}" fill="{colour}">{escape(label)}</text>',
        ]
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="460" height="300"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def _place(spent: float, found: float) -> tuple[float, float]:
    return round(_LEFT + spent * _WIDTH, 1), round(_BOTTOM - found * _HEIGHT, 1)
