"""NR's sidelink in numbers: its slots, what its resource blocks carry, and what leaks from them.

The tables are those of 3GPP TS 38.214 and TS 38.101-1, as WiLabV2Xsim has them.
"""

import bisect
import math
from typing import NamedTuple

import numpy as np

from colossumo_ros.radio.layout import Floats

SUBCHANNEL = 10  # resource blocks, each of 12 subcarriers


class Spacing(NamedTuple):
    """What follows from the spacing of the subcarriers."""

    slot: int  # µs
    blocks: dict[int, int]  # by the channel's MHz
    pilots: int  # resource elements in a block
    processing: int  # slots that a radio needs to choose a resource and send


SPACINGS = {
    15: Spacing(1000, {10: 52, 20: 106, 40: 216}, pilots=24, processing=3),
    30: Spacing(500, {10: 24, 20: 51, 40: 106}, pilots=18, processing=5),
    60: Spacing(250, {10: 11, 20: 24, 40: 51}, pilots=12, processing=9),
}
# For each modulation's bits in a symbol, its code rates in 1024ths.
_RATES = {
    2: (120, 157, 193, 251, 308, 379, 449, 526, 602, 679),
    4: (340, 378, 434, 490, 553, 616, 658),
    6: (438, 466, 517, 567, 616, 666, 719, 772, 822, 873, 910, 948),
}
_ERROR_VECTORS = {2: 0.175, 4: 0.125, 6: 0.08}  # the most that each modulation may have
_ELEMENTS = 144  # in the 12 symbols of a block that can carry data
_FIRST_CONTROL, _SECOND_CONTROL = 360, 81  # the control message's stages, in elements and in bits
# The bytes that a transport block of up to 3,824 bits can have.
_SMALL_BLOCKS = (
    *range(3, 24),
    *range(24, 49, 2),
    *(51, 54, 57, 60, 63, 66, 69, 72, 76, 80, 84, 88, 92, 96, 101, 106, 111, 116, 123, 129, 133),
    *range(141, 170, 4),
    *range(177, 242, 8),
    *(253, 261, 269, 277, 285, 301, 309, 317, 325, 333, 341, 349, 357, 372, 388, 405, 421, 437),
    *(453, 469, 478),
)


class Mcs(NamedTuple):
    """A modulation and coding scheme."""

    bits: int  # in a symbol
    rate: float

    @property
    def efficiency(self) -> float:
        """The bits of data in a resource element."""
        return self.bits * self.rate

    def holds(self, blocks: int, pilots: int) -> int:
        """Returns the bytes that so many resource blocks carry in one slot."""
        control = _FIRST_CONTROL + math.ceil(_SECOND_CONTROL / self.efficiency)
        bits = self.efficiency * (blocks * (_ELEMENTS - pilots) - control)
        if bits < 24:
            return 0
        if bits <= 3824:
            step = 2 ** max(3, int(math.log2(bits)) - 6)
            return _SMALL_BLOCKS[bisect.bisect_left(_SMALL_BLOCKS, bits // step * step / 8)]
        step = 2 ** (int(math.log2(bits - 24)) - 5)
        checked = max(3840, step * int((bits - 24) / step + 0.5)) + 24  # with its checksum
        code_blocks = math.ceil(checked / (3816 if self.rate <= 0.25 else 8424))
        return int(code_blocks * math.ceil(checked / (8 * code_blocks)) - 3)

    def leakage(self, blocks: int) -> Floats:
        """Returns `Pool.leakage` in a channel of so many blocks, for the worst sender allowed."""
        count = blocks // SUBCHANNEL
        shares, block = np.ones((count + 1, count, count)), np.arange(count * SUBCHANNEL)
        carrier = abs(block - (blocks - 1) / 2) < 1
        for width in range(1, count + 1):
            for first in range(count - width + 1):
                low, length = first * SUBCHANNEL, width * SUBCHANNEL
                away = np.maximum(low - block, block - (low + length - 1))
                skirt = 20 * math.log10(_ERROR_VECTORS[self.bits]) - 3 - 5 * (away - 1) / length
                leaked = 10 ** (np.maximum(skirt, -25 - 10 * math.log10(blocks / length)) / 10)
                mirrored = np.isin(blocks - 1 - block, block[away <= 0])
                for spurious in (mirrored, carrier):
                    leaked[spurious] += 10**-2.5
                each = np.where(away > 0, leaked, 1)
                shares[width, first] = each.reshape(count, SUBCHANNEL).mean(axis=1)
        return shares


SCHEMES = [Mcs(bits, rate / 1024) for bits, rates in _RATES.items() for rate in rates]  # by index
