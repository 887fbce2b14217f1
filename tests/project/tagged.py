"""A small project of entities, whose scores are worked out here.

Gold has 4 entities in the 3 items that are done. `keen` gives 5, of which 3 are right: F1 6/9.
`shy` gives 2, of which 1 is right, and skips the third item: F1 2/6. Both call Oslo a person.
"""

import evalstudio
from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item

MARKUP = "<script>alert(1)</script>"
ITEMS = [
    Item("Ana saw Oslo", "a", {"domain": "news"}),
    Item(f"=Ben met Cy {MARKUP}", "b", {"domain": "news"}),
    Item("Rome is old", "c", {"domain": "<b>chat</b>"}),
    Item("Not yet done", "d", {"domain": "news"}),
]
ANA, OSLO, BEN, ROME = Span(0, 3, "person"), Span(8, 12, "place"), Span(1, 4, "person"), Span(0, 4, "place")
OSLO_AS_PERSON = Span(8, 12, "person")


def tagged_project(path, shy="shy"):
    layers = {
        "gold": [(ANA, OSLO), (BEN,), (ROME,)],
        "keen": [(ANA, OSLO_AS_PERSON), (BEN, Span(9, 11, "person")), (ROME,), ()],
        shy: [(ANA, OSLO_AS_PERSON), ()],
    }
    with evalstudio.create(path) as project:
        project.add_dataset(Dataset("names", "ner"))
        items = project.add_items("names", ITEMS)
        for name, spans in layers.items():
            project.add_layer("names", Layer(name, Role.GOLD if name == "gold" else Role.SYSTEM))
            project.put_answers(
                "names", name, {i.id: Answer(spans=s) for i, s in zip(items, spans, strict=False)}
            )
        project.put_answer("names", "gold", items[3].id, Answer(Status.IN_PROGRESS, spans=(ANA,)))
    return path
