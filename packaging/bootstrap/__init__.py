"""What run.py does. It runs before anything is installed, so it uses the standard library only.

`background` alone runs later, in the environment.
"""
