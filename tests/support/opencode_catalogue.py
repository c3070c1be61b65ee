"""Prints field_test/agents/opencode.json, from the catalogue of providers inside the opencode of `make tools`."""

import json
import re

from tests.support.tools import TOOLS

PROVIDER = re.compile(rb'\{id:"([\w.-]+)",env:(\[[^\]]*\]),npm:"([^"]+)"(?:,api:"([^"]+)")?')
PER_MODEL_ADDRESS = re.compile(rb"provider:\{(npm|api):")
FORMATS = {
    b"@ai-sdk/anthropic": "anthropic",
    b"@ai-sdk/google": "gemini",
    b"@ai-sdk/openai": "openai",
    b"@ai-sdk/openai-compatible": "openai",
    b"@openrouter/ai-sdk-provider": "openai",
}
# The catalogue leaves these to each provider's SDK.
URLS = {
    "anthropic": "https://api.anthropic.com/v1",
    "google": "https://generativelanguage.googleapis.com/v1beta",
    "openai": "https://api.openai.com/v1",
}


def catalogue():
    """Each provider's variables and address, and its wire format if one address and one key serve all its models."""
    binary = (TOOLS / "agents/node_modules/opencode-ai/bin/opencode.exe").read_bytes()
    found = list(PROVIDER.finditer(binary))
    providers = {}
    for match, following in zip(found, [*found[1:], None], strict=True):
        name, env, url = match[1].decode(), json.loads(match[2]), (match[4] or b"").decode()
        if name in providers:  # the binary holds the catalogue twice
            break
        providers[name] = {"env": env}
        url = URLS.get(name, url)
        if url and "${" not in url:
            providers[name]["url"] = url.rstrip("/")
            is_uniform = not PER_MODEL_ADDRESS.search(
                binary, match.end(), following.start() if following else len(binary)
            )
            if match[3] in FORMATS and is_uniform:
                providers[name]["format"] = FORMATS[match[3]]
    return providers


if __name__ == "__main__":
    rows = [f"{json.dumps(name)}: {json.dumps(provider)}" for name, provider in sorted(catalogue().items())]
    print("{\n" + ",\n".join(rows) + "\n}")
