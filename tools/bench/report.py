"""Results as Markdown tables, and as a chart."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass
class Comparison:
    workload: str
    peer: str
    rate: float
    peer_rate: float
    megabytes: float
    peer_megabytes: float

    @property
    def ratio(self) -> float:
        return self.rate / self.peer_rate


def rounded(number: float, digits: int = 3) -> str:
    """To a few significant digits, which is all that a timing has."""
    places = digits - 1 - math.floor(math.log10(number))
    return f"{round(number, places):,.{max(places, 0)}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines) + "\n"


def comparison_table(comparisons: Sequence[Comparison]) -> str:
    return table(
        ["Workload", "Peer", "Headrace, a second", "Peer, a second", "Ratio", "Peak MB", "Peer's"],
        (
            [f"`{row.workload}`", row.peer]
            + [rounded(figure) for figure in (row.rate, row.peer_rate, row.ratio)]
            + [f"{row.megabytes:,.0f}", f"{row.peer_megabytes:,.0f}"]
            for row in comparisons
        ),
    )


def chart(comparisons: Sequence[Comparison]) -> str:
    """An SVG image with a bar for each ratio, and a line where the peer stands."""
    left, longest, top, pitch = 160, 360, 44, 26
    unit = longest / max(1, *(row.ratio for row in comparisons))
    bottom = top + pitch * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{bottom + 28}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="16" y="24" font-weight="bold">Throughput, as a multiple of the peer\'s</text>',
    ]
    for place, row in enumerate(comparisons):
        y, width = top + pitch * place, row.ratio * unit
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{row.workload}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.1f}" height="18" fill="#2b7bba"/>',
            f'<text x="{left + max(width, unit) + 6:.1f}" y="{y + 14}">'
            f"{rounded(row.ratio, 2)}&#215; {row.peer}</text>",
        ]
    parts += [
        f'<path d="M{left + unit:.1f} {top - 6}V{bottom}" stroke="#1f2328" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.1f}" y="{bottom + 15}" text-anchor="middle">1&#215;</text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
