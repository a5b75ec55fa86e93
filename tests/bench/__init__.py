"""The benchmark: see docs/performance.md, and ./dev bench --help."""
