"""Two line charts side by side, as SVG: the paper's Figures 3 and 4."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

COLOURS = ("#0b6aa8", "#c2570c")
DASHES = ("none", "7 4")
WIDTH, HEIGHT, TOP, MARGIN = 320, 200, 44, 60

Lines = Mapping[str, Sequence[float]]


def _panel(left: int, title: str, confidences: Sequence[float], lines: Lines) -> Iterator[str]:
    top = ceil(max(value for values in lines.values() for value in values))
    xs = [left + WIDTH * (c - confidences[0]) / (confidences[-1] - confidences[0]) for c in confidences]
    yield f'<text x="{left}" y="24" font-weight="bold">{title}</text>'
    for tick in range(6):
        y = TOP + HEIGHT * (1 - tick / 5)
        yield f'<path d="M{left} {y:.0f}h{WIDTH}" stroke="#ddd"/>'
        yield f'<text x="{left - 10}" y="{y + 4:.0f}" text-anchor="end">{top * tick / 5:.1f}</text>'
    for x, confidence in zip(xs, confidences, strict=True):
        yield f'<text x="{x:.0f}" y="{TOP + HEIGHT + 20}" text-anchor="middle">{confidence:.1f}</text>'
    yield f'<text x="{left + WIDTH // 2}" y="{TOP + HEIGHT + 42}" text-anchor="middle">Sensor confidence</text>'
    for row, (name, values) in enumerate(lines.items()):
        points = [(round(x), round(TOP + HEIGHT * (1 - value / top))) for x, value in zip(xs, values, strict=True)]
        style = f'fill="none" stroke="{COLOURS[row]}" stroke-width="2" stroke-dasharray="{DASHES[row]}"'
        yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {style}/>'
        yield from (f'<circle cx="{x}" cy="{y}" r="3" fill="{COLOURS[row]}"/>' for x, y in points)
        yield f'<path d="M{left + 8} {TOP + 14 + 16 * row}h25" {style}/>'
        yield f'<text x="{left + 40}" y="{TOP + 18 + 16 * row}">{name}</text>'


def chart(confidences: Sequence[float], accuracies: Lines, seconds: Lines) -> str:
    size = f'width="{2 * WIDTH + 3 * MARGIN}" height="{TOP + HEIGHT + MARGIN}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" role="img">',
        "<title>Accuracy and time against sensor confidence, for both MIT subjects</title>",
        f'<rect {size} fill="white"/>',
        *_panel(MARGIN, "Accuracy, leaving one day out", confidences, accuracies),
        *_panel(WIDTH + 2 * MARGIN + 20, "CPU seconds for all folds", confidences, seconds),
        "</svg>\n",
    ]
    return "\n".join(parts)
