"""How much text and work one script may take."""

from hub.errors import LimitExceeded

LONGEST_TEXT = 500_000
LONGEST_NUMBER = 1000  # Python refuses to read a whole number of over 4,300 digits.
DEEPEST_NESTING = 32
# A unit is about one column or source handled once.
MOST_WORK = 3_000_000

TOO_DEEP = (
    f"The SQL nests too deep: the limit is {DEEPEST_NESTING} levels. Move parts of it into WITH clauses."
)


class Budget:
    """A short text can ask for much: each WITH clause may double the columns of the one before."""

    def __init__(self) -> None:
        self._left = MOST_WORK

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise LimitExceeded("The SQL is too intricate to trace. Split it, or select fewer columns.")
