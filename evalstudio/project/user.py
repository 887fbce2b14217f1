"""The person at this machine, whose name is given once and names their layers."""

from evalstudio.core.errors import InputError
from evalstudio.home import home


def user_name() -> str:
    """The name that the user gave, or nothing if they have not been asked yet."""
    try:
        return (home() / "name.txt").read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def set_user_name(name: str) -> None:
    if not name.strip():
        raise InputError("A name cannot be empty")
    (home() / "name.txt").write_text(name.strip(), encoding="utf-8")
