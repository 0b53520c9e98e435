"""Where there is no window, whatever needs the engine waits here until it is set up."""

from willviz.session.files import remarks
from willviz.session.status import Status
from willviz.worker import engine_build
from willviz.worker.engine_build import BuildProgress

_BAR = 20  # characters


def wait_for_engine() -> None:
    """A terminal or a notebook gets a bar. A log gets a line for each quarter of a stage."""
    if not engine_build.is_due():
        return
    remarks.info("Setting up the engine, once. If you stop it, it goes on from there next time.")
    told = BuildProgress().stage, 0

    def show(progress: BuildProgress) -> None:
        nonlocal told
        share = progress.share or 0
        status.set(f"[{'#' * int(share * _BAR):-<{_BAR}}] {progress}")
        if not status.live and (quarter := (progress.stage, int(share * 4))) != told:
            told = quarter
            remarks.info(str(progress))

    with Status() as status:
        engine_build.build(show)
