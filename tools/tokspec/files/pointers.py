"""JSON Pointers (RFC 6901)."""


def build_pointer(*steps: str | int) -> str:
    """Join `steps` into a pointer: `("model", "vocab", "</s>")` gives `/model/vocab/<~1s>`."""
    text = ""
    for step in steps:
        text += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return text


def split_pointer(text: str) -> list[str]:
    """Return the unescaped keys and indices of the JSON pointer `text`."""
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]


def is_within(inner: str, outer: str) -> bool:
    """Return whether the JSON pointer `inner` equals `outer` or points inside it."""
    return inner == outer or inner.startswith(outer + "/")
