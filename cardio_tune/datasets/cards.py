"""Finding cards: the built-in ones by name, and users' own by path."""

from pathlib import Path
from typing import Any

from cardio_tune._resources import DATA
from cardio_tune.exceptions import unknown_name
from cardio_tune.inputs.card import Card
from cardio_tune.inputs.documents import parse, read_yaml

_PROVENANCE = ("name", "title", "population", "home", "licence", "credit", "notes")


def builtin_names() -> list[str]:
    return sorted(path.stem for path in DATA.glob("*.yaml"))


def builtin_card_path(name: str) -> Path:
    if name not in builtin_names():
        raise unknown_name("dataset", name, builtin_names())
    return DATA / f"{name}.yaml"


def read_card(path: Path) -> Card:
    """Read a card. Its `extends` key names a built-in card that supplies the keys it omits."""
    return parse(Card, _with_inherited_keys(path), str(path))


def _with_inherited_keys(path: Path) -> dict[str, Any]:
    content = read_yaml(path)
    parent = content.pop("extends", None)
    inherited = _with_inherited_keys(builtin_card_path(parent)) if parent else {}
    if "files" in content and path.parent != DATA:
        # Other patients have another source and licence.
        inherited = {key: it for key, it in inherited.items() if key not in _PROVENANCE}
    return {"name": path.stem} | inherited | content
