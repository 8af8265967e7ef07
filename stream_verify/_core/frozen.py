"""What a frozen dataclass gives, without generating its methods at every start."""

from typing import Any, NoReturn, TypeVar

_Frozen = TypeVar("_Frozen", bound="Frozen")


class Frozen:
    """A subclass annotates its fields. Those with a leading underscore stay out of its repr."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        from dataclasses import FrozenInstanceError

        raise FrozenInstanceError(f"cannot change {name!r}")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in vars(self).items() if not name.startswith("_"))
        return f"{type(self).__name__}({', '.join(fields)})"


def replace(frozen: _Frozen, **changes: Any) -> _Frozen:
    return type(frozen)(**vars(frozen) | changes)
