"""Short names for values, and for code together with the libraries that it runs on."""

import ast
import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from dentflow.common.files import content_hash

PACKAGE = Path(__file__).parents[1]
# A change to these cannot change a result. What `jobs` decides stands in each job's settings.
_PLUMBING = (
    *("common.console", "common.digests", "common.errors", "common.files", "common.paths"),
    *("common.published", "jobs"),
)
# The libraries that shape results, by module, with the distributions that may provide each.
LIBRARIES = {
    "PIL": ("pillow",),
    "SimpleITK": ("simpleitk",),
    "cv2": ("opencv-python-headless", "opencv-python"),
    "imagecodecs": ("imagecodecs",),
    "imblearn": ("imbalanced-learn",),
    "matplotlib": ("matplotlib",),
    "nibabel": ("nibabel",),
    "numba": ("numba",),
    "numpy": ("numpy",),
    "pydicom": ("pydicom",),
    "pywt": ("pywavelets",),
    "radiomics": ("pyradiomics",),
    "scipy": ("scipy",),
    "sklearn": ("scikit-learn",),
    "tifffile": ("tifffile",),
    "timm": ("timm",),
    "torch": ("torch",),
    "xgboost": ("xgboost-cpu", "xgboost"),
}
Versions = Mapping[str, str]  # by distribution


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Code:
    """Some source files, with all of dentflow that they import, directly or not."""

    files: tuple[Path, ...]
    imports: frozenset[str]  # of other packages
    digest: str

    def libraries(self, versions: Versions) -> dict[str, str]:
        packages = {name.partition(".")[0] for name in self.imports}
        names = (name for package in packages for name in LIBRARIES.get(package, ()))
        return {name: versions[name] for name in sorted(names) if name in versions}


@cache
def code_of(*sources: Path) -> Code:
    """Comments, docstrings and formatting are no part of its digest; data files are."""
    modules: dict[Path, _Module] = {}
    pending = list(sources)
    while pending:
        path = pending.pop()
        if path not in modules:
            modules[path] = _read_module(path)
            pending += module_files(modules[path].imports)
    data = {file for module in modules.values() for file in module.data_files}
    parts = [module.digest for module in modules.values()] + list(map(content_hash, data))
    imports = {name for module in modules.values() for name in module.imports}
    foreign = frozenset(name for name in imports if not name.startswith("dentflow"))
    return Code(tuple(sorted([*modules, *data])), foreign, digest(sorted(parts)))


def code_digest(source: Path) -> str:
    """For a cache that one module fills."""
    code = code_of(source)
    return digest([code.digest, code.libraries(installed_versions())])


def module_files(names: Iterable[str]) -> list[Path]:
    """The files of those modules that are dentflow's, and that can shape a result."""
    files = []
    for package, _, name in (name.partition(".") for name in sorted(names)):
        if package == "dentflow" and name and not name.startswith(_PLUMBING):
            base = PACKAGE.joinpath(*name.split("."))
            files.append(base / "__init__.py" if base.is_dir() else base.with_suffix(".py"))
    return files


@cache
def installed_versions() -> Versions:
    versions = {}
    for name in (name for choices in LIBRARIES.values() for name in choices):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@dataclass(frozen=True)
class _Module:
    digest: str
    imports: set[str]
    data_files: list[Path]


@cache
def _read_module(path: Path) -> _Module:
    """One pass over the syntax tree, since a plan reads some two hundred modules."""
    imports: set[str] = set()
    tokens: list[object] = []
    pending: list[Any] = [ast.parse(path.read_bytes())]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is list:
            children = [child for child in node if not _is_docstring(child)]
            tokens.append(len(children))
            pending += children
        elif isinstance(node, ast.AST):
            tokens.append(kind.__name__)
            pending += [getattr(node, name, None) for name in kind._fields]
            if isinstance(node, ast.Import):
                imports.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imports.add(node.module or "")
        else:
            tokens.append(node)
    data_files = [file for file in _data_files() if file.name in tokens]
    return _Module(digest(repr(tokens)), imports, data_files)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _data_files() -> list[Path]:
    """A module uses those that it names."""
    return [
        path
        for path in PACKAGE.rglob("*.*")
        if path.suffix != ".py"
        and not {"__pycache__", "bundle"} & {*path.relative_to(PACKAGE).parts}
    ]
