"""Finding, for each label of another copy of a project, the label that it is here.

A label that we gave them stays ours, whatever either side now calls it. One of their own making is known by
its id and its name together, through a hidden row that points at our label of that name. So we can rename it
and still know it, while their renaming moves only their spans, and not a colleague's of the same name.
"""

import json

from evalstudio.core.datasets import Dataset
from evalstudio.store.ids import named_id
from evalstudio.store.replica import SOME, Replica

_BROUGHT = "labels brought"
"""The property that lists the labels which merges have added."""
_OUTDATED = "labels outdated"
"""The property that lists the hidden rows whose name their author has since given up."""


class LabelMatching:
    """For one dataset. A label that is asked for and missing here is added, with a remark in `notes`."""

    def __init__(
        self, ours: Replica, theirs: Replica, dataset: Dataset, source: Dataset, notes: list[str]
    ) -> None:
        self._ours, self._theirs, self._dataset, self._notes = ours, theirs, dataset, notes
        query = "SELECT name, id FROM labels WHERE dataset = ? AND merged_into IS NULL ORDER BY position, id"
        self.offered: dict[str, int] = dict(theirs.rows(query, source.id))
        """Their labels' ids by name."""
        self._found: dict[int, int] = {}

    def id_for(self, number: int) -> int:
        if number not in self._found:
            self._found[number] = self._find(number)
        return self._found[number]

    def name_for(self, name: str) -> str:
        return str(self._ours.value("SELECT name FROM labels WHERE id = ?", self.id_for(self.offered[name])))

    def add_unused(self) -> None:
        """Take over the labels that they added, unless they have been removed here or renamed there."""
        ours, gone = self._ours, self._ours.removed("labels")
        known = gone.union(number for (number,) in ours.rows("SELECT id FROM labels"))
        former = {named_id(*row) for row in self._theirs.past("labels", "name") if row[0] not in known}
        live = self._theirs.rows("SELECT id, name FROM labels WHERE merged_into IS NULL")
        unwanted = gone | _extend(ours, _OUTDATED, former - {named_id(*row) for row in live})
        for name, number in self.offered.items():
            if not {number, named_id(number, name)} & unwanted:
                self.id_for(number)

    def remark_on_merged(self) -> None:
        query = """SELECT old.id, old.name, heir.name FROM labels old
            JOIN labels heir ON heir.id = old.merged_into"""
        in_use = "SELECT 1 FROM labels WHERE id = ? AND dataset = ? AND merged_into IS NULL"
        self._notes += [
            f"The file merged the label {name} into {heir}, and its answers follow. Systems and other files' "
            f"work keep {name} until you merge the labels here too."
            for number, name, heir in self._theirs.rows(query)
            if self._ours.value(in_use, number, self._dataset.id)
        ]

    def _find(self, number: int) -> int:
        ours, owner = self._ours, self._dataset.id
        (row,) = self._theirs.rows("SELECT name, colour, key, description FROM labels WHERE id = ?", number)
        name, colour, key, description = row
        alias = named_id(number, name)
        query = """SELECT id, name FROM labels WHERE id =
            (SELECT coalesce(merged_into, id) FROM labels WHERE id IN (?, ?) AND dataset = ?)"""
        for heir, called in ours.rows(query, number, alias, owner):
            if called != name:
                self._notes.append(f"The file's label {name} is called {called} here.")
            return int(heir)
        query = "SELECT id FROM labels WHERE dataset = ? AND name = ? AND merged_into IS NULL"
        heir = ours.value(query, owner, name) or ours.value(
            "SELECT merged_into FROM labels WHERE dataset = ? AND name = ? ORDER BY position DESC",
            owner,
            name,
        )
        position = ours.next_position("labels", owner)
        if heir and {number, alias} & ours.removed("labels"):
            self._notes.append(f"The file's label {name} was removed here, and joins another of that name.")
        if not heir:
            # A new id, so that a copy which has merged the same file cannot pass its label off as ours.
            heir = ours.new_id()
            taken = any(label.key == key for label in ours.store.labels(self._dataset.name))
            ours.insert(
                "labels", [(heir, owner, position, name, colour, "" if taken else key, description, None)]
            )
            _extend(ours, _BROUGHT, {heir})
            self._notes.append(f"The label {name} is added.")
        if not ours.value("SELECT 1 FROM labels WHERE id = ?", alias):
            ours.insert("labels", [(alias, owner, position, name, "", "", "", heir)])
        return int(heir)


def drop_outdated(ours: Replica) -> list[str]:
    """Remove the labels that only an older copy has brought, and that nothing uses. Returns their names."""
    found = ours.rows(
        f"""SELECT id, name FROM labels label WHERE merged_into IS NULL AND id {SOME} AND NOT EXISTS
            (SELECT 1 FROM labels WHERE merged_into = label.id AND (name != label.name OR id NOT {SOME}))""",
        *(ours.store.get_property(name) or "[]" for name in (_BROUGHT, _OUTDATED)),
    )
    used = """SELECT 1 FROM spans WHERE label = ? UNION ALL SELECT 1 FROM rejected_spans WHERE label = ?
        UNION ALL SELECT 1 FROM rivals WHERE instr(answer, ?) LIMIT 1"""
    unused = {number: name for number, name in found if not ours.value(used, number, number, number)}
    for number in unused:
        ours.rows("DELETE FROM labels WHERE ? IN (id, merged_into)", number)
    return list(unused.values())


def _extend(replica: Replica, name: str, ids: set[int]) -> set[int]:
    """Add to the ids that a property lists, and return them all."""
    listed = set(json.loads(replica.store.get_property(name) or "[]"))
    if not ids <= listed:
        replica.store.set_property(name, json.dumps(sorted(listed | ids)))
    return listed | ids
