"""Translation: a source segment is answered by a text, and references are gold layers."""

import re
from collections.abc import Sequence

from evalstudio.core.answers import Answer
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.items import Item, item_name
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.languages import UNSPACED_SCRIPTS, main_script, script_of_language
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.parallel import DOCUMENTS, LINES, SEGMENT_TABLE
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.translation import (
    TER,
    TOKENIZERS,
    Bleu,
    Chrf,
    ExactMatch,
    Ter,
    references_of,
    tokenizer_for,
)
from evalstudio.tasks.task import SWITCH, Contest, Option, TestSet
from evalstudio.tasks.writing import JUDGMENT_FORMATS, WritingTask

_PARALLEL = re.compile(r"\.(?!(?:md|py|sh|xz)$)(txt|src|ref|hyp|[a-z]{2})$")
"""Files of lines end in .txt, their part or their language."""


def _tokenizer(settings: Settings) -> str:
    chosen = settings.get("tokenize", "auto")
    return chosen if chosen in TOKENIZERS else tokenizer_for(settings.get("lang", ""))


def _references(contest: Contest) -> list[tuple[str, ...]]:
    """Those of each scored segment."""
    rows = zip(*(found.answers for found in contest.golds), strict=True)
    return [references_of(golds) for golds in rows if any(gold.done for gold in golds)]


class Translation(WritingTask):
    name = "translation"
    title = "Translation"
    icon = "translate"
    description = "Judge translations side by side, and score them with BLEU, chrF and TER."
    item_noun = "segment"
    formats = (LINES, SEGMENT_TABLE, DOCUMENTS, *JUDGMENT_FORMATS)
    options = (
        Option("lang", "Target language", "The language of the translations, such as de, zh-CN or Japanese."),
        Option(
            "tokenize",
            "Tokenizer",
            "How BLEU splits words. By default it follows the target language.",
            "auto",
            ("auto", *TOKENIZERS),
        ),
        Option("lowercase", "Ignore case", "Compare in lower case. TER always does.", "no", SWITCH),
    )
    headline = "bleu"
    several_golds = True
    extra_metrics = (TER,)

    def test_set(self, names: Sequence[str]) -> TestSet | None:
        """One source with its references and outputs, as WMT and its like distribute them."""
        parallel = {name: found[1] for name in names if (found := _PARALLEL.search(name))}
        sources = list(filter(is_named_source, parallel))
        if len(sources) != 1 or not all(name in parallel or "doc" in name.lower() for name in names):
            return None
        source_language = parallel.pop(sources[0])
        targets = {
            name: end for name, end in parallel.items() if named_role(name) or "doc" not in name.lower()
        }
        # A system's file is often just its name and language. Any other .txt might be anything.
        if not any(named_role(name) or ending != "txt" for name, ending in targets.items()):
            return None
        languages = set(targets.values())
        agreed = len(languages) == 1 and not languages & {source_language, "txt", "mt", "ref", "hyp"}
        outputs = {name for name in targets if named_role(name) is not Role.GOLD}
        return TestSet(outputs, {"lang": languages.pop()} if agreed else {})

    def measures(self, contest: Contest) -> Sequence[Measure]:
        numbers = set(map(len, _references(contest))) or {1}
        references = numbers.pop() if len(numbers) == 1 else None
        tokenizer, lowercase = _tokenizer(contest.settings), contest.settings.get("lowercase") == "yes"
        measures: list[Measure] = [
            Bleu(tokenizer, lowercase, references),
            Chrf(False, lowercase, references),
            Chrf(True, lowercase, references),
            ExactMatch(lowercase, references),
        ]
        if TER.name in contest.metrics:
            script = script_of_language(contest.settings.get("lang", ""))
            measures.append(Ter(script in ("CJK", "KANA") or tokenizer == "zh", references))
        return measures

    def warnings(self, contest: Contest) -> list[str]:
        references, lang = _references(contest), contest.settings.get("lang", "")
        script, tokenizer = main_script(found[0] for found in references[:500]), _tokenizer(contest.settings)
        warnings = []
        if script in UNSPACED_SCRIPTS and tokenizer not in ("zh", "char"):
            cause = f"the tokenizer is {tokenizer}" if lang else "no target language is given"
            warnings.append(
                f"The references are written without spaces between words, but {cause}, so BLEU and TER "
                "take whole phrases for words. Set the target language (--lang), such as zh or ja."
            )
        elif script and script_of_language(lang) not in ("", script):
            warnings.append(
                f"The references are not in the usual script of {lang}. Check the target language."
            )
        if TER.name in contest.metrics and script in UNSPACED_SCRIPTS - {"CJK", "KANA"}:
            warnings.append("TER cannot split words in this script, and means little here. Prefer chrF.")
        if blank := references.count(("",)):
            warnings.append(f"The reference is blank for {counted(blank, 'segment')}, scored all the same.")
        for found in contest.systems:
            texts = [answer.text for answer in found.answers if answer.texts]
            if empty := sum(not text.strip() for text in texts):
                warnings.append(f"{found.layer.name} is blank for {counted(empty, 'segment')}.")
            if (split := sum(text.endswith(" .") for text in texts)) > max(2, len(texts) // 5):
                warnings.append(
                    f"{found.layer.name} looks tokenised: {split:,} segments end in a spaced full stop."
                )
        return warnings

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        same = ExactMatch(settings.get("lowercase") == "yes").matches(case)
        kind = MATCH if same else "different" if case.answer.text.strip() else "missing"
        return [Finding(kind, gold=references_of(case.golds)[0], answer=case.answer.text)]

    def show(self, item: Item, answer: Answer) -> str:
        return answer.text

    def answer_table(self, contest: Contest) -> Table:
        """A row for each segment and system; or, for the layers of judges, a row for each judgment."""
        if not any(answer.texts for found in contest.systems for answer in found.answers):
            return self.judgment_table(contest)
        contest = self.with_writers(contest)
        corpus, writers = contest.corpus, contest.systems
        human = self.judged_columns(corpus, contest.settings)
        verdicts = list(dict.fromkeys(name for cells in human.values() for name in cells))
        golds = [f"reference_{found.layer.name}" for found in contest.golds]
        references = ["reference"] if len(golds) == 1 else golds
        rows: list[tuple[Cell, ...]] = []
        for index, item in enumerate(corpus.items):
            key, given = item_name(item, index), [gold.answers[index].text or None for gold in contest.golds]
            if not writers:
                rows.append((key, item.text, *given))
            for found in writers:
                text = found.answers[index].text if found.answers[index].texts else None
                judged = map(human.get((index, found.layer.name), {}).get, verdicts)
                rows.append((key, found.layer.name, item.text, *given, text, *judged))
        if not writers:
            return Table(("id", "source", *references), rows)
        return Table(("id", "system", "source", *references, "translation", *verdicts), rows)


TASK = Translation()
