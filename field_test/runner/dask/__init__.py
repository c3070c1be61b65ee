"""Attempts on a Dask cluster, whose workers share no disk and no keys with this machine."""
