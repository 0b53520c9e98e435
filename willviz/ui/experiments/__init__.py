"""The Experiments dialog. It brings pyqtgraph with it, so import it only when it is opened."""
