"""Asking a model server on this machine, before any attempt, whether it runs and has the model."""

import httpx2

from field_test.errors import GateError
from field_test.relay.route import ProviderRoute

_SECONDS = 10
_MOST_NAMED = 10


def check_local_server(route: ProviderRoute, model: str) -> None:
    """Raise `GateError` if nothing listens at a base URL with OpenAI's API, or the server refuses the model."""
    url = httpx2.URL(route.url.strip())
    if url.scheme != "http":  # a gateway, then, whose certificates only the relay knows
        return
    where = f"http://{url.netloc.decode()}"
    keys = [key.strip() for key in route.keys.values() if key.strip()]
    headers = {"Authorization": f"Bearer {keys[0]}"} if keys else {}
    with httpx2.Client(base_url=url, headers=headers, timeout=_SECONDS, trust_env=False) as server:
        try:
            models = [str(entry["id"]) for entry in server.get("models").json()["data"] or ()]
            if not model or model in models or _answers_to(server, model):
                return
        except httpx2.ConnectError:
            advice = f"Start it, or mend {route.url_variables[0]}"
            raise GateError(f"no model server is running at {where}. {advice}") from None
        except (httpx2.HTTPError, ValueError, LookupError, TypeError):
            return  # it is slow, or lists no models: the first attempt will tell
    advice = f"It has: {', '.join(models[:_MOST_NAMED]) or 'none'}. With Ollama, get one by `ollama pull {model}`"
    raise GateError(f"the server at {where} has no model '{model}'. {advice}")


def _answers_to(server: httpx2.Client, model: str) -> bool:
    """Ask for one token. A server may take a name that it does not list: llama.cpp takes any."""
    request = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    return server.post("chat/completions", json=request).status_code not in (400, 404)
