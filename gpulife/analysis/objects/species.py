"""`Species`: what an object is, whatever its place, phase and orientation."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpulife.analysis.objects.census import ObjectKind
from gpulife.analysis.objects.keys import keys_of, picture_of, points_of
from gpulife.analysis.objects.look import Look
from gpulife.cells.packed import Integers
from gpulife.formats import apgcode
from gpulife.patterns import names
from gpulife.rules import Rule

LARGEST_SPELT = 1 << 22  # cells in the bounding box, times the period
_LARGEST_REMEMBERED = 256


class Species(NamedTuple):
    apgcode: str
    """For an object too large to spell, Catagolue's `ov_s`, `ov_p` or `ov_q` and the number."""
    name: str | None
    kind: ObjectKind
    period: int
    displacement: tuple[int, int]
    """In a period, with the larger first and no signs, so that it is the same in any direction."""


def species_of(xs: Integers, ys: Integers, rule: Rule) -> Species:
    """For the cells of an object, in reading order and from its own top-left."""
    keys = keys_of(xs, ys)
    return (
        _of_shape(keys.tobytes(), rule)
        if len(keys) <= _LARGEST_REMEMBERED
        else _species(keys, rule)
    )


@lru_cache(maxsize=1 << 14)
def _of_shape(keys: bytes, rule: Rule) -> Species:
    """Only one of a shape's eight orientations is studied."""
    xs, ys = points_of(np.frombuffer(keys, np.int64))
    favourite = min(
        np.sort(keys_of(across - across.min(), down - down.min())).tobytes()
        for one, other in ((xs, ys), (ys, xs))
        for across in (one, -one)
        for down in (other, -other)
    )
    if favourite != keys:
        return _of_shape(favourite, rule)
    return _species(np.frombuffer(keys, np.int64), rule)


def _species(keys: Integers, rule: Rule) -> Species:
    xs, ys = points_of(keys)
    area = max(int(np.ptp(xs) + 1) * int(np.ptp(ys) + 1), 1024)
    look, pictures = Look(keys, rule), []
    while not look.age or not look.has_the_shape_of(keys):
        if area * (look.age + 1) <= LARGEST_SPELT:
            pictures.append(picture_of(look.keys))
        stepped = look.step()
        assert stepped, "it was run through its period when it was found"

    period = look.age
    short, long = sorted(abs(int(moved[0])) for moved in points_of(look.keys[:1] - keys[0]))
    kind: ObjectKind
    if long:
        kind, prefix = "spaceship", f"q{period}"
    elif period > 1:
        kind, prefix = "oscillator", f"p{period}"
    else:
        kind, prefix = "still life", f"s{len(keys)}"
    code = apgcode.canonical(f"x{prefix}", pictures) if len(pictures) == period else f"ov_{prefix}"
    return Species(code, names.by_apgcode().get(code), kind, period, (long, short))
