"""A run's one random stream."""

from hashlib import blake2b

from fogwalk.learning.component import Component

_WORD = 0xFFFFFFFFFFFFFFFF


class Rng(Component):
    """SplitMix64 (Steele, Lea and Flood): its whole state is one word, so it rewinds for free."""

    _unsigned = ("state",)

    def __init__(self, seed: int) -> None:
        # Hashed, so that neighbouring seeds start far apart on the generator's cycle.
        self.state = int.from_bytes(blake2b(str(seed).encode(), digest_size=8).digest())

    def bits(self) -> int:
        """64 random bits."""
        self.state = word = (self.state + 0x9E3779B97F4A7C15) & _WORD
        word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
        word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
        return word ^ (word >> 31)

    def random(self) -> float:
        """A number from 0 up to, but not including, 1."""
        return int(self.bits() >> 11) * 2.0**-53

    def below(self, count: int) -> int:
        """One of 0 … count − 1, for counts under 2³¹."""
        return (int(self.bits() >> 32) * count) >> 32
