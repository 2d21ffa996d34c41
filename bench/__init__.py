"""Benchmarks. Run them from the checkout, on an idle machine."""

from pathlib import Path

RESULTS = Path("bench-results")
