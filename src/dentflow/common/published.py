"""Writing into folders that users write into too. dentflow replaces only what it wrote."""

import logging
import shutil
from collections.abc import Iterable, Mapping
from itertools import count, takewhile
from pathlib import Path

from dentflow.common.errors import InputError, check_format, refuse
from dentflow.common.files import atomic, content_hash, read_json, write_json

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
LEDGER = ".dentflow-files.json"


class PublishedFolder:
    """A folder with a ledger: for each file that dentflow put there, the content that it had."""

    def __init__(self, folder: Path, ledger: Path | None = None) -> None:
        self.folder, self.ledger = folder, ledger or folder / LEDGER
        self.written: dict[str, list[str]] = self._read_ledger() if self.ledger.exists() else {}

    def adopt(self, written: Mapping[str, list[str]]) -> None:
        self.written |= written
        write_json(self.ledger, {"format": FORMAT_VERSION, "files": self.written})

    def foreign(self, names: Iterable[str]) -> list[str]:
        """The names that a file has which dentflow did not write."""
        return [n for n in names if n not in self.written and (self.folder / n).is_file()]

    def refuse_foreign(self, names: Iterable[str]) -> None:
        refuse(
            "dentflow would replace these files, but did not write them; move them, or choose "
            "another output folder",
            [str((self.folder / name).absolute()) for name in self.foreign(names)],
        )

    def publish(self, sources: Mapping[str, Path], complete: bool = True) -> list[Path]:
        """Copy each source to its name. If they are `complete`, earlier files are withdrawn."""
        hashes = {name: content_hash(source) for name, source in sources.items()}
        due = [name for name in sources if self._content(name) != hashes[name]]
        self.refuse_foreign(due)
        # Until the end either content is ours, so that a run that is killed here disowns nothing.
        self.adopt({name: [*self.written.get(name, []), hashes[name]] for name in sources})
        if complete:
            for name in self.written.keys() - sources.keys():
                self._withdraw(name)
        for name in due:
            self._keep_edits(name)
            with atomic(self.folder / name) as temporary:
                shutil.copyfile(sources[name], temporary)
        self.adopt({name: [hashes[name]] for name in sources})
        return [self.ledger, *(self.folder / name for name in sources)]

    def make_way_for(self, name: str) -> None:
        self.refuse_foreign([name])
        if name in self.written:
            self._keep_edits(name)
            (self.folder / name).unlink(missing_ok=True)

    def _withdraw(self, name: str) -> None:
        self._keep_edits(name)
        path = self.folder / name
        path.unlink(missing_ok=True)
        del self.written[name]
        for parent in takewhile(lambda parent: parent != self.folder, path.parents):
            if parent.is_dir() and not any(parent.iterdir()):
                parent.rmdir()

    def _keep_edits(self, name: str) -> None:
        if self._content(name) in (None, *self.written[name]):
            return
        path = self.folder / name
        names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        log.warning(f"{path} had been changed, so it is kept as {kept.name}")

    def _content(self, name: str) -> str | None:
        path = self.folder / name
        return content_hash(path) if path.is_file() else None

    def _read_ledger(self) -> dict[str, list[str]]:
        try:
            stored = read_json(self.ledger)
            version, files = stored["format"], stored["files"]
        except (ValueError, KeyError):
            raise InputError(f"{self.ledger} is damaged; restore it, or delete it") from None
        check_format(self.ledger, version, FORMAT_VERSION)
        inside = (name for name in files if not Path(name).is_absolute())
        return {name: files[name] for name in inside if ".." not in Path(name).parts}


def files_in(folder: Path) -> dict[str, Path]:
    """The files at any depth, by their paths from the folder. Hidden ones are unfinished."""
    paths = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}
