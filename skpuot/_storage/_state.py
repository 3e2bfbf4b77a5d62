"""How every public object is pickled."""

from skpuot._storage._migrations import migrate, unnumbered_format
from skpuot._storage._modules import old_record_name
from skpuot._storage._records import Fields, from_records, to_records

FORMAT = 4
_NUMBER = "__format__"


class Stored:
    """Pickles as plain data with a format number, and opens every earlier format."""

    def _state(self) -> Fields:
        """Return what to store."""
        return dict(vars(self))

    def _restore(self, state: Fields) -> None:
        """Take up what `_state` gave."""
        vars(self).update(state)

    def __getstate__(self) -> Fields:
        return to_records(self._state()) | {_NUMBER: FORMAT}

    def __setstate__(self, state: Fields) -> None:
        name, state = _own_name(type(self)), dict(state)
        if (number := state.pop(_NUMBER, None)) is None:
            state = to_records(state, old_record_name)
            number = unnumbered_format(name, state)
        if number > FORMAT:
            raise ValueError(
                f"This {name} was stored by a newer release of skpuot: its format is "
                f"{number}, and this release reads up to {FORMAT}. Upgrade skpuot."
            )
        for old in range(number, FORMAT):
            state = migrate(name, state, old)
        self._restore(from_records(state))


def _own_name(cls: type) -> str:
    """Return the name of our class that a user's class is, or derives from."""
    return next(c.__name__ for c in cls.__mro__ if c.__module__.startswith("skpuot."))
