"""One line of requests.jsonl."""

from field_test.records import Record


class ApiRequest(Record):
    time: str
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: str
    status: int
