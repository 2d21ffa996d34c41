"""Says what kind of pattern this is, and only what the cells prove.

inquiry             the ways in
search              looks further and further ahead, until one of these proofs succeeds:
repeats             the whole pattern recurs, perhaps moved
(objects/parts)     it is parts that each recur, and that can never meet
growth              it is engines that recur, and leave such parts behind
evolution           the cells at any generation
naming              the objects that it is made of, and its name
identity, wording   the answer, and the same in words
"""

from gpulife.analysis.identifying.identity import Identity
from gpulife.analysis.identifying.inquiry import LIMIT, SECONDS, identify, inquire

__all__ = ["LIMIT", "SECONDS", "Identity", "identify", "inquire"]
