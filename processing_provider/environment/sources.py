"""Where packages come from. uv does not read pip's settings, so the user's are handed on to it."""

from __future__ import annotations

import ast
import re

_UV_VARIABLES = {
    "index-url": ["UV_DEFAULT_INDEX"],
    "extra-index-url": ["UV_INDEX"],
    "find-links": ["UV_FIND_LINKS"],
    "trusted-host": ["UV_INSECURE_HOST"],
    "cert": ["SSL_CERT_FILE"],
    "client-cert": ["SSL_CLIENT_CERT"],
    "proxy": ["HTTP_PROXY", "HTTPS_PROXY"],
}


def pip_settings(config_list: str) -> dict[str, str]:
    """What applies to `pip install`, from the output of `pip config list`."""
    return {
        name: ast.literal_eval(value.strip())
        for section in ("global", "install", ":env:")
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.+)", config_list, re.MULTILINE)
    }


def uv_variables(settings: dict[str, str]) -> dict[str, str]:
    variables = {"UV_SYSTEM_CERTS": "1", "UV_HTTP_TIMEOUT": "180"}
    for name, value in settings.items():
        if name in ("extra-index-url", "trusted-host", "find-links"):
            value = ("," if name == "find-links" else " ").join(value.split())
        if value:
            variables.update(dict.fromkeys(_UV_VARIABLES.get(name, []), value))
    if "UV_INDEX" in variables:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip treats extra indexes
    return variables


def uv_options(settings: dict[str, str]) -> list[str]:
    return ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []


def cpu_torch(index_versions: str) -> str:
    """The argument that gets Linux a CPU build of torch, in place of the usual one with several GB of CUDA.

    That is the newest in the user's own sources, by the output of `pip index versions`, or else PyTorch's own.
    """
    builds = re.findall(r"\b\d[\d.]*\+cpu\b", index_versions.partition("Available versions:")[2].partition("\n")[0])
    return f"torch=={builds[0]}" if builds else "--torch-backend=cpu"
