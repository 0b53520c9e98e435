"""Builds the installer for this system. Start it as: python3 packaging/run.py build"""

if __name__ == "__main__":
    from installers.command import build

    build(prog_name="python3 packaging/run.py build")
