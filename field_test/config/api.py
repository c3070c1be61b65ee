"""The `[api]` table."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from field_test.config.addresses import Address, Url
from field_test.config.values import Many, Name, Number, TomlTable, Variable

Method = Annotated[Name, AfterValidator(str.upper)]
UrlPath = Annotated[Name, AfterValidator(lambda path: path if path.startswith("/") else f"/{path}")]


class Route(TomlTable):
    """One answer of the stand-in API."""

    method: Method = "GET"
    path: UrlPath = Field(description="May hold * for one path segment.")
    status: Annotated[int, Field(ge=200, le=599), Number] = 200
    json_: JsonValue = Field(default=None, alias="json")
    body: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.json_ is not None and self.body is not None:
            raise ValueError("give 'json' or 'body', not both")
        return self


class Api(TomlTable):
    """A stand-in for the package's web API, started for each attempt."""

    env: Variable | None = Field(default=None, description="The variable that carries the stand-in API's URL.")
    url: Url | None = Field(default=None, description="The real address, which the stand-in then answers.")
    routes: Many[Route] = ()

    @property
    def address(self) -> Address | None:
        return Address.of(self.url) if self.url else None

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.env is None and self.url is None:
            raise ValueError("give 'env', the variable that your package reads, or 'url', its real address")
        if self.address and self.address.path:
            raise ValueError(f"'url' is a whole host, {self.address.origin}. Put {self.address.path} in the routes")
        return self
