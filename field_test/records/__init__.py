"""The typed records that a run stores. docs/results.md describes them field by field."""

from pydantic import BaseModel, ConfigDict

FORMAT = 1


class Record(BaseModel):
    # Schemas are built on first use: most commands touch few of them, and start-up time counts.
    model_config = ConfigDict(frozen=True, defer_build=True)
