"""Harvest curves in plain text."""

from collections.abc import Mapping

from focuscrawl.evaluation.harvest import Harvest

_WIDTH, _HEIGHT = 64, 16


def chart(curves: Mapping[str, Harvest], budget: int) -> list[str]:
    """Each curve is drawn with its key, one character. Where they meet, the first is shown."""
    top = max(1, *(curve.relevant for curve in curves.values()))
    height = min(_HEIGHT, top)
    grid = [[" "] * _WIDTH for _ in range(height + 1)]
    for mark, curve in reversed(list(curves.items())):
        for column in range(_WIDTH):
            found = curve.after(round((column + 1) * budget / _WIDTH))
            grid[round(found * height / top)][column] = mark
    margin = len(f"{top:,}")
    scale = {row: f"{round(row * top / height):,}" for row in (0, height // 2, height)}
    return [
        "Relevant pages found:",
        *(
            f"{scale.get(row, ''):>{margin}} |{''.join(grid[row])}".rstrip()
            for row in range(height, -1, -1)
        ),
        f"{'':{margin}} +{'-' * _WIDTH}",
        f"{'':{margin}} 0{f'{budget:,} pages fetched':>{_WIDTH}}",
    ]
