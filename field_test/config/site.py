"""The `[site]` table."""

from typing import ClassVar
from urllib.parse import unquote, urlsplit

from pydantic import Field, ValidationInfo, field_validator

from field_test.config.addresses import Address, Url
from field_test.config.values import Name, Some, SubjectTable


class Site(SubjectTable):
    """Docs on a website, whose real address the gate answers inside each attempt."""

    evidence_keys: ClassVar = ("url", "docs")
    source_kinds: ClassVar = ("folder", "git", "published")
    source_hint: ClassVar = 'Build the site, and give the folder of its pages, "git:REF" or "published".'

    url: Url = Field(description="The address at which the folder is published.")
    source: Name = Field(description='A folder of built pages, "git:REF" or "published".')
    docs: Some[Name] = Field(description="The pages that count as the docs: paths or globs.")

    @property
    def address(self) -> Address:
        return Address.of(self.url)

    @field_validator("docs")
    @classmethod
    def _from_the_hosts_root(cls, pages: tuple[str, ...], given: ValidationInfo) -> tuple[str, ...]:
        if "url" not in given.data:  # that mistake is reported first
            return pages
        address = Address.of(given.data["url"])
        return tuple(_whole_path(page, address) for page in pages)


def _whole_path(page: str, address: Address) -> str:
    """Spell a page as its path on the host. It may be typed so, or from the site's own path, or as a whole URL."""
    path = page.partition("#")[0]
    if "://" in path:
        parts = urlsplit(path)
        path = parts.path or "/"
        if Address.of(f"{parts.scheme}://{parts.netloc}").host != address.host or not address.holds(unquote(path)):
            raise ValueError(f"{page!r} is not a page of {address}")
    path = "/" + unquote(path).replace("\\", "/").removeprefix("./").lstrip("/")
    if ".." in path.split("/"):
        raise ValueError(f"{page!r} must stay inside the site")
    if address.holds(path):
        return path
    return address.path + path
