"""A report is for sharing, so it names files without the folders that they lie in."""

import re
from typing import Any

_WHOLE = re.compile(r"^([a-z]{2,}:)?(?:[A-Za-z]:|~)?[/\\].*[/\\](?=[^/\\]+$)")
_WITHIN = re.compile(r"""(?<=["'])/[^"'\n]*/|(?<![^\s:=(])/(?:[^\s/"']+(?: [^\s/"']+)?/)+""")


def without_folders(value: Any) -> Any:
    """`value`, with every absolute path in it cut down to its last part."""
    if isinstance(value, dict):
        return {without_folders(key): without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    return _WITHIN.sub("", _WHOLE.sub(r"\1", value)) if isinstance(value, str) else value
