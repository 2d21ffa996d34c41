"""`Identity`: what a pattern is."""

from dataclasses import dataclass
from typing import Literal

from gpulife.analysis.identifying import wording
from gpulife.analysis.objects.census import CensusEntry
from gpulife.analysis.periods import Growth

Kind = Literal[
    "still life", "oscillator", "spaceship", "gun", "methuselah", "dies", "growing", "unknown"
]
_LONGEST_CODE_IN_WORDS = 60


@dataclass(frozen=True)
class Identity:
    """A field that does not apply is None. `generations` is how far it was followed.

    For a methuselah, `period`, `displacement` and `objects` are those of what it settles into.
    `torus` is the size of the torus on which it was judged, and `reason` why it is "unknown".
    Every other kind is proved. For an unknown one, `growth` is only what its population suggests.
    """

    kind: Kind
    period: int | None = None
    displacement: tuple[int, int] | None = None
    lifespan: int | None = None
    final_population: int | None = None
    apgcode: str | None = None
    proved: bool = False
    generations: int = 0
    name: str | None = None
    objects: tuple[CensusEntry, ...] | None = None
    growth: Growth | None = None
    torus: tuple[int, int] | None = None
    reason: str | None = None

    def __str__(self) -> str:
        words = self._behaviour()
        if self.torus:
            words += ", on its {:,} x {:,} torus".format(*self.torus)
        if self.objects and self.kind == "methuselah":
            words += f". It leaves {wording.objects(self.objects)}"
        elif self.objects:
            words = f"{wording.objects(self.objects)}; as a whole, {words}"
        if self.name:
            words = f"{self.name}, {words}"
        return words

    def _behaviour(self) -> str:
        code = f" ({self.apgcode})" if 0 < len(self.apgcode or "") <= _LONGEST_CODE_IN_WORDS else ""
        motion = wording.motion(self.period, self.displacement) if self.period else ""
        match self.kind:
            case "still life":
                return f"still life{code}"
            case "oscillator" | "gun":
                return f"{self.kind} with period {self.period:,}{code}"
            case "spaceship":
                return f"spaceship that {motion}{code}"
            case "methuselah":
                when = f"at generation {self.lifespan:,} with {self.final_population:,} cells"
                return f"methuselah: settles {when}" + (motion and f", and then {motion}")
            case "dies":
                return f"dies at generation {self.lifespan:,}"
            case "growing" if self.displacement:
                return f"growing linearly: a puffer or rake that {motion}"
            case "growing":
                return f"growing linearly, from several engines that recur every {self.period:,}"
        if self.proved:
            return str(self.reason)
        words = f"undecided after {self.generations:,} generations: {self.reason}"
        return words + (f". So far its growth looks {self.growth}" if self.growth else "")
