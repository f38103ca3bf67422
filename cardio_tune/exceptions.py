"""The errors that cardio-tune raises on purpose."""

import difflib
from collections.abc import Iterable


class CardioTuneError(Exception):
    """Base class of cardio-tune's errors."""


class InputError(CardioTuneError, ValueError):
    """A file, option or name cannot be used. The message gives the cause and the remedy."""


class SearchError(CardioTuneError, RuntimeError):
    """A search could not produce a result."""


def unknown_name(kind: str, name: object, known: Iterable[str], where: str = "") -> InputError:
    """Build the error for a misspelt name, with the nearest match and the alternatives."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    prefix = f"{where}: " if where else ""
    return InputError(f"{prefix}unknown {kind} {name!r}.{guess} Choose from: {listed}.")
