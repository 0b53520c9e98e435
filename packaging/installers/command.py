"""The build's options, and its steps in order."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from bootstrap.steps import say

from installers import contents, icons, linux, macos, windows
from installers.tools import ROOT, Command, run, size_of
from willviz import __version__
from willviz.core.errors import Refusal
from willviz.core.language import Later
from willviz.core.units import megabytes
from willviz.storage.files import explained, patiently

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_SYSTEMS = {"linux": "linux", "darwin": "macos", "win32": "windows"}


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--slim", is_flag=True, help="Leave the model out; the first run offers to get it.")
@click.option("--model", metavar="NAME|GGUF", help="Include this model, and make it the default.")
@click.option("--model-licence", type=_FILE, help="The licence's text, for a GGUF of your own.")
@click.option("--lessons", type=_FOLDER, help="Add the lessons in this folder.")
@click.option("--bundle-only", is_flag=True, help="Stop at the folder that the installers hold.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=ROOT / "dist",
    help="Where the results go.  [default: dist]",
)
def build(
    slim: bool,
    model: str | None,
    model_licence: Path | None,
    lessons: Path | None,
    bundle_only: bool,
    out: Path,
) -> None:
    """Build the installer for this system, and print the path of each result."""
    try:
        if sys.platform not in _SYSTEMS:
            raise Refusal(f"There is no installer for {sys.platform}.")
        with explained(Later("Can't build in {path}: {reason}."), out):
            out.mkdir(parents=True, exist_ok=True)
            # Beside the results, so that a model is linked and moved rather than copied.
            with tempfile.TemporaryDirectory(prefix=".work-", dir=out) as name:
                work = Path(name)
                contents.gather(work / "data", slim, model, model_licence, lessons)
                bundle = _freeze(work, out / edition(slim))
                _try_out(bundle)
                results = [bundle] if bundle_only else [bundle, *_wrap(bundle, work, out, slim)]
    except Refusal as refusal:
        raise click.ClickException(str(refusal)) from None
    for result in results:
        click.echo(result)


def edition(slim: bool) -> str:
    return "willviz-slim" if slim else "willviz"


def stem(slim: bool, system: str = sys.platform, machine: str = platform.machine()) -> str:
    return f"{edition(slim)}-{__version__}-{_SYSTEMS[system]}-{machine.lower()}"


def program(bundle: Path, system: str = sys.platform) -> Path:
    names = {"darwin": "willviz.app/Contents/MacOS/willviz", "win32": "willviz.exe"}
    return bundle / names.get(system, "willviz")


def _freeze(work: Path, bundle: Path) -> Path:
    say("Freezing willviz.")
    icons.draw(work / "icons")
    places: Command = ["--distpath", work / "frozen", "--workpath", work / "analysis"]
    spec = ROOT / "packaging" / "willviz.spec"
    run([sys.executable, "-m", "PyInstaller", "--log-level=WARN", *places, spec, "--", work])
    if bundle.exists():
        if not program(bundle).exists():
            raise Refusal(
                f"{bundle} is in the way, and isn't an earlier build. Choose another --out."
            )
        patiently(shutil.rmtree, bundle)
    if sys.platform == "darwin":
        bundle.mkdir()
        (work / "frozen/willviz.app").rename(bundle / "willviz.app")
    else:
        patiently((work / "frozen/willviz").rename, bundle)
    models = sum(path.stat().st_size for path in (work / "data/models").glob("*.gguf"))
    say(f"The bundle is {megabytes(size_of(bundle) - models)} without a model.")
    return bundle


def _try_out(bundle: Path) -> None:
    """Plays every lesson from its recording, so that a broken one never reaches a classroom."""
    with tempfile.TemporaryDirectory() as home:
        check: Command = [program(bundle), "lessons", "check", "--recorded"]
        variables = os.environ | {"WILLVIZ_HOME": home}
        done = subprocess.run(check, env=variables, capture_output=True)
    if done.returncode:
        say((done.stdout + done.stderr).decode("utf-8", "replace"))
        raise Refusal("A lesson doesn't play from its recording; the cause is printed above.")


def _wrap(bundle: Path, work: Path, out: Path, slim: bool) -> list[Path]:
    say("Packing the installer.")
    if sys.platform == "darwin":
        return [macos.wrap(bundle, work, out / f"{stem(slim)}.dmg", os.environ)]
    if sys.platform == "win32":
        return [windows.wrap(bundle, work, out / f"{stem(slim)}-setup.exe")]
    return linux.wrap(bundle, work, out / stem(slim))
