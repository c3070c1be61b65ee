"""The last step of a JUnit report, a run's or a check's."""

from xml.etree.ElementTree import Element, indent, tostring

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_document(root: Element) -> str:
    """Give the root and each suite their counts, and spell the whole as XML."""
    for element in (root, *root):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
