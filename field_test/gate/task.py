"""One scenario under one arm: what the agent is asked, with which build, and how that is judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from field_test import checks
from field_test.checks.check import Check
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import Arm, Overridable, Scenario, Variant
from field_test.config.sources import Source, parse_source
from field_test.text import words_of

DEFAULT = "default"
DEFAULT_TIMEOUT = 900.0


@dataclass(frozen=True)
class Task:
    prompt: str
    source: Source
    checks: tuple[Check, ...]
    solution: tuple[str, ...] | None
    replies: tuple[str, ...]
    timeout: float
    env: Mapping[str, str]
    expected_calls: tuple[str, ...]
    ruled_out: tuple[str, ...] | None
    hints: Mapping[str, bool]


def override(key: str, *layers: Overridable) -> Any:
    return next((value for layer in reversed(layers) if (value := getattr(layer, key, None)) is not None), None)


def _overridden(variant: Variant) -> set[str]:
    keys = {
        key
        for key in ("prompt", "source", "fixtures", "solution", "replies", "timeout", "expected_calls", "ruled_out")
        if getattr(variant, key) is not None
    }
    return keys | {f"env.{name}" for name in variant.env} | ({"prompt"} if variant.prompt_file else set())


def make_task(file: ConfigFile, flags: Flags, scenario: Scenario, arm: Arm, source_exists: bool) -> Task:
    config = file.config
    if both := sorted(_overridden(scenario) & _overridden(arm)):
        raise file.error(f"scenario '{scenario.name}' and arm '{arm.name}' both override '{both[0]}'")
    layers = (config, scenario, arm)
    prompts = [file.prompt(layer.prompt_file) if layer.prompt_file else layer.prompt for layer in layers]
    if (prompt := next(filter(None, reversed(prompts)), None)) is None:
        raise file.error("the key 'prompt' (or 'prompt_file') is missing")
    if (source := flags.source or override("source", scenario, arm) or config.package.source) is None:
        raise file.error(
            'the key \'package.source\' is missing. Say which build to test: "." for this folder, or "published"'
        )
    if config.checks is None and scenario.checks is None and scenario.expect_install:
        where = "there are" if scenario.name == DEFAULT else f"scenario '{scenario.name}' has"
        raise file.error(
            f"{where} no checks, so an agent that installs, reads and then refuses would pass. "
            "Add a [[checks]] table, or write checks = [] at the top to accept that"
        )
    parts = [prompt]
    hints: dict[str, bool] = {}
    for addition in (scenario.prompt_append, arm.prompt_append):
        if isinstance(addition, str):
            parts.append(addition)
        elif addition:
            asked = words_of("\n".join(parts))
            hints |= {hint.text: any(words_of(keyword) <= asked for keyword in hint.keywords) for hint in addition}
            parts += [hint.text for hint in addition if hints[hint.text]]
    # The gate's own solution installs the package, which is the wrong move in a control.
    solution = override("solution", *layers) if scenario.expect_install else scenario.solution or ()
    return Task(
        prompt="\n\n".join(part.strip() for part in parts),
        source=parse_source(source, file.folder, must_exist=source_exists),
        checks=checks.parse((*(config.checks or ()), *(scenario.checks or ())), file),
        solution=solution,
        replies=(override("replies", *layers) or ())[: config.max_replies],
        timeout=flags.timeout or override("timeout", *layers) or DEFAULT_TIMEOUT,
        env={**config.env, **scenario.env, **arm.env},
        expected_calls=override("expected_calls", *layers) or solution or (),
        ruled_out=override("ruled_out", *layers),
        hints=hints,
    )
