"""A three-way merge: the user's manifest, the scan that it came from, and a new scan."""

import os
from pathlib import Path

import pandas as pd

from dentflow.cohort.manifest import portable_path
from dentflow.common.errors import quoted

_SCANNED = ("patient_id", "label")


def merge_scan(
    rows: pd.DataFrame, before: pd.DataFrame, now: pd.DataFrame, project: Path
) -> tuple[pd.DataFrame, list[str]]:
    """The new rows, and what changed. A cell changes only if the user has left it as it was."""
    before, now, rows = before.set_index("image"), now.set_index("image"), rows.copy()
    names = rows["image"].map(lambda name: os.path.relpath(project / portable_path(name), project))
    moves = _moves(before.index.difference(now.index), now.index.difference(before.index))
    places = names.map(lambda name: moves.get(name, name))
    is_updated = places != names
    rows.loc[is_updated, "image"] = places
    for role in _SCANNED:
        written, found = names.map(before[role]), places.map(now[role])
        renamed = _renamed(written, rows[role], least=2 if role == "label" else 1)
        usual = written.replace(renamed)
        follows = (rows[role] == usual) & found.notna() & (found != written)
        rows.loc[follows, role] = found.replace(renamed)
        is_updated |= follows
        now[role] = now[role].replace(renamed)

    is_gone = names.isin(before.index) & ~places.map(lambda name: (project / name).exists())
    added = now.drop(index=[*before.index, *moves.values(), *names], errors="ignore").reset_index()
    merged = [
        *rows[~is_gone].to_numpy().tolist(),
        *([case.get(column, "") for column in rows] for case in added.to_dict("records")),
    ]
    changes = {
        "Added": added["image"],
        "Updated": places[is_updated],
        "Removed, as their files are gone,": names[is_gone],
    }
    said = [f"{how} {len(some)} rows: {quoted(some)}" for how, some in changes.items() if len(some)]
    if len(added) and (others := [column for column in rows if column not in added]):
        said.append(f"In the added rows, {quoted(others)} are yours to fill in")
    return pd.DataFrame(merged, columns=rows.columns), said


def _moves(gone: pd.Index, new: pd.Index) -> dict[str, str]:
    """An image has moved if its name is the only such that has gone, and that is new."""
    earlier, later = (
        pd.Series({path: Path(path).name for path in paths}).drop_duplicates(keep=False)
        for paths in (gone, new)
    )
    places = dict(zip(later, later.index, strict=True))
    return {str(path): places[name] for path, name in earlier.items() if name in places}


def _renamed(written: pd.Series, edited: pd.Series, least: int) -> dict[str, str]:
    """The values that the user has replaced in all their rows. New rows must follow, or a patient
    would have two IDs. One relabelled image is a correction, not a new name for its class."""
    return {
        str(old): new.iloc[0]
        for old, new in edited.groupby(written)
        if len(new) >= least and new.nunique() == 1 and new.iloc[0] != old
    }
