"""Dialogs. None of them blocks: the model goes on writing behind them."""
