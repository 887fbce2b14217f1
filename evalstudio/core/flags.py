"""Messages name the command line's options, except in the window, which has a control for each.

The choice is made as a message is written. Cutting options out afterwards would also cut users' names.
"""

_in_window = False


def write_for_window() -> None:
    """From now on, this process's messages name no option."""
    global _in_window  # noqa: PLW0603
    _in_window = True


def outside_window(words: str, otherwise: str = "") -> str:
    """Call it as the message is made, and not for a module's constant."""
    return otherwise if _in_window else words


def flag(option: str) -> str:
    """To follow the words that describe the option: `f"Name its file{flag('--gold')}."`"""
    return outside_window(f" ({option})")
