"""The menu of budgets that apps commonly have, to try as what-ifs."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from willviz.app.actions.options import TryBudget
from willviz.core.settings import BUDGET_PRESETS
from willviz.ui.widgets.controls import Dispatch


def presets_menu(parent: QWidget, dispatch: Dispatch) -> QMenu:
    menu = QMenu("What if the budget were", parent)
    for budget in BUDGET_PRESETS:
        short = f" ({budget // 1024}k)" if budget % 8192 == 0 else ""
        menu.addAction(f"{budget:,} tokens{short}", partial(dispatch, TryBudget(budget)))
    return menu
