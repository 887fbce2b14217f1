"""Which of a file's languages is the target, and whether that is the dataset's."""

import re
from collections.abc import Sequence

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import Reply
from evalstudio.core.text.languages import language_code, script_of_language
from evalstudio.formats.files.source import Source
from evalstudio.formats.translation.segments import JUDGING


def matching(languages: Sequence[str], wanted: str) -> list[str]:
    """Those that are spelt as wanted, or else are varieties of it: `pt` fits `pt-BR` and `pt-PT`."""

    def spelling(language: str) -> str:
        return re.sub(r"[\W_]+", "-", language.casefold())

    if not wanted:
        return []
    exact = [language for language in languages if spelling(language) == spelling(wanted)]
    return exact or [language for language in languages if language_code(language) == language_code(wanted)]


def choose_target(source: Source, languages: Sequence[str]) -> str:
    """The only one, or else the one that the setting `lang` names."""
    wanted = source.options.settings.get("lang", "")
    fitting = matching(languages, wanted)
    if len(fitting or languages) == 1:
        return (fitting or languages)[0]
    lacking = f", but not in {wanted}" if wanted and not fitting else ""
    cause = f"It has texts in {', '.join(languages[:12])}{lacking}"
    replies = [Reply(f"Translations into {language}", "lang", language) for language in fitting or languages]
    raise source.ask(f"{cause}. Which is the target language?", replies)


def are_different(first: str, second: str) -> bool:
    """Whether these are surely two languages. A code that we do not know may be another name for either."""
    known = script_of_language(first) and script_of_language(second)
    return bool(known) and language_code(first) != language_code(second)


def settings_with(source: Source, declared: str) -> Settings:
    """A new dataset's settings, given the target language that its file declares."""
    wanted = source.options.settings.get("lang", "")
    if are_different(declared, wanted) and not wanted.casefold().endswith(f"-{declared}".casefold()):
        raise source.error(
            f"Its translations are in {declared}, but the target language is {wanted}",
            remedy="Give each language a dataset of its own, or correct the language that the file declares.",
        )
    return {**JUDGING, "lang": declared} if declared else JUDGING
