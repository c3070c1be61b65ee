"""The agent's messages to the user hold some text."""

from typing import Self

from pydantic import model_validator

from field_test.checks.check import Broken, Scene, Seen, TextCheck, around


class ReplyCheck(TextCheck):
    @model_validator(mode="after")
    def _wants_something(self) -> Self:
        if not self.contains and not self.matches:
            raise ValueError("give 'contains' or 'matches'")
        return self

    def look(self, scene: Scene) -> Seen:
        missing, found = self.patterns(scene), ""
        for piece in scene.said():
            for pattern in list(missing):
                if hit := pattern.search(piece):
                    missing.remove(pattern)
                    found = found or around(hit, scene)
            if not missing:
                return Seen(True, "the reply", self.wording(scene), found)
        if not scene.said_is_whole:
            raise Broken("the agent's messages are too long to be searched whole, and the rest does not hold the text")
        last = "".join(scene.trajectory.messages()[-1:])
        return Seen(False, "the reply", self.wording(scene), scene.quote(last) if last else "no reply")
