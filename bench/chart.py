"""The chart, as SVG."""

from collections.abc import Mapping

_WIDTH, _LEFT, _LONGEST_BAR = 720, 150, 490
_TOP, _BAR, _ROW = 44, 14, 42
_OURS, _PEER = "#1f6feb", "#afb8c1"


def bar_chart(seconds: Mapping[str, tuple[float, float]]) -> str:
    """For each shape, our time above the peer's."""
    scale = _LONGEST_BAR / max(map(max, seconds.values()))
    parts = [
        _bar(_LEFT, 12, _BAR, _OURS, "stream-verify"),
        _bar(_LEFT + 130, 12, _BAR, _PEER, "evalarc verify"),
    ]
    for number, (shape, (ours, peer)) in enumerate(seconds.items()):
        top = _TOP + number * _ROW
        parts += [
            f'<text x="{_LEFT - 10}" y="{top + _BAR + 5}" text-anchor="end">{shape}</text>',
            _bar(_LEFT, top, ours * scale, _OURS, f"{ours:.2f} s, {peer / ours:.1f} times as fast"),
            _bar(_LEFT, top + _BAR + 2, peer * scale, _PEER, f"{peer:.1f} s"),
        ]
    size = f'width="{_WIDTH}" height="{_TOP + len(seconds) * _ROW}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
            "<title>Seconds to verify each large shape</title>",
            f'<rect {size} fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _bar(left: int, top: int, length: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{left}" y="{top}" width="{length:.0f}" height="{_BAR}" fill="{colour}"/>'
        f'<text x="{left + length + 6:.0f}" y="{top + _BAR - 2}">{label}</text>'
    )
