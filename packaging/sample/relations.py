"""Record what two rule-based extractors make of the sample's entities. Run it from the repository's root."""

import json
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

FOLDER = Path("resources/sample/ner")
RELATIONS = {("PER", "ORG"): "works_for", ("ORG", "LOC"): "based_in", ("PER", "PER"): "married_to"}
CUES = {
    "works_for": r"work|hired|joined|led by| at $| for $",
    "based_in": r"based|office| (?:in|of) $",
    "married_to": r"married|wife|husband",
}


def relations(record: dict[str, Any], with_cues: bool) -> Iterator[dict[str, Any]]:
    """Every two entities of fitting types, or only those that have a cue word between them."""
    for first, second in combinations(record["spans"], 2):
        for source, target in ((first, second), (second, first)):
            if label := RELATIONS.get((source["label"], target["label"])):
                if not with_cues or re.search(CUES[label], record["text"][first["end"] : second["start"]]):
                    yield {"from_id": source["id"], "to_id": target["id"], "type": label}
                break


def main() -> None:
    records = list(map(json.loads, (FOLDER / "staff-gold.jsonl").read_text(encoding="utf-8").splitlines()))
    for name, with_cues in (("every-pair", False), ("cue-words", True)):
        lines = (
            json.dumps({**record, "relations": list(relations(record, with_cues))}) for record in records
        )
        (FOLDER / f"{name}.jsonl").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
