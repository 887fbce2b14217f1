"""What a kind of annotation says about itself, so that code which serves all kinds need name none.

A kind is a frozen dataclass and a `Kind`. The dataclass's fields are the columns of its table, and their
types say what they refer to. `answers.py` lists the kinds.
"""

import secrets
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations, compress, count
from operator import attrgetter, itemgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, get_args, get_origin

from evalstudio.core.sequences import Edited
from evalstudio.core.text.rewording import Rewording

A = TypeVar("A")
Holder = TypeVar("Holder", bound=Any)
"""An answer. Its class lists the kinds, so they cannot import it."""


class Target(StrEnum):
    """What a column can refer to."""

    SPAN_LABEL = "span"
    RELATION_LABEL = "relation"
    OUTPUT = "output"
    """A layer of the same dataset, whose text for the item must then stay as it is."""
    AUTHOR = "author"
    """Someone who is credited by name. The credit follows their layer's renaming and outlasts its removal."""
    ANNOTATION = "annotation"
    """The `id` of an annotation in the same answer, of a kind that is listed earlier. It needs an `order`."""


LABELS = (Target.SPAN_LABEL, Target.RELATION_LABEL)

SpanLabel = Annotated[str, Target.SPAN_LABEL]
RelationLabel = Annotated[str, Target.RELATION_LABEL]
Output = Annotated[str, Target.OUTPUT]
Author = Annotated[str, Target.AUTHOR]
Authors = Annotated[tuple[str, ...], Target.AUTHOR]
Reference = Annotated[int, Target.ANNOTATION]
OptionalReference = Annotated[int | None, Target.ANNOTATION]
Seconds = Annotated[float, "time spent"]
"""Two versions of an answer that differ only in this are no conflict."""

new_id = count(1 + secrets.randbelow(2**46)).__next__


def id_field() -> int:
    """For a field `id`, which others can refer to. `replace` keeps it, and equality ignores it."""
    return field(default_factory=new_id, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: Any
    """`int`, `float`, `str`, `bool`, an enum of strings, or a tuple of these or of tuples."""
    optional: bool = False
    refers_to: Target | None = None
    is_time: bool = False
    default: Any = None
    required: bool = False

    @classmethod
    def of(cls, declared: "Field[Any]") -> "Column":
        hint, required = declared.type, declared.default is MISSING
        plain, mark = get_args(hint) if get_origin(hint) is Annotated else (hint, None)
        optional = get_origin(plain) in (Union, UnionType)
        if optional:
            (plain,) = set(get_args(plain)) - {NoneType}
        target, default = mark if isinstance(mark, Target) else None, None if required else declared.default
        return cls(declared.name, plain, optional, target, hint == Seconds, default, required)


def stays(annotation: A, _: Rewording) -> A:
    return annotation


Rivalry = tuple[float, int, int]
"""How alike two annotations are, and their positions in a list."""


def rivals_sharing(key: Callable[[A], Hashable]) -> Callable[[Sequence[A]], list[Rivalry]]:
    """For `Kind.rivals`, where any two annotations with the same key are alternatives."""

    def rivals(annotations: Sequence[A]) -> list[Rivalry]:
        positions = defaultdict(list)
        for position, annotation in enumerate(annotations):
            positions[key(annotation)].append(position)
        return [(1.0, *pair) for group in positions.values() for pair in combinations(group, 2)]

    return rivals


@dataclass(frozen=True, eq=False)
class Kind(Generic[A]):
    name: str
    """The field of `Answer` that holds them, and the kind's name in a dataset's scheme."""
    type: type[A]
    noun: str
    table: str = ""
    """Its table in the project file; by default its name."""
    order: Callable[[A], Any] | None = None
    """The key that they are sorted by, which starts with their first column. None keeps them as given."""
    move: Callable[[A, Rewording], A | None] | None = stays
    """Where one lies once the item's text is corrected; None if that place is gone.

    A kind without it is what a program made of the old text, and is dropped.
    """
    may_be_empty: bool = False
    """Having none is an answer too, as in a sentence without entities."""
    pins_text: bool = False
    """They spell the item's text out, so it cannot be corrected apart from them."""
    identity: Callable[[A], Hashable] | None = None
    """For what annotators mark: what two people must share to have marked the same thing.

    Such a kind is adjudicated. It needs an `id`, an `order`, and its `rejections` listed as a kind too.
    """
    rivals: Callable[[Sequence[A]], Iterable[Rivalry]] = lambda _: ()
    """The pairs that may be two people's versions of one thing, the likeliest first."""
    consensus: Callable[[Sequence[A]], A] = itemgetter(0)
    """What goes into the gold, given several people's annotations that have one identity."""
    describe: Callable[[A], str] = str
    """In words, for an annotation whose references have been replaced by words."""
    rejects: str = ""
    """If these are annotations that were turned down: the name of the kind that they would have joined."""
    members: Callable[[Any], Mapping[int, Sequence[Any]]] | None = None
    """For a kind that groups other annotations: from an answer to each group's members, by its id."""
    void_if: str = ""
    """A column that is true where the annotation says nothing about the outputs that it names."""
    respell: Callable[[A, Callable[[str, str], tuple[str, str]]], A | None] | None = None
    """For a kind that holds values of fields: the annotation after a function has renamed field and value."""
    within: str = ""
    """If they lie not in the answer itself but in a field `name` of another kind: that kind's name.

    Their own field `parent` is then the position of the annotation that holds them.
    """
    holds: tuple[str, ...] = ()
    """Fields that hold another kind, and so are no columns."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", self.table or self.name)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        if self.type is str:
            return (Column("text", str),)
        own = fields(self.type)  # type: ignore[arg-type]
        return tuple(Column.of(each) for each in own if each.name not in self.holds)

    @cached_property
    def has_ids(self) -> bool:
        return any(column.name == "id" for column in self.columns)

    def referring(self, *targets: Target) -> Sequence[Column]:
        if targets not in self._referring:
            self._referring[targets] = [column for column in self.columns if column.refers_to in targets]
        return self._referring[targets]

    @cached_property
    def _referring(self) -> dict[tuple[Target, ...], list[Column]]:
        return {}

    def rejections(self, name: str, table: str = "") -> "Kind[A]":
        """The kind that holds those of these annotations that were turned down."""
        return replace(self, name=name, table=table, identity=None, rejects=self.name)

    def redirected(self, annotation: Any, target: Target, new: Callable[[Any], Any]) -> Any:
        """The annotation with `new` applied to each such reference that it has; None if one becomes None."""
        changes = {}
        for column in self.referring(target):
            if (old := getattr(annotation, column.name)) is not None:
                cell = tuple(map(new, old)) if isinstance(old, tuple) else new(old)
                if cell is None:
                    return None
                if cell != old:
                    changes[column.name] = cell
        return replace(annotation, **changes) if changes else annotation

    def pointing_at(self, annotations: Sequence[A], ids: Set[int]) -> list[A]:
        """Those that refer to any of these ids, in their order."""
        places: set[int] = set()
        for column in self.referring(Target.ANNOTATION) if ids else ():
            cells = map(attrgetter(column.name), annotations)
            places.update(compress(count(), map(ids.__contains__, cells)))
        return [annotations[place] for place in sorted(places)]

    def with_references(self, annotation: Any, new: Mapping[int, Any]) -> Any:
        """The annotation with what `new` has for each id that it refers to; None if one is missing."""
        return self.redirected(annotation, Target.ANNOTATION, new.get)

    @cached_property
    def get(self) -> Callable[[Any], tuple[A, ...]]:
        """From an answer to its annotations of this kind."""
        return self._gather if self.within else attrgetter(self.name)

    def put(self, answer: Holder, annotations: Iterable[A]) -> Holder:
        """The answer with these as its annotations of this kind."""
        if not self.within:
            return replace(answer, **{self.name: self.arranged(annotations)})
        parents = getattr(answer, self.within)
        held: list[list[Any]] = [[] for _ in parents]
        for annotation in annotations:
            held[annotation.parent].append(annotation)  # type: ignore[attr-defined]
        filled = (
            replace(parent, **{self.name: tuple(own)}) for parent, own in zip(parents, held, strict=True)
        )
        return replace(answer, **{self.within: tuple(filled)})

    def arranged(self, annotations: Iterable[A]) -> tuple[A, ...]:
        return tuple(sorted(annotations, key=self.order) if self.order else annotations)

    def changed(self, annotations: Sequence[A], add: Iterable[A], remove: Iterable[A]) -> tuple[A, ...]:
        """A sorted kind's annotations with some removed and added. The others are not even read."""
        assert self.order
        kept, went, came = list(annotations), [], list(add)
        for each in remove:
            first = place = kept.index(each, bisect_left(kept, self.order(each), key=self.order))
            # Of several equal ones, that with the same id goes.
            for other in range(first, bisect_right(kept, self.order(each), key=self.order)):
                if (kept[other], getattr(kept[other], "id", 0)) == (each, getattr(each, "id", 0)):
                    place = other
            went.append(kept.pop(place))
        for each in came:
            insort(kept, each, key=self.order)
        return Edited.of(kept, annotations, went, came, new_id())

    def _gather(self, answer: Any) -> tuple[A, ...]:
        if not (parents := getattr(answer, self.within)):
            return ()
        return tuple(
            held if held.parent == position else replace(held, parent=position)
            for position, parent in enumerate(parents)
            for held in getattr(parent, self.name)
        )
