"""The extras of a Python package, one of which its program may need before it will even start."""

import re

from field_test.docs.reading import is_metadata
from field_test.workflows.lint.shipped import Shipped
from field_test.workflows.lint.snippets import Docs

_MISSING_MODULE = re.compile(r"ModuleNotFoundError|ImportError")
_FOR_A_PROGRAM = re.compile(r"cli|cmd|command(-?line)?|console")


def extras_to_try(shipped: Shipped, docs: Docs, complaint: str) -> list[str]:
    """List the extras that may mend a program which failed with this output, the likeliest first."""
    metadata = next((text for path, text in shipped.texts.items() if is_metadata(path)), "")
    declared = re.findall(r"(?m)^Provides-Extra: *(\S+)", metadata.partition("\n\n")[0])
    likely = _named_in(complaint, shipped.name)
    if _MISSING_MODULE.search(complaint):
        likely += [extra for extra in declared if _FOR_A_PROGRAM.fullmatch(extra)]
        likely += _named_in(docs.text, shipped.name)
    return [extra for extra in dict.fromkeys(likely) if extra in declared]


def _named_in(text: str, package: str) -> list[str]:
    name = re.sub(r"[-_.]+", "[-_.]", package)
    lists = re.findall(rf"(?i){name} ?\[([\w, -]+)\]", text)
    return [extra.strip() for extras in lists for extra in extras.split(",")]
