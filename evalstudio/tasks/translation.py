"""Translation: a source segment is answered by a text, and references are gold layers."""

import re
from collections.abc import Sequence

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.flags import flag
from evalstudio.core.items import Item, item_name
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.languages import UNSPACED_SCRIPTS, script_of_language
from evalstudio.core.text.unicode_forms import AS_GIVEN, in_form
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.translation.lines import DOCUMENTS, LINES, is_named_documents
from evalstudio.formats.translation.po import PO
from evalstudio.formats.translation.table import SEGMENT_TABLE
from evalstudio.formats.translation.tmx import TMX
from evalstudio.formats.translation.wmt import WMT_SGML, WMT_XML
from evalstudio.formats.translation.wmt_folder import WMT_FOLDER
from evalstudio.formats.translation.xliff import XLIFF
from evalstudio.metrics.bertscore import BERTSCORES
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.translation import (
    BY_SCRIPT,
    TER,
    TOKENIZERS,
    Bleu,
    Chrf,
    ExactMatch,
    Ter,
    references_of,
    target_script,
    tokenizer_for,
)
from evalstudio.tasks import bertscore
from evalstudio.tasks.glossary import GLOSSARY
from evalstudio.tasks.task import SWITCH, UNICODE, Option, ScoringInput, TestSet
from evalstudio.tasks.writing import JUDGMENT_FORMATS, WritingTask

_PARALLEL = re.compile(r"\.(?!(?:md|py|sh|xz)$)(txt|src|ref|hyp|[a-z]{2})$")
"""Files of lines end in .txt, their part or their language."""
_HUMAN = re.compile(r"(?i)(?<![a-z])(?:human|target|tgt|trg)(?![a-z])")
_OWN_COLUMNS = re.compile(
    r"(?i)id|dataset|system|source|text|gold.*|reference.*|answer|translation|bleu|chrf\+*|ter|bertscore(?:_precision|_recall)?|exact_match|mqm|esa|likert|rating|wins|ties|losses|errors|comments"
)

_BLANKS = Option(
    "blank_references",
    "Blank references",
    "With skip, a blank reference is a missing one. With keep, it is one of no words, as in sacrebleu.",
    "skip",
    ("skip", "keep"),
)


def _imported_columns(answer: Answer) -> dict[str, Cell]:
    """What a table said about this translation, such as its COMET score. It never hides a column of ours."""
    return {
        f"meta_{name}" if _OWN_COLUMNS.fullmatch(name) else name: value
        for name, value in answer.meta.items()
        if name != NOT_SCORED
    }


def _splitting(references: Sequence[Sequence[str]], settings: Settings) -> tuple[str, str]:
    """The references' script, and BLEU's tokenizer."""
    script = target_script([first for first, *_ in references], settings.get("lang", ""))
    chosen = settings.get("tokenize", "auto")
    return script, chosen if chosen in TOKENIZERS else tokenizer_for(script)


def _references(scoring: ScoringInput) -> list[tuple[str, ...]]:
    """Those of each scored segment."""
    rows = zip(*(gold.answers for gold in scoring.golds), strict=True)
    return [references_of(golds) for golds in rows if any(gold.done for gold in golds)]


def bleu_tokenizer(scoring: ScoringInput) -> str:
    return _splitting(_references(scoring), scoring.settings)[1]


class Translation(WritingTask):
    name = "translation"
    title = "Translation"
    icon = "translate"
    goal = "Compare translations"
    description = "Judge them side by side, and score them with BLEU, chrF and TER."
    inputs = "a table with a column for the source and one for each translation, or a text file for each"
    item_noun = "segment"
    formats = (
        LINES,
        SEGMENT_TABLE,
        DOCUMENTS,
        WMT_XML,
        WMT_SGML,
        WMT_FOLDER,
        TMX,
        XLIFF,
        PO,
        *JUDGMENT_FORMATS,
    )
    options = (
        Option("lang", "Target language", "The language of the translations, such as de, zh-CN or Japanese."),
        Option(
            "tokenize",
            "Tokenizer",
            "How BLEU splits words. By default it follows the references' script.",
            "auto",
            ("auto", *TOKENIZERS),
        ),
        Option("lowercase", "Ignore case", "Compare in lower case. TER always does.", "no", SWITCH),
        UNICODE,
        _BLANKS,
        GLOSSARY,
        *bertscore.OPTIONS,
    )
    headline = "bleu"
    several_golds = True
    extra_metrics = (TER, *BERTSCORES)

    def test_set(self, names: Sequence[str]) -> TestSet | None:
        """One source with its references and outputs, as WMT and its like distribute them."""
        endings = {name: ending[1] for name in names if (ending := _PARALLEL.search(name))}
        sources = list(filter(is_named_source, endings))
        if len(sources) != 1 or not all(name in endings or is_named_documents(name) for name in names):
            return None
        source_ending = endings.pop(sources[0])
        targets = {name: ending for name, ending in endings.items() if not is_named_documents(name)}
        # A system's file is often just its name and language. Any other .txt might be anything.
        if not any(named_role(name) or ending != "txt" for name, ending in targets.items()):
            return None
        languages = set(targets.values())
        agreed = len(languages) == 1 and not languages & {source_ending, "txt", "mt", "ref", "hyp"}
        of_references = {ending for name, ending in targets.items() if named_role(name) is Role.GOLD}
        unnamed = [name for name in targets if not named_role(name)]

        def is_output(name: str) -> bool:
            """Unless it might be a reference, or in another language. The user is asked about those."""
            if _HUMAN.search(name) or (not of_references and len(unnamed) == 1):
                return False
            if targets[name] in ("txt", "mt", *of_references):
                return True
            return targets[name] != source_ending and of_references <= {"txt", "ref"}

        return TestSet(set(filter(is_output, unnamed)), {"lang": languages.pop()} if agreed else {})

    def can_be_gold(self, answer: Answer, settings: Settings) -> bool:
        """A blank reference makes any translation wrong, or as the shortest waives BLEU's brevity penalty."""
        return bool(answer.texts if settings[_BLANKS.name] == "keep" else answer.text.strip())

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        references = _references(scoring)
        numbers = set(map(len, references)) or {1}
        number = numbers.pop() if len(numbers) == 1 else None
        script, tokenizer = _splitting(references, scoring.settings)
        lowercase, form = scoring.settings.get("lowercase") == "yes", scoring.settings[UNICODE.name]
        measures: list[Measure] = [
            Bleu(tokenizer, lowercase, number, form),
            Chrf(False, lowercase, number, form),
            Chrf(True, lowercase, number, form),
            ExactMatch(lowercase, number, form),
        ]
        if scoring.asks_for(TER):
            # With `none`, the user has put spaces between the words.
            measures.append(Ter({"zh": "CJK", "none": ""}.get(tokenizer, script), number, form))
        if scoring.asks_for(*BERTSCORES):
            measures.append(bertscore.bertscore_measure(scoring, number))
        for measure in measures:
            measure.signature += f"|blank-refs:{scoring.settings[_BLANKS.name]}"
        return measures

    def warnings(self, scoring: ScoringInput) -> list[str]:
        references, lang = _references(scoring), scoring.settings.get("lang", "")
        script, tokenizer = _splitting(references, scoring.settings)
        warnings = bertscore.bertscore_warnings(scoring)
        if script in UNSPACED_SCRIPTS and tokenizer in ("13a", "intl"):
            warnings.append(
                f"The references are written without spaces between words, so the tokenizer {tokenizer} "
                f"takes whole phrases for words. Set it to auto{flag('--tokenize')}."
            )
        elif tokenizer == BY_SCRIPT:
            warnings.append("The references mix scripts, so each segment has the tokenizer of its own.")
        elif script not in ("", BY_SCRIPT) and script_of_language(lang) not in ("", script):
            warnings.append(
                f"The references are not in the usual script of {lang}, so that language was not used. "
                f"The tokenizer is {tokenizer}."
            )
        texts = [answer.text for layer in (*scoring.golds, *scoring.systems) for answer in layer.answers]
        changed = sum(in_form(text) != text for text in texts)
        if changed and scoring.settings[UNICODE.name] == AS_GIVEN:
            warnings.append(
                f"Not in Unicode's form NFC, and scored so, as by WMT: {counted(changed, 'text')}. "
                f"For accents to match in any form, set the Unicode form to NFC{flag('--unicode')}."
            )
        elif changed:
            warnings.append(
                f"Put in Unicode's form NFC for scoring: {counted(changed, 'text')}. "
                f"For sacrebleu's figures, set the Unicode form to none{flag('--unicode')}."
            )
        for system in scoring.systems:
            texts = [answer.text for answer in system.answers if answer.texts]
            if empty := sum(not text.strip() for text in texts):
                warnings.append(f"{system.layer.name} is blank for {counted(empty, 'segment')}.")
            if (split := sum(text.endswith(" .") for text in texts)) > max(2, len(texts) // 5):
                warnings.append(
                    f"{system.layer.name} looks tokenised: {split:,} segments end in a spaced full stop."
                )
        return warnings

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        same = ExactMatch(settings.get("lowercase") == "yes", form=settings[UNICODE.name]).matches(case)
        kind = MATCH if same else "different" if case.answer.text.strip() else "missing"
        return [Finding(kind, gold=references_of(case.golds)[0], answer=case.answer.text)]

    def show(self, item: Item, answer: Answer) -> str:
        return answer.text

    def item_columns(self, case: Case) -> dict[str, Cell]:
        return _imported_columns(case.answer)

    def text_table(self, scoring: ScoringInput) -> Table:
        corpus, writers = scoring.corpus, scoring.systems
        human = self.judged_columns(corpus, scoring.settings)
        verdicts = list(dict.fromkeys(name for cells in human.values() for name in cells))
        golds = [f"reference_{gold.layer.name}" for gold in scoring.golds]
        references = ["reference"] if len(golds) == 1 else golds
        answers = (answer for writer in writers for answer in writer.answers if answer.meta)
        imported = list(dict.fromkeys(name for answer in answers for name in _imported_columns(answer)))
        rows: list[tuple[Cell, ...]] = []
        for index, item in enumerate(corpus.items):
            key, given = item_name(item, index), [gold.answers[index].text or None for gold in scoring.golds]
            if not writers:
                rows.append((key, item.text, *given))
            for system in writers:
                text = system.answers[index].text if system.answers[index].texts else None
                judged = map(human.get((index, system.layer.name), {}).get, verdicts)
                scores = map(_imported_columns(system.answers[index]).get, imported)
                rows.append((key, system.layer.name, item.text, *given, text, *scores, *judged))
        if not writers:
            return Table(("id", "source", *references), rows)
        return Table(("id", "system", "source", *references, "translation", *imported, *verdicts), rows)


TASK = Translation()
