"""The random generator in each slot: Marsaglia's 32-bit xorshift."""

import hashlib

_MASK = 0xFFFF_FFFF


def derive_seed(*parts: object) -> int:
    """A 32-bit seed that depends on `parts` alone. It is never 0, where xorshift stays."""
    digest = hashlib.blake2s(repr(parts).encode(), digest_size=4).digest()
    return int.from_bytes(digest, "little") or 1


def check_seed(seed: int) -> int:
    if not 1 <= seed <= _MASK:
        raise ValueError(f"a slot's seed must be 1 to 2^32 - 1, not {seed}; see derive_seed")
    return seed


class Generator:
    def __init__(self, seed: int) -> None:
        self.word = check_seed(seed)

    def draw(self) -> int:
        """32 random bits."""
        x = self.word
        x ^= (x << 13) & _MASK
        x ^= x >> 17
        x ^= (x << 5) & _MASK
        self.word = x
        return x

    def below(self, count: int) -> int:
        """A number from 0 to `count` - 1."""
        return (self.draw() >> 16) * count >> 16
