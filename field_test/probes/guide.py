"""What the docs show of the package: its samples, the programs that they call, and what they install."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from field_test.docs import Block, Doc, Heading, all_commands, read_doc
from field_test.probes.code import Sample
from field_test.probes.package import Installed
from field_test.reading import samples as guesses
from field_test.reading.managers import is_same_name, name_in
from field_test.reading.shell import Invocation, invocations, uses_in

_UNMARKED = ("", "text", "console", "default")
_LONGEST_SAMPLE = 100_000  # characters


@dataclass(frozen=True)
class ShownCall:
    """A program that a block of the docs runs."""

    doc: str
    line: int
    text: str
    invocation: Invocation


@dataclass(frozen=True)
class Guide:
    """All of the docs together."""

    text: str  # without the headers of a wheel's METADATA
    samples: Sequence[Sample]  # each with only its imports of the package
    calls: Sequence[ShownCall]
    installs: Sequence[str]  # as they are typed, in order: `tide[cli]`, `react@19`

    def imports(self, module: str) -> bool:
        return any(found.module == module for sample in self.samples for found in sample.code.imports)

    def runs(self, program: str) -> bool:
        return any(call.invocation.program == program for call in self.calls)

    def extras_installed(self, package: str) -> list[str]:
        """Return `cli` and `store` where the docs' first install of the package is of `tide[cli,store]`."""
        first = next((spec for spec in self.installs if is_same_name(name_in(spec), package)), "")
        return first.partition("[")[2].partition("]")[0].replace(",", " ").split()

    def installs_a_plugin_of(self, package: str) -> bool:
        """Whether the docs install such a name as `tide-redis`, which may put modules inside `tide`."""
        stem = f"{canonicalize_name(package)}-"
        return any(canonicalize_name(name_in(spec)).startswith(stem) for spec in self.installs)

    def has_installed(self, module: str, besides: str) -> bool:
        others = [name for name in map(name_in, self.installs) if not is_same_name(name, besides)]
        return any(guesses.may_provide(name, module) for name in others)


def read_guide(texts: Mapping[str, str], package: Installed) -> Guide:
    """Read each doc, given by its shipped path."""
    docs = [read_doc(path, text) for path, text in texts.items()]
    calls, installs = [], []
    for doc in docs:
        for command in all_commands(doc):
            installs += [word for use in uses_in(command.text) if use.action == "install" for word in use.words]
            is_of_the_past = guesses.is_of_the_past([heading.title for heading in command.headings], "", "")
            if command.kind in ("typed", "unmarked", "configured") and not is_of_the_past:
                calls += [ShownCall(doc.path, command.line, command.text, call) for call in invocations(command.text)]
    text = "\n\n".join(part.text for doc in docs for part in doc.parts if not isinstance(part, Heading))
    return Guide(text, [sample for doc in docs for sample in _samples(doc, package)], calls, installs)


def _samples(doc: Doc, package: Installed) -> list[Sample]:
    """List the blocks that use the package, by an import of their own or by the name that an earlier one gave it."""
    bound = package.known_names()
    found = []
    for block in doc.blocks:
        if block.language not in (*package.languages, *_UNMARKED) or len(block.text) > _LONGEST_SAMPLE:
            continue
        code = package.read_sample(block.text, bound)
        own = tuple(one for one in code.imports if package.owns(one.module))
        if own:
            code = replace(code, imports=own)
            found.append(Sample(doc.path, block.line, block.text, block.language, code, _is_of_the_past(block)))
    return found


def _is_of_the_past(block: Block) -> bool:
    headings = [heading.title for heading in block.headings]
    return guesses.is_of_the_past(headings, f"{block.lead}\n{block.label}", block.text)
