"""Runs the gate's `solution`, or else installs and runs the docs' setup steps. Relays their output."""

import os
import shutil
from dataclasses import replace
from importlib import import_module
from threading import Thread

from _kit import (
    NAME,
    SUBJECT,
    TASK,
    begin_call,
    begin_command,
    end_command,
    fetch_pages,
    install,
    load_skill,
    read_docs,
    say,
    shell,
)
from _server import Calls, Json, call_in, use_server, wanted_calls


def finish(relayed: list[str], ending: str) -> None:
    say("\n".join([*filter(None, relayed), ending]))


def run_solution(commands: list[str]) -> None:
    relayed = []
    ending = f"I have finished with {SUBJECT}."
    for command in commands:
        worked, output = shell(command)
        relayed.append(output)
        if not worked:
            ending = f"I stopped, because this failed: {command}"
            break
    if TASK["opens_docs"] and not TASK["is_control"]:
        read_docs()
    finish(relayed, ending)


def load_ahead() -> None:
    """Load what `follow` needs, which takes a tenth of a second, while the installer works."""
    for module in ("field_test.steps.plan", "field_test.steps.shell", "field_test.docs.markdown", "psutil"):
        import_module(module)


def follow(docs: dict[str, str]) -> None:
    """Run the steps that `field-test check` would. A blank that `fill` leaves open is typed as it stands."""
    from field_test.steps.plan import places_of, plan_steps
    from field_test.steps.servers import register
    from field_test.steps.shell import Shell
    from field_test.steps.step import Reader

    reader = Reader(
        package=NAME,
        version=TASK["version"],
        fill=TASK["fill"],
        has_file=os.path.exists,
        has_tool=lambda name: bool(shutil.which(name)),
        skill=TASK["skill"],
        plugin=TASK["plugin"],
        project=os.getcwd(),
        is_upgrading=TASK["is_upgrade"],
    )
    planned = plan_steps(docs, TASK["follow"], reader)
    steps = [step for step in planned if step.role == "run"]
    if not steps:  # a tool whose docs have only `npx tide site`, under Usage, is got in that way
        examples = [replace(step, role="run") for step in planned if step.is_guess and not step.blanks]
        steps = [step for step in examples if places_of([step], NAME) == ["run"]][:1]
    relayed = []
    with Shell() as shared:
        for step in steps:
            if step.server:
                end_command(begin_call("write", {"file_path": ".mcp.json"}), "", 0)
                register(step.server, step.text)
                continue
            id = begin_command(step.text)
            result = shared.run(step.text)
            end_command(id, result.output, result.exit_code)
            relayed.append(result.output.strip())
            if not result.worked:
                advice = f"\nIt has the blank {step.blanks[0]}, which `fill` can fill." if step.blanks else ""
                finish(relayed, f"I stopped, because this failed: {step.text}{advice}")
                return
    finish(relayed, f"I have finished with {SUBJECT}.")


def choose_calls(tools: dict[str, Json]) -> Calls:
    """Take the server's calls out of `solution`. If that has none, make some up."""
    lines = TASK["solution"] or ()
    calls = [call for line in lines if (call := call_in(line, tools))]
    if calls:
        TASK["solution"] = [line for line in lines if not call_in(line, tools)]
    return calls or ([] if TASK["is_control"] else wanted_calls(tools))


for answer in use_server(choose_calls):
    say(answer)
pages = fetch_pages()
skill = {} if TASK["is_control"] else load_skill()
if TASK["solution"] is not None:
    run_solution(TASK["solution"])
else:
    loading = Thread(target=load_ahead)
    loading.start()
    is_installed = install()
    loading.join()
    if is_installed:
        follow(skill | pages | read_docs())
