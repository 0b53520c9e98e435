"""What the macOS and Windows builds would run. Their tools are stood in for."""

import os
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from bootstrap import llama_wheel
from installers import command, macos, windows

from willviz import __version__
from willviz.core.errors import Refusal

ROOT = Path(__file__).parents[2]
SIGNED = {"WILLVIZ_SIGN_IDENTITY": "Developer ID Application"}
NOTARIZED = SIGNED | {"WILLVIZ_NOTARY_PROFILE": "willviz"}


@pytest.fixture
def tool(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-ins are shell scripts")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "bin").mkdir()
    (tmp_path / "work").mkdir()

    def stand_in(name, script=""):
        path = tmp_path / "bin" / name
        path.write_text(f'#!/bin/sh\necho {name} "$@" >> "{tmp_path}/ran"\n{script}\n')
        path.chmod(0o755)

    return stand_in


@pytest.fixture
def wrap(tmp_path, tool):
    tool("codesign")
    tool("xcrun")
    tool("hdiutil", 'for last; do :; done; ls "$8" > "$last"')
    (tmp_path / "bundle/willviz.app").mkdir(parents=True)

    def run(environment):
        macos.wrap(tmp_path / "bundle", tmp_path / "work", tmp_path / "w.dmg", environment)
        return (tmp_path / "ran").read_text().splitlines()

    return run


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_no_installer_is_compiled_for_the_builders_own_processor(system):
    defines = llama_wheel.defines(portable=True, system=system)
    assert {"GGML_NATIVE=OFF", "GGML_BACKEND_DL=ON", "GGML_CPU_ALL_VARIANTS=ON"} <= set(defines)
    assert ("GGML_METAL=ON" in defines) == (system == "darwin")
    assert ("GGML_OPENMP=OFF" in defines) == (system != "linux")


def test_a_portable_wheel_is_kept_apart_and_serves_any_processor(monkeypatch):
    before = llama_wheel.folder(ROOT, portable=True)
    assert before != llama_wheel.folder(ROOT)
    monkeypatch.setattr(llama_wheel, "cpu_features", lambda: "sse2")
    assert llama_wheel.folder(ROOT, portable=True) == before


def test_without_credentials_the_image_holds_the_app_and_a_way_to_install_it(wrap, tmp_path):
    assert [line.split()[:2] for line in wrap({"WILLVIZ_SIGN_IDENTITY": ""})] == [
        ["codesign", "--verify"],
        ["hdiutil", "create"],
    ]
    assert (tmp_path / "w.dmg").read_text().split() == ["Applications", "willviz.app"]
    assert not (tmp_path / "bundle/Applications").is_symlink()


def test_the_app_is_signed_then_packed_then_notarized_then_stapled(wrap):
    app, verify, pack, image, submit, staple = wrap(NOTARIZED)
    assert "--options=runtime" in app and app.endswith("willviz.app")
    assert "--verify" in verify and pack.startswith("hdiutil")
    assert "--sign Developer ID Application" in image and image.endswith(".dmg")
    assert "notarytool submit" in submit and "--keychain-profile willviz --wait" in submit
    assert "stapler staple" in staple


def test_signing_alone_asks_apple_for_nothing(wrap):
    assert not any(line.startswith("xcrun") for line in wrap(SIGNED))


def test_notarizing_needs_an_identity(wrap):
    with pytest.raises(Refusal, match="set WILLVIZ_SIGN_IDENTITY"):
        wrap({"WILLVIZ_NOTARY_PROFILE": "willviz"})


def test_an_image_that_apple_turns_down_is_not_handed_out(wrap, tool, tmp_path):
    tool("xcrun", "exit 65")
    with pytest.raises(Refusal, match="xcrun failed with exit code 65"):
        wrap(NOTARIZED)
    assert not (tmp_path / "w.dmg").exists()


def test_the_app_declares_its_version_and_its_file_type():
    info = plistlib.loads(plistlib.dumps(macos.info()))
    assert info["CFBundleShortVersionString"] == __version__
    (exported,), (opened,) = info["UTExportedTypeDeclarations"], info["CFBundleDocumentTypes"]
    assert opened["LSItemContentTypes"] == [exported["UTTypeIdentifier"]]
    assert exported["UTTypeTagSpecification"]["public.filename-extension"] == ["willviz"]


def test_inno_setup_is_found_where_it_installs_itself(tmp_path):
    places = {"LOCALAPPDATA": str(tmp_path), "PROGRAMFILES": str(tmp_path / "none")}
    with pytest.raises(Refusal, match="winget install"):
        windows.compiler(places)
    iscc = tmp_path / "Programs/Inno Setup 6/ISCC.exe"
    iscc.parent.mkdir(parents=True)
    iscc.touch()
    assert windows.compiler(places) == iscc


def test_inno_setup_is_given_every_value_that_its_script_uses(tool, tmp_path):
    target = tmp_path / f"{command.stem(True, 'win32', 'AMD64')}-setup.exe"
    tool("iscc", 'touch "${5#/O}/${6#/F}.exe"')
    assert windows.wrap(tmp_path / "bundle", tmp_path / "work", target).is_file()
    assert target.name == f"willviz-slim-{__version__}-windows-amd64-setup.exe"
    given = re.findall(r" /D(\w+)=", (tmp_path / "ran").read_text())
    assert set(given) == set(re.findall(r"\{#(\w+)\}", windows.SCRIPT.read_text()))


def test_the_windows_installer_is_per_user_and_opens_no_console():
    script = windows.SCRIPT.read_text()
    assert "PrivilegesRequired=lowest" in script
    assert set(re.findall(r"\bHK\w+", script)) == {"HKCU"}
    assert set(re.findall(r"\{app\}\\(\w+\.exe)", script)) == {"willvizw.exe"}


def test_the_bundle_starts_without_standard_streams():
    start = (
        "import runpy, sys; sys.stdout = sys.stderr = None; sys.argv[1:] = ['models', 'list'];"
        f" runpy.run_path({str(ROOT / 'packaging/frozen.py')!r}, run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", start], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
