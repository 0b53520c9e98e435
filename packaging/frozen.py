"""Where the bundle starts, in the window's process and in each of its children."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    # A Windows program without a console has no standard streams.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if sys.argv[1:] == ["--template-sandbox"]:  # see willviz/engine/template/sandbox.py
        from willviz.engine.template.renderer import serve

        serve()
    elif sys.argv[1:] == ["--child"]:
        from willviz.worker.process import run_as_child

        run_as_child()
    else:
        from willviz.cli import main

        multiprocessing.freeze_support()  # a library's lock can start a helper process
        main()
