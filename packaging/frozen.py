"""Where the bundle starts, in the window's process and in each of its children."""

import os
import sys

from willviz.cli import main

if __name__ == "__main__":
    # A Windows program without a console has no standard streams.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if sys.argv[1:] == ["--template-sandbox"]:  # see willviz/engine/template/sandbox.py
        from willviz.engine.template.renderer import serve

        serve()
    else:
        main()
