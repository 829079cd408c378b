"""The replica writes this module beside sitecustomize."""

PATHS: dict[str, str]
