"""The one client of the engine. The window, the commands, the server and notebooks all use it."""
