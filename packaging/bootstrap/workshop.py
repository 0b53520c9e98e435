"""Makes llama.cpp's wheel in a folder of its own, where a later try finds what is already done."""

import json
import os
import re
import shutil
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

from bootstrap import llama_wheel, routes
from bootstrap.environment import Environment, base_python, program_in
from bootstrap.routes import Route
from bootstrap.short_pip import used_members
from bootstrap.steps import ISOLATED, Hear, pip, require_room, step

Show = Callable[[str, float | None], None]  # a stage, and the share of it that is done

_TOOLS = ("scikit-build-core>=0.11,<2", "cmake>=3.21,<5", "ninja>=1.11,<2")
_ZIG = "ziglang==0.17.1"
_MEGABYTES = {"system": 600, "zig": 1200}  # for the tools, the source and the objects
_BUILD = """
import json, os, sys
from scikit_build_core.build import build_wheel
os.chdir(sys.argv[1])
build_wheel(sys.argv[2], json.loads(sys.argv[3]))
"""
# Before the compile, Ninja counts two steps of its own.
_COUNT = re.compile(r"\[(\d+)/([3-9]|\d\d+)\] ")


class Workshop:
    def __init__(self, environment: Environment, folder: Path, show: Show, log: Hear) -> None:
        self._environment, self._folder, self._show, self._log = environment, folder, show, log
        self._requirement = llama_wheel.requirement(environment.root)
        self._tools, self._source = folder / "tools", folder / "source"
        self._python = program_in(self._tools, "python")
        # What a step that is ended leaves behind goes with the folder.
        self._variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "temp"))

    def make(self, route: Route) -> Path:
        """A wheel that has yet to prove itself."""
        made = self._folder / "wheel"
        for old in (made, self._folder / "temp"):
            shutil.rmtree(old, ignore_errors=True)
            old.mkdir(exist_ok=True)
        if route == "release":
            self._download(made)
        else:
            self._once(f"tools-{route}", lambda: self._get_tools(route))
            self._once("source", self._get_source)
            self._compile(route, made)
        return next(made.glob("*.whl"))

    def _once(self, name: str, work: Callable[[], None]) -> None:
        if not (stamp := self._folder / f"{name}.done").exists():
            work()
            stamp.touch()

    def _pip(self, doing: str, python: Path, *arguments: str | Path) -> None:
        pip(doing, python, *arguments, hear=self._log, variables=self._variables)

    def _download(self, made: Path) -> None:
        self._show("Downloading llama.cpp", None)
        address = routes.release_address(self._requirement.partition("==")[2])
        options = "download", "--no-deps", "--no-index", "--dest", made, address
        self._pip("downloading llama.cpp", self._environment.python, *options)

    def _get_tools(self, route: Route) -> None:
        doing = "getting a compiler" if route == "zig" else "getting the build tools"
        self._show(doing.capitalize(), None)
        shutil.rmtree(self._tools, ignore_errors=True)
        require_room(self._folder, _MEGABYTES[route])
        venv = [base_python(), *ISOLATED, "-m", "venv", str(self._tools)]
        step(doing, venv, self._log, self._variables)
        packages = [*_TOOLS, _ZIG] if route == "zig" else _TOOLS
        self._pip(doing, self._python, "install", "--only-binary=:all:", "--no-compile", *packages)

    def _get_source(self) -> None:
        self._show("Getting llama.cpp's source", None)
        packed = self._folder / "temp"
        options = ["--no-deps", "--no-build-isolation", "--no-binary=:all:", "--dest", str(packed)]
        self._pip("getting llama.cpp", self._python, "download", *options, self._requirement)
        shutil.rmtree(self._source, ignore_errors=True)
        with tarfile.open(next(packed.glob("*.tar.gz"))) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since 3.11.4
            files = [member for member in used_members(archive) if member.isfile()]
            for member in files:
                member.name = member.name.partition("/")[2]
            archive.extractall(self._source, files)

    def _compile(self, route: Route, made: Path) -> None:
        # zig first compiles its own C++ library, and counts no steps for that.
        slow = "Preparing the compiler, which can take two minutes"
        self._show(slow if route == "zig" else "Preparing the compiler", None)
        root, portable = self._environment.root, self._environment.portable
        defines = dict(line.split("=", 1) for line in llama_wheel.defines(portable))
        recipe = llama_wheel.recipe(root, portable).as_posix()
        defines = {name: value.format(recipe=recipe) for name, value in defines.items()}
        variables = self._variables | {
            "PATH": os.pathsep.join([str(self._python.parent), os.environ.get("PATH", "")]),
            "NINJA_STATUS": "[%f/%t] ",
        }
        if route == "zig" or sys.platform != "win32":  # Visual Studio brings its own
            variables["CMAKE_GENERATOR"] = "Ninja"
        if route == "zig":
            toolchain = (root / "packaging/zig-llama.cmake").as_posix()
            defines |= {"CMAKE_TOOLCHAIN_FILE": toolchain, "GGML_OPENMP": "OFF"}
            variables |= self._for_zig()
        settings = {f"cmake.define.{name}": value for name, value in defines.items()}
        settings["build-dir"] = f"../{route}"  # a brace in the full path would pass for a field
        arguments = ["-u", "-c", _BUILD, str(self._source), str(made), json.dumps(settings)]
        hear = self._counting(self._folder / f"{route}.steps")
        step("compiling llama.cpp", [self._python, *ISOLATED, *arguments], hear, variables)

    def _for_zig(self) -> dict[str, str]:
        program = "Lib/site-packages/ziglang/zig.exe", "lib/*/site-packages/ziglang/zig"
        zig = next(path for pattern in program for path in self._tools.glob(pattern))
        caches = "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"
        return {"WILLVIZ_ZIG": str(zig), **dict.fromkeys(caches, str(self._folder / "zig-cache"))}

    def _counting(self, record: Path) -> Hear:
        """Ninja counts only the steps that are left, so the first try's total is kept."""

        def hear(line: str) -> None:
            self._log(line)
            if count := _COUNT.match(line):
                done, steps = map(int, count.groups())
                if not (record.exists() and record.stat().st_size):
                    record.write_text(str(steps), "ascii")
                total = max(steps, int(record.read_text("ascii")))
                self._show("Compiling llama.cpp", 1 - (steps - done) / total)

        return hear
