"""The Jinja environment, in which a rendering depends on its inputs alone."""

import re
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from .bytecode import bytecode_cache

_OPTIONS: dict[str, Any] = {
    "extensions": ["jinja2.ext.do"],
    "trim_blocks": True,
    "lstrip_blocks": True,
    "optimized": False,  # folding constants takes longer than it saves
}
# How Python prints a generator, a method or a function, alone or inside other text.
_OBJECT = re.compile(r"<(?:bound method [\w.]+|[\w .<>-]{1,200}?(?= at 0x[0-9a-fA-F]+>))")


class Misuse(Exception):
    """A template did what Jinja allows and a header should not come from."""


class Sandbox(SandboxedEnvironment):
    """Jinja's sandbox, without what is random."""

    def __init__(self, loader: jinja2.BaseLoader) -> None:
        super().__init__(
            loader=loader,
            undefined=jinja2.StrictUndefined,
            finalize=_printable,
            auto_reload=False,
            cache_size=-1,
            bytecode_cache=bytecode_cache(_OPTIONS),
            **_OPTIONS,
        )
        del self.filters["random"], self.globals["lipsum"]


@jinja2.pass_context  # which keeps Jinja from calling it early and caching the result
def _printable(context: Any, value: Any) -> str:
    text = str(value)
    if found := _OBJECT.search(text):
        raise Misuse(f"this prints {found[0]}>, not text; call it with (), or add `| join`")
    # An inline `if` with no `else` gives an Undefined, which prints as nothing.
    if callable(value) and not isinstance(value, jinja2.Undefined):
        raise Misuse(f"this prints {text}, not text; call it with ()")
    # Lets `{{ a_macro() }}` stand on a line of its own without adding a blank one.
    return text.removesuffix("\n")
