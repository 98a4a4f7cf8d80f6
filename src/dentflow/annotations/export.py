"""What each format's reader gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import ParseError

from dentflow.annotations.shapes import Shape


@dataclass
class Export:
    root: Path
    # Each image's shapes, by their number in its file. A LabelMe file may stand for its image.
    shapes: dict[Path, dict[int, Shape]] = field(default_factory=dict)
    splits: dict[Path, set[str]] = field(default_factory=dict)  # the export's own
    files: list[Path] = field(default_factory=list)  # that were read
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_image(self, image: Path, split: str) -> dict[int, Shape]:
        """Return its shapes, to add to."""
        self.splits.setdefault(image, set()).update([split] if split else [])
        return self.shapes.setdefault(image, {})

    @contextmanager
    def reading(self, place: object) -> Iterator[None]:
        """A fault becomes one of the problems, and reading goes on after this block."""
        try:
            yield
        except KeyError as error:
            self.problems.append(f"{place}: {error} is missing")
        except (ValueError, OverflowError, TypeError, AttributeError, OSError, ParseError) as error:
            self.problems.append(f"{place}: {error}")
