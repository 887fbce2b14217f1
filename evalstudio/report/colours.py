"""The themes' colours as `#rrggbb`, so that a system looks the same in the window and in a report."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

from evalstudio.resources import resource


@cache
def theme_colours(theme: str) -> Mapping[str, Any]:
    """The contents of `resources/themes/light.toml` or `dark.toml`."""
    return tomllib.loads(resource("themes", f"{theme}.toml").read_text(encoding="utf-8"))


@cache
def system_colour(theme: str, index: int) -> str:
    """The colour of a dataset's `index`th system. Past the palette's end, its hues return in other shades."""
    colours = theme_colours(theme)
    lap, place = divmod(index, len(colours["series"]))
    share = min(0.6, 0.3 * ((lap + 1) // 2))
    hue, towards = colours["series"][place], colours["surface" if lap % 2 else "text"]
    channels = zip(bytes.fromhex(hue[1:]), bytes.fromhex(towards[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()
