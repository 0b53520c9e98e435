"""The disk image, signed and notarized when the environment holds credentials."""

import plistlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bootstrap.llama_wheel import OLDEST_MACOS
from bootstrap.steps import say

from installers.tools import Command, run
from willviz import __version__
from willviz.core.errors import Refusal

IDENTIFIER = "org.willviz.willviz"
_CHAT_TYPE = "org.willviz.chat"
_IDENTITY = "WILLVIZ_SIGN_IDENTITY"
_NOTARY = "WILLVIZ_NOTARY_PROFILE"
# ctypes makes a little code at run time for each callback, which the hardened runtime may forbid.
ENTITLEMENTS = {"com.apple.security.cs.allow-unsigned-executable-memory": True}


def info() -> dict[str, Any]:
    return {
        "CFBundleShortVersionString": __version__,
        "CFBundleVersion": __version__,
        "LSMinimumSystemVersion": OLDEST_MACOS,
        "LSApplicationCategoryType": "public.app-category.education",
        "NSHighResolutionCapable": True,
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "willviz chat",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [_CHAT_TYPE],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _CHAT_TYPE,
                "UTTypeDescription": "willviz chat",
                "UTTypeConformsTo": ["public.data"],
                "UTTypeTagSpecification": {"public.filename-extension": ["willviz"]},
            }
        ],
    }


def steps(
    folder: Path, image: Path, entitlements: Path, environment: Mapping[str, str]
) -> list[Command]:
    """Nothing changes the app once it is signed. Without an identity, PyInstaller's ad hoc
    signature stands."""
    identity, profile = environment.get(_IDENTITY), environment.get(_NOTARY)
    if profile and not identity:
        raise Refusal(f"Apple notarizes only a signed app: set {_IDENTITY} as well as {_NOTARY}.")
    app = folder / "willviz.app"
    sign = ["codesign", "--force", "--timestamp", "--sign", identity or ""]
    commands: list[Command] = []
    if identity:
        commands.append([*sign, "--deep", "--options=runtime", "--entitlements", entitlements, app])
    commands.append(["codesign", "--verify", "--deep", "--strict", app])
    # hdiutil keeps the app's links, which a zip or a plain copy would not.
    contents: Command = ["-volname", "willviz", "-srcfolder", folder]
    commands.append(["hdiutil", "create", "-ov", "-format", "UDZO", *contents, image])
    if identity:
        commands.append([*sign, image])
    if profile:
        submit: Command = ["submit", image, "--keychain-profile", profile, "--wait"]
        if keychain := environment.get("WILLVIZ_NOTARY_KEYCHAIN"):
            submit = [*submit, "--keychain", keychain]
        commands += [["xcrun", "notarytool", *submit], ["xcrun", "stapler", "staple", image]]
    return commands


def wrap(folder: Path, work: Path, target: Path, environment: Mapping[str, str]) -> Path:
    entitlements, image = work / "entitlements.plist", work / target.name
    entitlements.write_bytes(plistlib.dumps(ENTITLEMENTS))
    commands = steps(folder, image, entitlements, environment)
    if not environment.get(_NOTARY):
        say(f"Without {_NOTARY} the app isn't notarized, and macOS will ask before it opens it.")
    shortcut = folder / "Applications"  # to drag the app onto
    shortcut.symlink_to("/Applications")
    try:
        for command in commands:
            run(command)
    finally:
        shortcut.unlink()
    return image.replace(target)
