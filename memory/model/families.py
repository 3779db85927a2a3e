"""What a model's name tells about it."""

import re

# Every model of these families reads at least 64,000 tokens.
_LARGE_CONTEXT = re.compile(
    r"(?:chat)?gpt-(?:4o|4\.\d|4-turbo|[5-9])|o[1-9](?:-|$)|claude-|gemini-|grok-"
    r"|deepseek-(?:chat|reasoner)"
)
_GPT_VERSION = re.compile(r"gpt-(\d)(?!\d)(?:\.(\d+))?")


def has_large_context(name: str) -> bool:
    """Return whether the name, with or without a vendor before it, is of such a hosted family."""
    name = name.lower().rpartition("/")[2]
    # Local models borrow famous names, but have Ollama's tag or a file's ending.
    is_local = ":" in name or "gguf" in name
    return not is_local and bool(_LARGE_CONTEXT.match(name))


def charges_for_cache_writes(name: str) -> bool:
    """Return whether the name is that of gpt-5.6 or a later model."""
    version = _GPT_VERSION.match(name.lower())
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
