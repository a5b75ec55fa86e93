"""Results as an SVG bar chart of wall times. Each case has its own linear scale."""

from html import escape

from bench.report import case_of

WIDTH, LEFT, LONGEST, ROW = 720, 90, 440, 20
COLOURS = {"lakevac": "#0b6e4f", "floor": "#b8bec4"}
PEER_COLOUR = "#56718c"
STORES = {"simulated": "simulated S3", "minio": "MinIO", "disk": "local disk"}


def text(x, y, words, attributes=""):
    return f'<text x="{x:.0f}" y="{y}"{attributes}>{escape(words)}</text>'


def bar(run, y, slowest):
    length = max(LONGEST * run["wall_s"] / slowest, 1)
    colour = COLOURS.get(run["tool"], PEER_COLOUR)
    note = "" if run["result"] == "exact" else ", unfinished" if run["exit"] is None else ", not exact"
    return [
        text(LEFT - 8, y, run["tool"], ' text-anchor="end"'),
        f'<rect x="{LEFT}" y="{y - 12}" width="{length:.1f}" height="15" fill="{colour}"/>',
        text(LEFT + length + 6, y, f"{float(format(run['wall_s'], '.3g')):,g} s{note}"),
    ]


def draw(runs):
    cases, parts, y = {}, [], 0
    for run in runs:
        if "wall_s" in run:
            cases.setdefault(case_of(run), []).append(run)
    for (shape, files, store), case in cases.items():
        y += ROW * 3 // 2
        parts.append(text(12, y, f"{shape}, {files:,} files, {STORES[store]}", ' font-weight="bold"'))
        for run in sorted(case, key=lambda run: run["wall_s"]):
            y += ROW
            parts += bar(run, y, max(other["wall_s"] for other in case))
    size = f'width="{WIDTH}" height="{y + ROW}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join(
        [start, "<title>Wall time of a vacuum</title>", f'<rect {size} fill="white"/>', *parts, "</svg>\n"]
    )
