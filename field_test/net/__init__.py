"""The loopback servers of an attempt: the stand-in API, the registry and the proxy."""
