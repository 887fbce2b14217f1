"""Relations between spans."""

from dataclasses import dataclass, replace

from evalstudio.annotations.kind import Kind, Reference, RelationLabel, id_field, rivals_sharing


@dataclass(frozen=True, slots=True)
class Relation:
    """A labelled arc from one span to another, each given by its `id`. It goes when either of them does."""

    source: Reference
    target: Reference
    label: RelationLabel = ""
    note: str = ""
    id: int = id_field()


def _arc(relation: Relation) -> tuple[int, int, str]:
    return relation.source, relation.target, relation.label


RELATIONS = Kind(
    "relations",
    Relation,
    "relation",
    order=_arc,
    identity=_arc,
    rivals=rivals_sharing(lambda relation: frozenset((relation.source, relation.target))),
    consensus=lambda relations: replace(relations[0], note=""),
    describe=lambda relation: f"{relation.label or 'unlabelled'}: {relation.source} → {relation.target}",
)
REJECTED_RELATIONS = RELATIONS.rejections("rejected_relations")
