"""The one reader of docs. Nothing else in the gate knows how a doc is marked up.

    doc = read_doc("README.md", text)
    for block in doc.section("Setup").blocks:
        for command in commands_in(block):
            print(command.line, command.text)

`markdown`, `rst` and `html` turn a text into the flat `parts` of a `Doc`. `commands` finds what a reader would type,
`blanks` what they would have to fill in, and `origins` the line of the source tree that a shipped line came from.
"""

from field_test.docs.commands import WrittenCommand, all_commands, commands_in
from field_test.docs.parts import Block, Doc, Heading, Paragraph, Span
from field_test.docs.reading import is_agent_doc, is_readme, read_doc
from field_test.reading.blanks import blanks_in
