"""One soup under several rules: what becomes of it, and how much is left."""

import gpulife

with gpulife.Universe(128, 128) as universe:
    for name in ("life", "highlife", "day-and-night", "morley", "maze", "seeds", "tlife"):
        universe.rule = name
        universe.randomize(density=0.4, seed=1)
        settled = gpulife.settle(universe, limit=20_000)
        print(f"{name:14}{universe.rule:14}{universe.population:6,} cells  {settled}")
