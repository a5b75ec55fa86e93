"""Results as a Markdown table."""

# S3 Standard's list prices in us-east-1, in dollars for 1,000 requests. Deletes are free.
PRICES = {"list": 0.005, "put": 0.005, "get": 0.0004, "head": 0.0004}
COLUMNS = [
    "shape",
    "files",
    "tool",
    "wall s",
    "× lakevac",
    "CPU s",
    "peak MiB",
    "requests",
    "$",
    "result",
]
WIDTHS = [16, 10, 8, 8, 9, 7, 8, 9, 7, 6]
TEXT_COLUMNS = {"shape", "tool", "result"}


def price(requests):
    return round(sum(requests[call] * dollars for call, dollars in PRICES.items()) / 1000, 6)


def verdict(run):
    if run["wrongly_deleted"]:
        return f"deleted {run['wrongly_deleted']:,} needed files"
    if run["exit"] is None:
        return f"stopped at the limit, {run['garbage_left']:,} files left"
    if run["exit"]:
        return f"failed with status {run['exit']}"
    return f"left {run['garbage_left']:,} files" if run["garbage_left"] else "exact"


def case_of(run):
    return run["shape"], run["files"], run["store"]


def row(cells):
    aligned = (
        cell.ljust(width) if name in TEXT_COLUMNS else cell.rjust(width)
        for cell, name, width in zip(cells, COLUMNS, WIDTHS, strict=True)
    )
    return f"| {' | '.join(aligned)} |"


def heading():
    rules = [
        "-" * (w - 1) + ("-" if c in TEXT_COLUMNS else ":") for c, w in zip(COLUMNS, WIDTHS, strict=True)
    ]
    return f"{row(COLUMNS)}\n{row(rules)}"


def line(run, runs):
    """The ratio is to lakevac's last run of the same case among `runs`."""
    ours = [
        r for r in runs if r["tool"] == "lakevac" and case_of(r) == case_of(run) and r["result"] == "exact"
    ]
    facts = dict(run)
    if ours and "wall_s" in run:
        facts["ratio"] = run["wall_s"] / ours[-1]["wall_s"]
    if "requests" in run:
        facts["requests"] = sum(run["requests"].values())
    formats = {
        "shape": "",
        "files": ",",
        "tool": "",
        "wall_s": ".3f" if run.get("wall_s", 1) < 1 else ".2f",
        "ratio": ".2f",
        "cpu_s": ".2f",
        "peak_mib": ",.0f",
        "requests": ",",
        "dollars": ".4f",
        "result": "",
    }
    return row([format(facts[name], spec) if name in facts else "" for name, spec in formats.items()])
