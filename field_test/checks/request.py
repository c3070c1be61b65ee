"""The stand-in API saw a request."""

from collections import Counter
from urllib.parse import unquote_plus

from field_test import limits
from field_test.checks.check import Broken, Scene, Seen, TextCheck
from field_test.config.files import ConfigFile
from field_test.config.model import Method, UrlPath
from field_test.config.values import Count
from field_test.records.request import ApiRequest
from field_test.sandbox.tree import path_matches
from field_test.text import plural


def _searchable(request: ApiRequest) -> str:
    headers = (f"{name}: {value}" for name, value in request.headers.items())
    return "\n".join((request.body, request.query, unquote_plus(request.query), *headers))


class RequestCheck(TextCheck):
    """The text is looked for in the body, the query and the headers."""

    method: Method | None = None
    path: UrlPath | None = None
    count: Count | None = None

    def problem(self, file: ConfigFile) -> str | None:
        if "?" in (self.path or ""):
            return "'path' holds a query. Put that part in 'contains'"
        return None if file.config.api else "a request check needs an [api] table"

    def look(self, scene: Scene) -> Seen:
        if scene.requests is None:
            raise Broken(
                f"the stand-in API got more than {limits.size(limits.REQUEST_LOG)} of requests, and logs no more"
            )
        path, patterns = scene.fill(self.path or "/**"), self.patterns(scene)
        sent = [one for one in scene.requests if self.method in (None, one.method) and path_matches(one.path, path)]
        hits = [one for one in sent if all(pattern.search(_searchable(one)) for pattern in patterns)]
        what = " ".join(filter(None, (self.method, path if self.path else "a request")))
        how = f" that would {self.wording(scene)}" if patterns else ""
        often = "" if self.count is None else f" exactly {plural(self.count, 'time')}"
        tally = Counter(f"{one.method} {one.path}" for one in scene.requests).most_common(5)
        found = (
            ", ".join(f"{scene.redactor.excerpt(name)} {plural(count, 'time')}" for name, count in tally)
            or "no request"
        )
        if sent and len(hits) < len(sent):
            found += f"; {len(hits)} with that text; the last body was {scene.quote(sent[-1].body)}"
        return Seen(
            bool(hits) if self.count is None else len(hits) == self.count, "the API", f"get {what}{how}{often}", found
        )
