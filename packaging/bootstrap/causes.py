"""Finds why a step of the set-up failed, in what it printed."""

import re

# The first that matches wins: a full disk also fails the compile, and no network also means that
# no package is found.
_CAUSES = {
    r"No space left on device|Disk quota exceeded|WinError 112|not enough space on the disk": (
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
    r"CMAKE_(C|CXX)_COMPILER not set|No CMAKE_(C|CXX)_COMPILER|able to compile a simple test": (
        "CMake found no C++ compiler that works."
    ),
    r"CMake (configuration|build) failed": "The compiler or CMake reported the error above.",
    r"(Failed building wheel for|Failed to build '?)\s?text2num|Rust not found|Cargo, the Rust": (
        "A package has no build for this computer, and compiling it needs Rust. Install Rust."
    ),
    r"CERTIFICATE_VERIFY_FAILED": (
        "The package index's certificate isn't trusted. If your network inspects connections, set"
        " PIP_CERT to the file of its certificate."
    ),
    r"ProxyError": "The proxy failed. Check HTTPS_PROXY.",
    r"NewConnectionError|ConnectTimeout|ReadTimeout|NameResolution|Connection(Reset|Error)": (
        "The package index can't be reached. Check the network."
    ),
    r"No matching distribution|requires a different Python": (
        "A package has no build for this system or this version of Python. A Python that is a"
        " year or two old has the most."
    ),
}


def cause(output: str) -> str:
    found = (words for signs, words in _CAUSES.items() if re.search(signs, output))
    return next(found, "The cause is printed above.")
