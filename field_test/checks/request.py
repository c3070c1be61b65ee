"""The stand-in API saw a request."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from field_test import limits
from field_test.checks.check import Broken, CheckContext, CheckOutcome, Needs, TextCheck
from field_test.checks.request_text import searchable
from field_test.config.api import Method, UrlPath
from field_test.config.files import ConfigFile
from field_test.config.values import Count
from field_test.records.request import ApiRequest
from field_test.sandbox.tree import path_matches
from field_test.text import plural

_GZIP_AS_TEXT = "\x1f\ufffd"  # how such a body begins in an older run
_WHOLE_URL = re.compile(r"/(https?://|\{\{api_url\}\})")
_NAMED_SEGMENT = re.compile(r"/(:\w+|\{\w+\}|<[\w:]+>)(/|$)")


class RequestCheck(TextCheck):
    """The stand-in API got a request. Text is looked for in the body, the query and the headers."""

    method: Method | None = None
    path: UrlPath | None = None
    count: Count | None = None

    def problem(self, file: ConfigFile) -> str | None:
        path = self.path or ""
        if "?" in path:
            return "'path' holds a query. Put that part in 'contains'"
        if _WHOLE_URL.match(path):
            return "'path' is a whole URL. Give only the part after the host, such as \"/sites\""
        if _NAMED_SEGMENT.search(path):
            return "'path' has a named segment, which would match only itself. Write * for any one segment"
        if self.method and not re.fullmatch(r"[A-Z-]+", self.method):
            return "'method' must be one method, such as \"POST\". Leave it out for any"
        if file.config.api is None:
            return "a request check needs an [api] table"
        return None

    def _wants_nothing(self) -> bool:
        return self.count == 0

    def needs(self) -> Needs:
        return Needs(requests=True, searches_text=self.seeks_text)

    def _rests_on_absence(self, *, holds: bool) -> bool:
        return self.count is not None or not holds

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        if context.requests is None:
            raise Broken(
                f"the stand-in API got more than {limits.size(limits.REQUEST_LOG)} of requests, and logs no more"
            )
        addressed = [request for request in context.requests if self._is_addressed(request, context)]
        misses = self._without_the_text(addressed, context)
        hits = len(addressed) - len(misses)
        # One hit settles a check with no count, and one too many settles a count.
        if hits <= (self.count or 0):
            _require_bodies(misses)
        found = _tally(context.requests, context)
        if misses:
            found += f"; {hits} with that text; the last body was {context.quote_found(addressed[-1].body)}"
        holds = hits > 0 if self.count is None else hits == self.count
        return CheckOutcome(holds, "the API", self._claim(context), found)

    def _is_addressed(self, request: ApiRequest, context: CheckContext) -> bool:
        if self.method not in (None, request.method):
            return False
        return self.path is None or path_matches(request.path, unquote(context.fill(self.path)))

    def _without_the_text(self, requests: Sequence[ApiRequest], context: CheckContext) -> list[ApiRequest]:
        if not self.seeks_text:
            return []
        patterns = self.patterns(context)
        sought = "\n".join((*self.contains, *self.matches)).replace("\\-", "-")
        misses = []
        for request in requests:
            text = searchable(request, sought)
            if not all(pattern.search(text) for pattern in patterns):
                misses.append(request)
        return misses

    def _claim(self, context: CheckContext) -> str:
        words = ["get"]
        if self.method:
            words.append(self.method)
        words.append(context.fill(self.path or "a request"))
        if self.seeks_text:
            words.append(f"that would {self.wording(context)}")
        if self.count is not None:
            words.append(f"exactly {plural(self.count, 'time')}")
        return " ".join(words)


def _require_bodies(requests: Sequence[ApiRequest]) -> None:
    """Break the check if the text may be in a body that could not be read."""
    for request in requests:
        if request.unreadable:
            raise Broken(f"cannot judge: the body of {request.method} {request.path} {request.unreadable}")
        if request.body.startswith(_GZIP_AS_TEXT):
            raise Broken(f"cannot judge: the body of {request.method} {request.path} was stored still compressed")


def _tally(requests: Sequence[ApiRequest], context: CheckContext) -> str:
    """Name the most frequent requests."""
    counts = Counter(f"{request.method} {request.path}" for request in requests)
    named = [f"{context.redactor.excerpt(name)} {plural(count, 'time')}" for name, count in counts.most_common(5)]
    return ", ".join(named) or "no request"
