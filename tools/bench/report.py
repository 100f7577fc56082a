"""Results as Markdown tables, and as a chart."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from runs import Result


@dataclass
class Comparison:
    workload: str
    key: str
    """Of the rate, in each result."""
    ours: Result
    peers: dict[str, Result]
    wheel: Result | None = None

    @property
    def peer(self) -> str:
        """The fastest."""
        return max(self.peers, key=lambda name: self.peers[name][self.key])

    @property
    def ratio(self) -> float:
        return self.ours[self.key] / self.peers[self.peer][self.key]


def rounded(number: float, digits: int = 3) -> str:
    """To a few significant digits, which is all that a timing has."""
    places = digits - 1 - math.floor(math.log10(number))
    return f"{round(number, places):,.{max(places, 0)}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines) + "\n"


def comparison_table(comparisons: Sequence[Comparison]) -> str:
    def cells(row: Comparison) -> list[str]:
        peer = row.peers[row.peer]
        return [
            f"`{row.workload}`",
            rounded(row.ours[row.key]),
            rounded(row.wheel[row.key]) if row.wheel else "",
            row.peer,
            rounded(peer[row.key]),
            rounded(row.ratio),
            f"{row.ours.megabytes:,.0f}",
            f"{peer.megabytes:,.0f}",
        ]

    header = ["Workload", "C++, a second", "The wheel", "Fastest peer", "Its rate", "Ratio"]
    return table([*header, "Peak MB", "Peer's"], map(cells, comparisons))


def peers_table(comparisons: Sequence[Comparison]) -> str:
    def slower_peers(row: Comparison) -> str:
        rates = ((peer[row.key], name) for name, peer in row.peers.items() if name != row.peer)
        return ", ".join(f"{name} {rounded(rate)}" for rate, name in sorted(rates, reverse=True))

    contested = (row for row in comparisons if len(row.peers) > 1)
    rows = [[f"`{row.workload}`", slower_peers(row)] for row in contested]
    return table(["Workload", "Slower peers, a second"], rows) if rows else ""


def chart(comparisons: Sequence[Comparison]) -> str:
    """An SVG image with a bar for each ratio, on a logarithmic scale from the peer's line."""
    left, longest, top, pitch = 160, 360, 44, 26
    unit = longest / math.log(max(2, *(row.ratio for row in comparisons)))
    bottom = top + pitch * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{bottom + 28}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="16" y="24" font-weight="bold">Throughput, as a multiple of the fastest '
        "peer's (log scale)</text>",
    ]
    for place, row in enumerate(comparisons):
        y, width = top + pitch * place, max(math.log(row.ratio), 0) * unit
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{row.workload}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.1f}" height="18" fill="#2b7bba"/>',
            f'<text x="{left + width + 6:.1f}" y="{y + 14}">'
            f"{rounded(row.ratio, 2)}&#215; {row.peer}</text>",
        ]
    parts += [
        f'<path d="M{left} {top - 6}V{bottom}" stroke="#1f2328"/>',
        f'<text x="{left}" y="{bottom + 15}" text-anchor="middle">1&#215;</text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
