"""Runs willviz from a checkout, after setting up whatever is missing.

python3 packaging/run.py [willviz arguments]       the app
python3 packaging/run.py test [pytest arguments]   the tests
python3 packaging/run.py check                     the linters, the type checker and the catalogs
python3 packaging/run.py catalogs [CODE...]        the translation catalogs, brought up to date
python3 packaging/run.py build [--help]            the installer for this system
"""

import sys

if __name__ == "__main__":
    # An old Python must be able to read this file, so everything else is imported later.
    if tuple(sys.version_info) < (3, 11):
        version = sys.version.split()[0]
        sys.exit("willviz needs Python 3.11 or newer, and this is " + version + ".")

    from bootstrap.commands import main

    sys.exit(main(sys.argv[1:]))
