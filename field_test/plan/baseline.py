"""`--baseline`: one more arm, which has no docs."""

from dataclasses import replace

from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import Arm
from field_test.plan.task import arms_of

NAME = "no-docs"


def with_baseline(file: ConfigFile, flags: Flags) -> ConfigFile:
    """Add the arm that the flag asks for. It is the first gated arm in all but its docs."""
    if not flags.baseline:
        return file
    arms = arms_of(file, ())
    for arm in arms:
        if arm.name == NAME and arm.docs:
            raise file.error(f"--baseline adds an arm named '{NAME}', and there is one. Give it docs = false")
        if arm.name == NAME:
            return file
    picked = [arm for arm in arms if arm.name in flags.arm] or arms
    model: Arm = next((arm for arm in picked if arm.gate), picked[0])
    added = model.replace(name=NAME, docs=False, gate=False)
    return replace(file, config=file.config.replace(arms=(*arms, added)))


def chosen_arms(flags: Flags) -> tuple[str, ...]:
    """Return the names that `--arm` gives, which `--baseline` adds to."""
    if flags.arm and flags.baseline:
        return (*flags.arm, NAME)
    return flags.arm
