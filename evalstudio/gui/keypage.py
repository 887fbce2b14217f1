"""The manual's page of keys, made from the table of commands.

To write it again: `python -m evalstudio.gui.keypage > docs/keys.md`
"""

import sys
from collections.abc import Sequence
from itertools import groupby
from string import digits

from evalstudio.gui.actions import TEXT_KEYS, Command, commands

_INTRODUCTION = """# Keys

These are the default keys. In the window, `?` lists them and lets you change them, and `Ctrl+K` finds any
command by name, including those with no key. On macOS, read Cmd for Ctrl.

A key works while its page is on screen. Keys without Ctrl or Alt do nothing while you type in a field.
Under a Russian, Greek or Arabic layout, press the key where an American keyboard has it.
"""
_SPELLINGS = {"Return": "Enter", "|": "\\|"}


def key_page() -> str:
    lines, with_keys = [_INTRODUCTION], [command for command in commands().values() if command.keys]
    for section, members in groupby(with_keys, key=lambda command: command.section):
        lines += [f"## {section}\n", "| Command | Keys |", "|---|---|"]
        for _, series in groupby(members, key=lambda command: command.title.rstrip(digits)):
            lines.append(_row(list(series)))
        lines.append("")
    lines += ["## In the text\n", "These cannot be changed.\n", "| To | Use |", "|---|---|"]
    lines += [*(f"| {does} | {keys} |" for does, keys in TEXT_KEYS.items()), ""]
    return "\n".join(lines)


def _row(series: Sequence[Command]) -> str:
    """Commands that differ only in a number, such as Rate 1 to 5, share a row."""
    title = series[0].title.removesuffix("…")
    if len(series) > 1:
        title += f" to {series[-1].title.split()[-1]}"
    keys = ", ".join(" or ".join(map(_as_code, command.keys)) for command in series)
    return f"| {title} | {keys} |"


def _as_code(key: str) -> str:
    for old, new in _SPELLINGS.items():
        key = key.replace(old, new)
    return f"`` {key} ``" if "`" in key else f"`{key}`"


if __name__ == "__main__":
    sys.stdout.buffer.write(key_page().encode())
