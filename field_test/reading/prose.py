"""What a heading, a sentence or a file's name suggests about the commands below it.

    >>> cue("On Windows, run:", "windows")
    Guess(kind='windows', line='On Windows, run:', subject='On Windows')

These are patterns of English. So a command that a cue leaves out is still listed, and may still be tried.
"""

import re
from typing import Literal

from field_test.reading.symptoms import Guess
from field_test.reading.table import Patterns, Row

Kind = Literal[
    # Of a heading.
    "setup",
    "aside",  # no part of any setup
    "not-for-users",  # for those who work on the package, have it already, or get it in another way
    "usage",
    "upgrade",  # or of a file's name
    "history",  # may name what is gone
    # Of the name of a file.
    "setup-doc",
    "agent-doc",
    "others-folder",  # holds no doc that was written for the package's users
    # Of the sentence or the comment before a block.
    "output",
    "not-now",
    "fails",
    "windows",
    "unix",
    "optional",
    "instead",
    # Of any sentence.
    "edit",  # it begins with an order to change something
    "editing",  # it speaks of that anywhere
    "editable",
    "file",
    "writes",
    "by-hand",
    "then-run",
    "condition",
    "gone",
    "add-on",
    "other-tool",
    "install-script",
    "not-a-command",  # of the word after a program's name: it begins a sentence, or a line of output
    # Of the words before inline code, or before the name of an install script.
    "order",
    "offer",
    "denial",
    # Of a word in a command.
    "sample",  # the reader is meant to put in their own
]


_THEN = r"^((step )?\d+[.:)] |(and |then|next|now|first|finally|after that|also|just|simply),? ?)*"
_MUST = r"(please |you('ll| will)? (must|should|(first |also )?(need|have) to) |make sure (to|you) |be sure to )?"
_EDITS = (
    "(add|create|edit|open|put|paste|copy|update|change|modify|replace|insert|append|save|set|configure|import|include"
    r"|register|enable|wrap|write|define|sign (up|in)|log ?in|get (an?|your)|generate|go to|visit|click|download)\b"
)
_NO_FRAMEWORK = r"(?<!node)(?<!next)(?<!vue)"  # Next.js is no file

CUES = Patterns[Kind](
    Row("setup", r"(?<![\w/-])(install(ing|ation)?|set(ting)?[ -]?(\w+ )?up)(?![\w-]|\.\w)", "Setting it up"),
    Row("setup", r"\b(get(ting)?[ -]started|quick[ -]?start|scaffolding)\b", "Quick start"),
    Row("aside", r"\b(un-?install|roll(ing)? ?back|undo)|\bremov(e|al|ing)$", "Uninstalling"),
    Row("aside", r"\b(troubleshoot|faq\b|(known|common) (errors|issues|problems))|^if \w+ (fails|goes wrong)", "FAQ"),
    Row("aside", r"^(on |for )?windows\b", "For Windows"),
    Row("not-for-users", r"\b(contribut\w+|develop(ment(?! server)|ing|ers?)|dev setup|hacking)\b", "Contributing"),
    Row("not-for-users", r"\b(from (the )?(source|git\w*)|building|test(s|ing)|nightly|pre-?release)\b", "From source"),
    Row("not-for-users", r"\b(upgrad\w+|updating|migrating|migration guide|change ?log)\b", "Upgrading"),
    Row("not-for-users", r"\b(optional\w*|advanced|docker|windows|completions?|editors?|ci)\b", "Shell completion"),
    Row("usage", r"\b(usage|examples?|api|options|reference|commands|recipes)\b", "Basic usage"),
    Row("history", r"change ?log|release notes|\bhistory$|^what's new|(^|breaking )changes$", "Release notes"),
    Row("upgrade", r"(?<![a-z])(upgrad(e|ing)|migrat(e|ing|ion)|updating)(?![a-z])", "UPGRADING.md"),
    Row("history", r"migrating|migration guide|upgrading", "Migrating from 1.x"),
    Row("setup-doc", r"(?<![a-z])(install(ation)?|set-?up|onboard(ing)?|(quick-?)?start(ed)?)(?![a-z])", "setup.md"),
    Row("agent-doc", r"(^|[-_.])(agents?|agentic|llms?|ai|assistants?)([-_.]|$)", "llms-install"),
    Row("agent-doc", r"(^|[-_.])(claude|gemini|codex|copilot|cursor|opencode)([-_.]|$)", "CLAUDE"),
    Row("agent-doc", r"^(skill|((install|setup)[-_.])?prompt)$", "SKILL"),
    Row("others-folder", r"(^|/)(node_modules|[^/]+\.dist-info|api|reference|templates?|_?vendor|fixtures)/", "api/a"),
    Row("output", r"\byou('ll| will| should)? (see|get)( this| something like( this)?)?:?$", "You should see:"),
    Row("output", r"^((the|example|sample|expected) )?output( is| will be)?:?$", "Example output:"),
    Row("output", r"\b(it|this|which|will|should) (print|output|show|display|return)s?( this)?:?$", "It prints:"),
    Row("output", r"\b(output|result|prints?)\b.* (like|similar to)( this)?:?$", "The result looks like this:"),
    Row("not-now", r"^(if you \w+ )?to (uninstall|remove|undo|revert|reset|disable|start over)\b", "To undo this:"),
    Row("not-now", r"^(do not|don't|never) (run|use|type)( (this|these|it|the following)\b.*|\W*)$", "Never run this:"),
    Row(
        "not-now",
        r"^(if|when|in case|should)\b[^,]*\b(fails?|errors?|problems?|issues?|trouble|wrong|(not|n't) work)\b",
        "If that fails, start again:",
    ),
    Row("fails", r"^(this|that|the following)( \w+)? (will |would )?(fails?|is (rejected|refused))\b", "This fails:"),
    Row("fails", r"\b(is|are|be) (rejected|refused):$|^(wrong|bad|incorrect|\u274c)\W*$", "A digit is refused:"),
    Row("windows", r"(^|\b(on|for|in|under|using|with) |[(\"=])(windows|powershell|cmd\.exe)\b", "On Windows:"),
    Row("unix", r"\b(linux|unix|mac ?os|posix|wsl|bash)\b", "Windows or Linux"),
    Row("optional", r"^(if(?! you (haven.t|have not|do not have|don.t have))|unless|optional\w*)\b", "If you like:"),
    Row("optional", r"^on (mac ?os|os x|debian|ubuntu|fedora|arch|alpine)\b|\(optional\)", "On Debian:"),
    Row("optional", r"\b(you (can|may|could) (also|optionally)|for (example|instance)|e\.g\.)", "You can also run:"),
    Row("optional", r"\b(to (upgrade|update|contribute)|from source|nightly|development version)\b", "To upgrade:"),
    Row("instead", r"^(or|alternatively|otherwise)\b", "Or, to be asked:"),
    Row("edit", rf"{_THEN}((in|to|inside|under|once|after|before|from)\b[^,]*, )?{_MUST}{_EDITS}", "Now edit it."),
    Row("editing", rf"\b{_EDITS}", "Here is what to paste:"),
    Row("editable", rf"`|\w{_NO_FRAMEWORK}\.[a-z]{{2,4}}\b|\b(sign|log) ?(up|in)\b", "Open tide.json"),
    Row("editable", r"\b(file|config\w*|setting|dashboard|console|account|key|token|variable)s?\b", "Get a key"),
    Row("editable", r"\b(code|component|page|script|line|snippet|tag|plugin|entry|layout)s?\b", "Add this line"),
    Row("file", rf"[\w-]*{_NO_FRAMEWORK}\.(json|[cm]?[jt]sx?|toml|ya?ml|py|html|css|env|md)\b", "In tide.json:"),
    Row("writes", r"\b(writes|creates|generates|adds|produces|written|created|generated|will)\b", "It writes this:"),
    Row("by-hand", r"\b(by hand|manually|dashboard|browser|editor)\b", "Make a site in the dashboard."),
    Row("then-run", r"(, | and )(then|next|after that|now|finally|once)\b| and (run|start)\b", "Edit it, then run:"),
    Row("then-run", r"\. (then|next|after that|afterwards|now|finally|once|run)\b[^.]*\W*$", "Edit it. Run:"),
    Row("condition", r"\b(if|when|unless|optional\w*)\b", "Do so if you like."),
    Row("gone", r"\b(was|were|been|is|are) (removed|renamed|dropped|replaced)\b", "It was renamed."),
    Row(
        "gone", r"\b(no longer|formerly|used to be|there is no|has no|(does not|doesn't) exist)\b", "There is no flag."
    ),
    Row("add-on", r"\b(plug-?ins?|extensions?|add-?ons?|extras?)\b", "With the charts plugin:"),
    Row("other-tool", r"\b(np[mx]|pnpm|yarn|bun|node|pipx?|uvx?|poetry|python3?|git|docker|curl)\b(?![.-]\w)", "npm's"),
    Row("install-script", r"(?<![\w-])install(ation)?(-time)?`? (script|hook)|lifecycle script", "an install script"),
    Row("sample", r"(^|[\W_])(my|your|example|sample|demo|foo|acme)|^(app|project|name)$", "my-app"),
    Row("not-a-command", r"^(is|are|was|has|will|can|does|and|or|the|to|for|with|in|on|[a-z]{4,}ed)$|^v\d|\.", "is"),
    Row("order", rf"{_THEN}((to|from|in|after|once) [^,]*, )?{_MUST}(run|execute|type):? $", "Then run "),
    Row("offer", r"\b(run|running|execute|with|using|via) $|: $", "It is installed with "),
    Row("denial", r"(\b(no|not|never|without|nor|zero)|n't)\b[^.,;:!?]{0,40}$", "It has no "),
)

_MARKUP = re.compile(r"\*{1,3}|\b_{1,3}|_{1,3}\b|\[!\w+\]|\]\([^)]*\)|[\[\]]|^\W+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z*_`])")
_LABEL = re.compile(r"(?m)\*\*([^*\n]+)\*\*|^\| *([^|\n]+?) *\||^ *[-*] +([\w:-]+)(?::| [-–—]) ")
_LONGEST = 2000  # characters that are read, from the end


def cue(text: str, kind: Kind) -> Guess[Kind] | None:
    """Return a hint if the text has a cue of this kind. Its subject is the words that matched."""
    return next((Guess(kind, text, match[0]) for _, match in CUES.search(text[-_LONGEST:], kind)), None)


def last_cue(text: str, kind: Kind) -> Guess[Kind] | None:
    """Return a cue of this kind in the last sentence, which is the one that leads up to a block."""
    return cue(sentences(text)[-1], kind)


def sentences(text: str) -> list[str]:
    """Split prose into sentences, without emphasis and links."""
    return [_MARKUP.sub("", sentence) for sentence in _SENTENCE_END.split(" ".join(text.split()))]


def labels_in(markdown: str) -> set[str]:
    """Return what is in bold, and what leads the row of a table or the item of a list."""
    return {"".join(groups).strip("` ") for groups in _LABEL.findall(markdown)}


def is_for_windows(label: str) -> bool:
    """Whether a tab, a comment or a sentence gives what follows to Windows alone."""
    return bool(last_cue(label, "windows")) and not last_cue(label, "unix")


def asks_for_an_edit(sentence: str) -> bool:
    """Whether a sentence tells its reader to do something by hand. "Add Tide to your app" names nothing to edit."""
    return bool(cue(sentence, "edit") and (cue(sentence, "editable") or cue(sentence, "by-hand")))


def comes_before(paragraph: str, code: str) -> bool:
    """Whether a paragraph asks for an edit before its block is run, and does not merely describe the block."""
    said = sentences(paragraph)
    if cue(" ".join(said[-2:]), "then-run"):
        return True
    for sentence in filter(asks_for_an_edit, said):
        file = cue(sentence, "file")
        if cue(sentence, "by-hand") or (file and file.subject not in code and not sentence.endswith(":")):
            return True
    return False


def is_to_be_copied(lead: str, label: str) -> bool:
    """Whether a block that holds no commands is meant to go into a file of the reader's."""
    words = f"{sentences(lead)[-1]} {label}"
    if last_cue(lead, "output") or (cue(words, "writes") and not asks_for_an_edit(words)):
        return False
    return bool(cue(lead, "editing") or cue(f"{lead} {label}", "file"))


def stance_on_code(before: str, after: str, *, is_numbered: bool) -> Literal["order", "offer", "mention"]:
    """Say whether a sentence orders its inline code to be run, speaks of running it, or only names it."""
    lead = f"{' '.join(sentences(before))} ".lstrip()
    ends_there = not any(map(str.isalnum, after))
    if cue(lead, "not-now"):
        return "mention"
    is_a_numbered_step = is_numbered and ends_there and (not lead or lead.endswith(": "))
    if (cue(lead, "order") or is_a_numbered_step) and not cue(lead + after, "condition"):
        return "order"
    return "offer" if cue(lead, "offer") or (ends_there and not lead) else "mention"
