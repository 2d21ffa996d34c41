"""What a pattern does: settling, identifying and recording, on `Universe`'s public methods."""

from gpulife.analysis.identifying import Identity, identify
from gpulife.analysis.settling import Settled, settle

__all__ = ["Identity", "Settled", "identify", "settle"]
