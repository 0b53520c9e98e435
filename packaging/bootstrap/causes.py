"""Finds why a step of the set-up failed, in what it printed."""

import re
from typing import NamedTuple

# The first that matches wins: a full disk also fails the compile, and no network also means that
# no package is found.
_OF_THE_MACHINE = {
    r"No space left|NoSpaceLeft|Disk quota exceeded|WinError 112|not enough space on the disk": (
        "The disk is full. The set-up needs about 2 GB."
    ),
    r"Long Path support|WinError 206|max path limit|No such file or directory: '[^']{260,}'": (
        "A path is longer than the 259 characters that Windows allows. Move willviz to a short"
        r" folder such as C:\willviz, and check that TEMP names a short one too."
    ),
    r"WinError (5|32)\]": (
        "Windows won't let a file be changed. Close willviz if it is running, and check that you"
        " may write to its folder."
    ),
    r"Errno (13|30)\]": "You may not write to a folder that it needs.",
    r"Killed signal terminated|virtual memory exhausted|out of heap space|MemoryError": (
        "There wasn't enough memory. Close other programs, or set CMAKE_BUILD_PARALLEL_LEVEL to 1."
    ),
    r"(Failed building wheel for|Failed to build '?)\s?text2num|Rust not found|Cargo, the Rust": (
        "A package has no build for this computer, and compiling it needs Rust. Install Rust."
    ),
    r"CERTIFICATE_VERIFY_FAILED": (
        "The package index's certificate isn't trusted. If your network inspects connections, set"
        " PIP_CERT to the file of its certificate."
    ),
    r"ProxyError": "The proxy failed. Check HTTPS_PROXY.",
    r"NewConnectionError|ConnectTimeout|ReadTimeout|NameResolution|Connection(Reset|Error)": (
        "The server that has the packages can't be reached. Check the network."
    ),
}
# Another compiler, or another source of the package, may not meet these.
_OF_THE_STEP = {
    r"CMAKE_(C|CXX)_COMPILER not set|No CMAKE_(C|CXX)_COMPILER|able to compile a simple test": (
        "CMake found no C++ compiler that works."
    ),
    r"No matching distribution|requires a different Python": (
        "A package has no build for this system or this version of Python. A Python that is a"
        " year or two old has the most."
    ),
}
_ERROR = re.compile(r"\b\w*error(?: \w+| at .*\))?:\s*(\S.*)", re.IGNORECASE)
_LONGEST = 160  # characters of a program's own words


class Cause(NamedTuple):
    words: str
    of_the_machine: bool = False


def cause(output: str, status: int = 1) -> Cause:
    for signs, words in (_OF_THE_MACHINE | _OF_THE_STEP).items():
        if re.search(signs, output):
            return Cause(words, signs in _OF_THE_MACHINE)
    if error := _ERROR.search(output):
        return Cause(f"The first error was: {error[1].strip()[:_LONGEST].rstrip('.')}.")
    return Cause(f"It ended with code {status}, and named no error.")
