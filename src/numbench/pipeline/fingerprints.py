"""A hash of the code that each step and each method can run.

Stages depend on these hashes and not on source files. So a comment or a reworded message reruns
nothing, and a changed statement reruns only the stages that reach it. No list of files is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from numbench.io.files import files_in
from numbench.io.paths import PACKAGE, built_in_methods
from numbench.pipeline.reach import Package, Reach
from numbench.pipeline.statements import read_source


@dataclass(frozen=True)
class Code:
    """A copy of numbench's code. By default, the one that a stage is running."""

    package: Path = PACKAGE
    scripts: Path = PACKAGE.parents[1] / "stages"

    def steps(self) -> list[str]:
        """Return their names, such as `train_numerals`: a verb, and what it acts on."""
        return sorted(file.stem for file in self.package.glob("pipeline/verbs/[a-z]*.py"))

    def reach_of_step(self, step: str, package: Package | None = None) -> Reach:
        """Return the step's script and module, and all of numbench that they can run."""
        script = self.scripts / f"{step.partition('_')[0]}.py"
        module = f"numbench.pipeline.verbs.{step}"
        return Reach(package or Package(self.package), [script], [module])

    def reach_of_method(self, name: str, package: Package | None = None) -> Reach:
        """Return a built-in method's file, and all of numbench that it can run."""
        return Reach(package or Package(self.package), modules=[f"numbench.methods.{name}"])

    def of_step(self, step: str) -> str:
        """Return the fingerprint of a step."""
        return self.reach_of_step(step).fingerprint()

    def of_method(self, name: str) -> str:
        """Return the fingerprint of a built-in method."""
        return self.reach_of_method(name).fingerprint()

    def of_encoding(self, name: str) -> str:
        """Return the fingerprint of a built-in encoding."""
        return self.of_module(f"numbench.encodings.{name}")

    def of_module(self, module: str) -> str:
        """Return the fingerprint of one of numbench's modules, with all that it can run."""
        return Reach(Package(self.package), modules=[module]).fingerprint()

    def of_own_method(self, code: Path) -> str:
        """Return the fingerprint of a user's file or folder, with what it can run of numbench."""
        return Reach(Package(self.package), files_in(code)).fingerprint()

    def fingerprints(self) -> dict[str, str]:
        """Return every fingerprint, by the name of its file. `package` covers all of the code."""
        package = Package(self.package)
        files = (file.relative_to(self.package) for file in self.package.glob("[!_]*/**/*.py"))
        modules = [".".join(["numbench", *file.with_suffix("").parts]) for file in files]
        reaches = {step: self.reach_of_step(step, package) for step in self.steps()}
        for name in built_in_methods(self.package):
            reaches[f"method_{name}"] = self.reach_of_method(name, package)
        reaches["package"] = Reach(package, [], (x.removesuffix(".__init__") for x in modules))
        return {name: reach.fingerprint() for name, reach in reaches.items()}


def imported_from_outside(code: Path) -> list[Path]:
    """Return the workspace's files that a user's method imports, and that lie outside `code`."""
    own = {file.resolve() for file in files_in(code)}
    sources = [read_source(file.read_bytes()) for file in own if file.suffix == ".py"]
    statements = [statement for source in sources for statement in source.statements]
    names = {name for each in statements for name in (each.loads, *each.imports)}
    imported = {file for name in names for file in _files_run_by(name)}
    return sorted(file for file in imported if file.resolve() not in own)


def _files_run_by(name: str) -> Iterator[Path]:
    """Yield what importing a dotted name runs here: each package on the way, then the module."""
    folder = Path()
    for part in filter(None, name.split(".")):
        folder = folder / part
        yield from filter(Path.is_file, [folder / "__init__.py", folder.with_suffix(".py")])
