"""Records what two small classifiers make of the sample's reviews: `python packaging/sample/labels.py`."""

import csv
import re

from evalstudio.resources import resource

GOOD = "better clean comfortable delicious enjoy excellent fresh friendly good great lovely quiet"
GOOD += " recommend warm wonderful worth"
BAD = "awful bad bland cold dirty dry expensive loud rude slow small terrible worst"
POLARITY = dict.fromkeys(GOOD.split(), 1) | dict.fromkeys(BAD.split(), -1)
NEGATION = re.compile(r"\b(?:not|never|nobody|nothing)\b|n't")


def classify(text: str, syntax: bool) -> str:
    """Count good and bad words. With `syntax`, only those after "but" count, and negation reverses them."""
    text = text.lower().rpartition(" but ")[2] if syntax else text.lower()
    total = sum(POLARITY.get(word, 0) for word in re.findall(r"\w+", text))
    total = -total if syntax and NEGATION.search(text) else total
    return "positive" if total > 0 else "negative" if total < 0 else "neutral"


def main() -> None:
    folder = resource("sample", "labels")
    with (folder / "gold.csv").open(encoding="utf-8", newline="") as file:
        reviews = list(csv.DictReader(file))
    for name, syntax in (("word-list", False), ("word-list-and-syntax", True)):
        rows = [f"{review['id']},{classify(review['text'], syntax)}\n" for review in reviews]
        (folder / f"{name}.csv").write_text("".join(["id,prediction\n", *rows]), encoding="utf-8")


if __name__ == "__main__":
    main()
