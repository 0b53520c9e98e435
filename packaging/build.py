"""Builds the installer for this system. Start it as: python3 packaging/run.py build"""

if __name__ == "__main__":
    from installers.command import build

    from willviz.cli import terminal

    terminal.prepare()  # the paths that it prints may have any letters
    build(prog_name="python3 packaging/run.py build")
