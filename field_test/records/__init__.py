"""The typed records that a run stores. docs/results.md gives an overview."""

from sys import intern
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

FORMAT = 1


class Record(BaseModel):
    """A frozen value that is stored as JSON."""

    # Schemas are built on first use: most commands touch few of them, and start-up time counts.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed. Unlike `model_copy`, it checks their names and values."""
        unknown = changes.keys() - type(self).model_fields.keys()
        if unknown:
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)!r}")
        return self.model_validate({**self.__dict__, **changes})

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """Unpickle a record, with field names that all records share. Copies would be a quarter of a run's memory."""
        state["__dict__"] = {intern(name): value for name, value in state["__dict__"].items()}
        state["__pydantic_fields_set__"] = set(map(intern, state["__pydantic_fields_set__"]))
        super().__setstate__(state)
