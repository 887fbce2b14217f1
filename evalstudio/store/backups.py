"""Dated copies of a project, kept in the user's own folder and thinned with age."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

_STAMP = "%Y%m%dT%H%M%S%f"

INTERVAL = timedelta(minutes=10)
"""How often a project that is changing is backed up."""

# Up to each age, one backup is kept for each distinct value of this format.
_THINNING = (
    (timedelta(hours=1), _STAMP),
    (timedelta(days=1), "%Y%m%d%H"),
    (timedelta(days=30), "%Y%m%d"),
    (timedelta.max, "%Y%m"),
)


@dataclass(frozen=True, slots=True)
class Backup:
    path: Path
    time: datetime
    reason: str


def backup_path(folder: Path, reason: str) -> Path:
    words = "".join(letter if letter.isalnum() else "-" for letter in reason)
    return folder / f"{datetime.now(UTC):{_STAMP}}-{words}.evalstudio"


def list_backups(folder: Path) -> list[Backup]:
    """The newest first."""
    found = []
    for path in sorted(folder.glob("*.evalstudio"), reverse=True):
        stamp, _, words = path.stem.partition("-")
        try:
            time = datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC)
        except ValueError:
            continue
        found.append(Backup(path, time, words.replace("-", " ")))
    return found


def thin(folder: Path, now: datetime) -> None:
    """Keep the last hour's backups, then one an hour for a day, one a day for a month, and one a month."""
    # A process that is killed during a backup leaves its scratch file.
    for scratch in folder.glob(".*.part*"):
        with suppress(OSError):
            if now.timestamp() - scratch.stat().st_mtime > timedelta(days=1).total_seconds():
                scratch.unlink()
    periods = set()
    for backup in list_backups(folder):
        period = next(f"{backup.time:{unit}}" for age, unit in _THINNING if now - backup.time < age)
        if period in periods:
            backup.path.unlink(missing_ok=True)
        periods.add(period)
