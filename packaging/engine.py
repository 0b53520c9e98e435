"""Puts the engine into the environment that runs this. willviz starts it, as run.py arranged.

It writes one line of JSON for each piece of news, and ends when its standard input closes.
"""

if __name__ == "__main__":
    import sys

    from bootstrap.background import main

    sys.exit(main(building="--building" in sys.argv, portable="--portable" in sys.argv))
