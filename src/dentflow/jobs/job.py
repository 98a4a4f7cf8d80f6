"""What every job has: a rule, settings, inputs, a cost and a key."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from dentflow.common.bundle import SCRIPTS
from dentflow.common.digests import Code, Versions, code_of, digest, module_files
from dentflow.common.files import content_hash
from dentflow.common.paths import JOBS, LISTINGS
from dentflow.jobs.encoding import encode, objects_in


@dataclass(frozen=True)
class File:
    """An input, by its path from the output folder. In the job's key, `content` stands for it."""

    path: Path = field(compare=False)
    content: str = ""
    summary: str = field(compare=False, default="")

    @classmethod
    def by_content(cls, root: Path, path: Path) -> "File":
        return cls(path, content_hash(root / path))

    def shared(self) -> "File":
        """As a cache that many jobs read a part of. It must be there, but is no part of the key."""
        return replace(self, content="")

    def followed(self) -> "File":
        """A job's output, for which that job's key stands."""
        return replace(self, content=self.path.as_posix())

    @property
    def producer(self) -> Path | None:
        """The folder of the job that writes it."""
        is_output = self.path.is_relative_to(JOBS) and not self.path.is_relative_to(LISTINGS)
        return Path(*self.path.parts[:3]) if is_output else None

    @property
    def follows_producer(self) -> bool:
        return self.content == self.path.as_posix()


@dataclass(frozen=True)
class Growth:
    least: float
    per_unit: float = 0

    def at(self, size: float) -> int:
        return math.ceil(self.least + self.per_unit * size)


@dataclass(frozen=True)
class Cost:
    """By a job's `size`: what to ask of a cluster, and how long it usually takes on one core."""

    megabytes: Growth = Growth(2000)
    minutes: Growth = Growth(10)
    usual_seconds: Growth = Growth(1)
    gpu: bool = False


@dataclass(frozen=True, kw_only=True)
class Job:
    """A subclass's fields are its settings and inputs, and its docstring is shown to reviewers.

    A field with `compare=False` cannot change the result, and is no part of the key.
    """

    rule: ClassVar[str]
    script: ClassVar[str | None] = None  # by default that of the rule's name
    cost: ClassVar[Cost] = Cost()

    title: str = field(compare=False)  # stays the same from plan to plan, and names no patient
    size: float = field(compare=False, default=0.0)
    after: list[File] = field(compare=False, default_factory=list)

    @classmethod
    def script_path(cls) -> Path:
        return SCRIPTS / f"{cls.script or cls.rule}.py"

    @property
    def inputs(self) -> list[File]:
        return [value for value in objects_in(self) if isinstance(value, File)]

    @property
    def code(self) -> Code:
        """Its script, and the modules of the objects that it is given, such as its arms."""
        given = {type(value).__module__ for value in objects_in(self)}
        return code_of(self.script_path(), *module_files(given))

    def key(self, versions: Versions) -> str:
        code = self.code
        return digest(
            [self.rule, encode(self, for_key=True), code.digest, code.libraries(versions)]
        )


@dataclass
class Workspace:
    """What a running job is given. Its working directory is the output folder."""

    folder: Path
    threads: int = 1
    require_gpu: bool = False
    watched: list[Path] = field(default_factory=list)  # if one of these changes, it runs again
