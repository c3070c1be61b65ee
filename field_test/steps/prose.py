"""What the words around a command say of it. These are patterns of English, and each errs towards doubt."""

import re

from field_test.docs import Block, Span

_MARKUP = re.compile(r"[*_]{1,3}|\[!\w+\]|\]\([^)]*\)|[\[\]]|^\W+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z*_`])")
_SEQUENCE = r"((step )?\d+[.:)] |(and |then|next|now|first|finally|lastly|after that|afterwards|also|just|simply),? ?)*"
_MUST = r"(please |you('ll| will)? (must|should|(first |also )?(need|have) to) |make sure (to|you) |be sure to )?"

_OUTPUT = re.compile(
    r"(?i)\b(you('ll| will| should)? (see|get)( this| something like( this)?)?|output( is| will be)?"
    r"|(it|this|which|will|should) (print|output|show|display|return)s?( this| something like( this)?)?"
    r"|(output|result)\b.* (like|similar to)( this)?):?$"
)
_NOT_NOW = re.compile(
    r"(?i)\b(to (uninstall|remove|undo|revert|reset|disable|start over)|(do not|don't|never) (run|use|type))\b"
    r"|^(if|when|in case|should)\b[^,]*\b(fails?|errors?|problems?|issues?|trouble|wrong|not work|doesn't work)\b"
)
_WINDOWS = re.compile(r"(?i)\b(windows|powershell|cmd\.exe)\b")
_UNIX = re.compile(r"(?i)\b(linux|unix|mac ?os|posix|wsl|bash)\b")
_OPTIONAL = re.compile(
    r"(?i)^(if(?! you (haven.t|have not|do not have|don.t have))|unless|optional\w*"
    r"|on (mac ?os|os x|debian|ubuntu|fedora|arch|alpine))\b|\(optional\)"
    r"|\b(you (can|may|could|might) (also|optionally)|for (example|instance)|e\.g\.|to (upgrade|update)"
    r"|from source|nightly|development version|to contribute)(?!\w)"
)
_INSTEAD = re.compile(r"(?i)^(or|alternatively|otherwise)\b")
_EDITS = (
    "add|create|edit|open|put|paste|copy|update|change|modify|replace|insert|append|save|set|configure|import|include"
    "|register|enable|wrap|write|define|place|fill in|sign (up|in)|log ?in|get (an?|your)|obtain|generate|go to|visit"
    "|click|download|rename|move|delete|remove|export|ask"
)
_ASKS_FOR_AN_EDIT = re.compile(
    rf"(?i){_SEQUENCE}((in|to|inside|under|once|after|before|from)\b[^,]*, )?{_MUST}({_EDITS})\b"
)
_NAMES_AN_EDIT = re.compile(rf"(?i)\b({_EDITS})\b")
_FILE_NAME = re.compile(r"(?i)[\w-]*(?<!node)(?<!next)(?<!vue)\.(json|[cm]?[jt]sx?|toml|ya?ml|py|html|css|env|md)\b")
_TELLS_OF_A_FILE = re.compile(r"(?i)\b(writes|creates|generates|adds|produces|written|created|generated|will)\b")
_BY_HAND = re.compile(r"(?i)\b(by hand|manually|dashboard|browser|editor)\b")
# "Add Tide to your app" is a heading in words. An edit has something to edit.
_SOMETHING_TO_EDIT = re.compile(
    r"(?i)`|\w(?<!node)(?<!next)(?<!vue)\.[a-z]{2,4}\b"
    r"|\b(sign|log) ?(up|in)\b|\b(files?|config\w*|settings|dashboard|console|account|keys?"
    r"|tokens?|variables?|code|components?|pages?|scripts?|lines?|snippet|tags?|plugins?|entry|layout"
    r"|by hand|manually)\b"
)
_THEN_RUN = re.compile(r"(?i)(^|, | and )(then|next|after that|afterwards|now|finally|once)\b| and (run|start)\b")
_ASKS_TO_RUN = re.compile(rf"(?i){_SEQUENCE}((to|from|in|after|once) [^,]*, )?{_MUST}(run|execute|type):? $")
_OFFERS_TO_RUN = re.compile(r"(?i)\b(run|running|execute|with|using|via) $|: $")


def sentences(text: str) -> list[str]:
    """Split prose into sentences, without emphasis and links."""
    return [_plain(sentence) for sentence in _SENTENCE_END.split(" ".join(text.split()))]


def _plain(text: str) -> str:
    return _MARKUP.sub("", re.sub(r"\s+", " ", text))


def introduces_output(lead: str) -> bool:
    return bool(_OUTPUT.search(sentences(lead)[-1]))


def is_for_another_time(lead: str) -> bool:
    """Whether a block is for undoing the setup, for when it fails, or not to be run at all."""
    return bool(_NOT_NOW.search(sentences(lead)[-1]))


def is_for_windows(label: str) -> bool:
    last = sentences(label)[-1]
    return bool(_WINDOWS.search(last)) and not _UNIX.search(last)


def is_optional(lead: str) -> bool:
    return bool(_OPTIONAL.search(sentences(lead)[-1]))


def is_instead(lead: str) -> bool:
    """Whether a block is offered in place of the one before it."""
    return bool(_INSTEAD.search(sentences(lead)[-1]))


def asks_for_an_edit(sentence: str) -> bool:
    """Whether a sentence tells its reader to do something by hand."""
    return bool(_ASKS_FOR_AN_EDIT.match(sentence)) and bool(_SOMETHING_TO_EDIT.search(sentence))


def comes_before(paragraph: str, block: Block) -> bool:
    """Whether a paragraph asks for something first. "Create the config:" only says what the block below does."""
    *earlier, last = sentences(paragraph)
    if _THEN_RUN.search(last, 0 if earlier else 1) or (earlier and re.match(r"(?i)run\b", last)):
        return True
    for sentence in filter(asks_for_an_edit, (*earlier, last)):
        file = _FILE_NAME.search(sentence)
        if _BY_HAND.search(sentence) or (file and file[0] not in block.text and not sentence.endswith(":")):
            return True
    return False


def is_to_be_copied(block: Block) -> bool:
    """Whether a block that holds no commands is meant to go into a file of the reader's."""
    words = f"{sentences(block.lead)[-1]} {block.label}"
    if introduces_output(block.lead) or (_TELLS_OF_A_FILE.search(words) and not asks_for_an_edit(words)):
        return False
    return bool(_NAMES_AN_EDIT.search(block.lead) or _FILE_NAME.search(f"{block.lead} {block.label}"))


def asks_to_run(span: Span, is_numbered: bool) -> bool:
    """Whether a sentence plainly orders its inline code to be run, by "Then run", or as the end of a numbered step."""
    before = _plain(span.before)
    if re.search(r"(?i)\b(if|when|unless|optional\w*)\b", before + span.after) or _NOT_NOW.search(before):
        return False
    ends_the_step = is_numbered and re.fullmatch(r"(.*: )?", before) and not re.search(r"\w", span.after)
    return bool(_ASKS_TO_RUN.match(before) or ends_the_step)


def offers_to_run(span: Span) -> bool:
    """Whether a sentence speaks of running its inline code, or has nothing else to say."""
    before = _plain(span.before)
    if _NOT_NOW.search(before):
        return False
    return bool(_OFFERS_TO_RUN.search(before)) or not re.search(r"\w", span.before + span.after)
