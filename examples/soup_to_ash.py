"""A soup's density falls from 0.5 toward that of its ash, about 0.029."""

import gpulife

with gpulife.Universe(2048, 2048) as universe:
    universe.randomize(density=0.5, seed=1)
    for _ in universe.every(1200):
        density = universe.population / (universe.width * universe.height)
        print(f"generation {universe.generation:6,}  density {density:.3f}")
        if universe.generation >= 12_000:
            break
