"""The rule undocumented-host: hosts that the code may talk to. A link that it only shows to people is not one."""

import re
from collections.abc import Iterator

from field_test.text import plural
from field_test.workflows.lint.lines import line_at
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.scripts import install_scripts
from field_test.workflows.lint.shipped import Shipped, language
from field_test.workflows.lint.snippets import Docs

_HOST = r"(?P<host>(?:[a-z0-9][a-z0-9-]{0,62}\.)+[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?![\w-]|\.[\w${%])"
_URL = re.compile(
    rf"(?i)\b(?:https?|wss?|ftps?|git|ssh):\\?/\\?/(?:[^\s/@\"'`]{{1,200}}@)?(?:(?:\$?\{{[^{{}}\s]*\}}|%s)[\w-]*\.)?{_HOST}"
    r"(?P<rest>[^\s\"'`]{0,300})"
)
# A host with no scheme, where a setting or a call shows that it is one.
_BARE = re.compile(
    r"""(?i)(?:(?:host|host_?name|endpoint)["']?(?:: *str)? *[:=] *"""
    r"""|(?:connect(?:ion)?|create_connection)\(\(?(?:\d+, *)?)"""
    rf"""["'`]{_HOST}(?::\d+)?["'`]"""
)
# Each matches strings too, so that a comment's mark inside a string starts none.
_JS = re.compile(
    r"""(?P<comment>(?<![:\\])//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
    r"""|(?<=[=(,:!&|?]) ?/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/""",
    re.DOTALL,
)
_PYTHON = re.compile(
    r"""(?P<comment>\#[^\n]*|(?:\A|(?<=[^(,=\[\\]\n))[ \t]*[rRuU]?(?:\"\"\".*?\"\"\"|'''.*?'''))"""
    r"""|\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
_HASH = re.compile(r"(?m)(?P<comment>(?:^|(?<=\s))#.*)")
_COMMENTS = {
    "js": _JS,
    "python": _PYTHON,
    "shell": _HASH,
    "data": _HASH,
    "html": re.compile(r"(?s)(?P<comment><!--.*?-->)"),
}

_NOT_RUN = re.compile(
    r"(^|/)(tests?|__tests__|examples?)/|\.(test|spec)\.\w+$|\.d\.[cm]?ts$|\.dist-info/"
    r"|(^|[/.-])(lock|shrinkwrap)\.(json|ya?ml|toml)$"
)
# URLs that only identify a format. A list that holds one is a list of such names.
_FORMATS = r"(?:www\.)?(?:w3|json-schema|purl|schema)\.org|schemas\.[\w.-]+|ns\.adobe\.com"
_URL_LIST = re.compile(r"""(?:["'`]https?://[^\s"'`]*["'`]\s*,?\s*){2,}""")
_NO_SERVER = re.compile(rf"(.*\.)?(localhost|invalid)|127\..*|0\.0\.0\.0|(www\.)?example\.(com|org|net)|{_FORMATS}")
# The next four are tried on the text before a URL, and _PAGE on the URL itself.
_REQUEST = re.compile(
    r"""(?i)(\b(fetch|urlopen|request|get|post|put|axios|got|WebSocket|sendBeacon|import|connect)\(\s*f?["'`]"""
    r"""|\b(curl|wget|git clone|iwr|Invoke-\w+)\b[^\n]*|\bsrc=\\?["']?)$"""
)
_OPENS_STRING = re.compile(r"""["'`](git\+)?$""")
_SHOWN = re.compile(
    r"""(?i)(\b(\w*(docs?|documentation|homepage|website|help|issues?|bugs|licen[cs]e|link|href)_?(ur[il])?"""
    r"""|repository|\w*(namespace|_ns|logo|icon)|__url__|\$?schema|\$id|xmlns\S*)["']?\s*[:=]"""
    r"""|\b(log|warn|error|info|print|echo)\()\s*f?\\?["'`]$"""
)
_SETTING = re.compile(r"""(?i)(endpoint|host|server|api|dsn|base|telemetry|registry|webhook)\w*["']?\s*[:=]\s*["']?$""")
_PAGE = re.compile(
    r"(?i)^(docs?|developer|wiki)\.|\.readthedocs\.|/(docs?|issues|pull|blob|tree|wiki|blog)(/|$)|#\w|\.(html?|md)$"
)


def check_hosts(shipped: Shipped, docs: Docs) -> Iterator[LintFinding]:
    """Find each host that the docs omit, at the first place that names it."""
    for host, places in _places(shipped).items():
        if _is_mentioned(host, docs.text):
            continue
        (file, line), *others = dict.fromkeys(places)
        more = f" and in {plural(len(others), 'other place')}" if others else ""
        message = f"the code names this host here{more}, and the docs never do"
        yield LintFinding(rule="undocumented-host", subject=host, file=file, line=line, message=message)


def _places(shipped: Shipped) -> dict[str, list[tuple[str, int]]]:
    """The files and lines that name each host."""
    places: dict[str, list[tuple[str, int]]] = {}
    for script in install_scripts(shipped):
        for host, _ in _hosts(script.command, "shell"):
            places.setdefault(host, []).append((script.file, script.line))
    for path, text in shipped.code.items():
        kind = language(path, text)
        if kind is None or _NOT_RUN.search(path):
            continue
        for host, offset in _hosts(text, kind):
            places.setdefault(host, []).append((path, line_at(text, offset)))
    return places


def _is_mentioned(host: str, text: str) -> bool:
    """Whether the text has its whole name, or `*.parent`. A link to the vendor's site discloses no telemetry host."""
    labels = host.split(".")
    wildcards = [".".join(["*", *labels[start:]]) for start in range(len(labels) - 1)]
    names = [host, f"www.{host}", host.removeprefix("www."), *wildcards]
    return any(re.search(rf"(?i)(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text) for name in names)


def _hosts(text: str, kind: str) -> Iterator[tuple[str, int]]:
    """Each host in a text of this language, with its offset."""
    # Blanked rather than cut, so that offsets still give lines.
    code = _COMMENTS[kind].sub(_blank_comment, text)
    code = _URL_LIST.sub(_blank_format_names, code)
    urls = [match for match in _URL.finditer(code) if _may_be_requested(match, kind)]
    for match in sorted([*urls, *_BARE.finditer(code)], key=lambda match: match.start()):
        host = match["host"].lower()
        if not _NO_SERVER.fullmatch(host):
            yield host, match.start("host")


def _blank_comment(match: re.Match[str]) -> str:
    if match["comment"]:
        return " " * len(match[0])
    return match[0]


def _blank_format_names(urls: re.Match[str]) -> str:
    if re.search(f"//(?:{_FORMATS})", urls[0]):
        return " " * len(urls[0])
    return urls[0]


def _may_be_requested(url: re.Match[str], kind: str) -> bool:
    """Whether what stands around a URL makes it an address, and not a link for people."""
    before = url.string[max(0, url.start() - 200) : url.start()]
    if kind == "data":
        return bool(_SETTING.search(before))
    if _REQUEST.search(before):
        return True
    if _SHOWN.search(before) or _PAGE.search(url["host"] + url["rest"]):
        return False
    if kind == "shell":
        return bool(re.search(r"""\w(=|:-)["']?$""", before))
    # An address is a string of its own. In the middle of one, it is part of a message.
    return bool(_OPENS_STRING.search(before)) and not url.string.startswith(" ", url.end())
