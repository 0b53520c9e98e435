"""The Settings dialog: sampling, the reply's length, the window's size, processor and language."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.options import SetCeiling, SetReplyRoom, SetSampling, UseModel
from willviz.app.state import State
from willviz.core.language import figure, tr, tr_as
from willviz.core.settings import DEFAULT_BUDGET, LARGEST_WINDOW_BUDGET, Sampling
from willviz.core.units import mebibytes
from willviz.storage import processor
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.dialogs.language_choice import LanguageChoice, Prefer
from willviz.ui.widgets.controls import Dispatch, Stretch, Text, button, fill, row

_LARGEST = 2**31 - 1


def _whole(value: int, least: int, most: int, at_least: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=max(most, min(value, _LARGEST)))
    box.setSpecialValueText(at_least)
    box.setValue(min(value, _LARGEST))
    return box


def _fraction(value: float, least: float, most: float, step: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=least, maximum=max(most, value), singleStep=step)
    box.setValue(value)
    return box


def _choice(names: Mapping[Any, str], chosen: object) -> QComboBox:
    box = QComboBox()
    for value, name in names.items():
        box.addItem(name, value)
    box.setCurrentIndex(box.findData(chosen))
    return box


def _ceilings(state: State) -> dict[int, str]:
    info = state.engine.info
    trained = min(info.trained_context if info else state.ceiling, LARGEST_WINDOW_BUDGET)
    doublings = (DEFAULT_BUDGET << shift for shift in range(12))
    sizes = sorted({state.ceiling, trained, *(n for n in doublings if n < trained)})
    if info and info.shape:
        return {n: f"{figure(n)} ({mebibytes(n * info.shape.bytes_per_token)})" for n in sizes}
    return {n: figure(n) for n in sizes}


class SettingsDialog(Dialog):
    """Each change but that of the language applies at once, to the next call."""

    def __init__(
        self,
        parent: QWidget,
        state: State,
        dispatch: Dispatch,
        prefer: Prefer,
    ) -> None:
        sentence = tr(
            "The model only gives probabilities. These settings decide how the app picks."
        )
        super().__init__(parent, tr("Settings"), sentence, 620)
        self._dispatch, self._prefer = dispatch, prefer
        settings, sampling = state.settings, state.settings.sampling
        self.temperature = _fraction(sampling.temperature, 0, 5, 0.1)
        self.top_k = _whole(sampling.top_k, 0, 1000, tr_as("of tokens, in Top-k", "all"))
        self.top_p = _fraction(sampling.top_p, 0.01, 1, 0.05)
        seed = -1 if sampling.seed is None else sampling.seed
        self.seed = _whole(seed, -1, _LARGEST, tr_as("of a seed", "new each time"))
        self.reserve = _whole(settings.reserve, 1, 1024)
        self.max_tokens = _whole(settings.max_tokens, 1, 4096)
        self.ceiling, chosen = _choice(_ceilings(state), state.ceiling), processor.chosen()
        self.device = _choice(
            {"auto": tr("Automatic"), "cpu": "CPU", "metal": "Metal"}, chosen.device
        )
        counts = sorted({*range((os.cpu_count() or 1) + 1), chosen.threads})
        self.threads = _choice({n: str(n or tr("Automatic")) for n in counts}, chosen.threads)
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, control, meaning in (
            (tr("Temperature"), self.temperature, tr("0 is greedy; more favours unlikely tokens.")),
            (tr("Top-k"), self.top_k, tr("Pick only among this many tokens.")),
            (tr("Top-p"), self.top_p, tr("Pick only from this much probability.")),
            (
                tr_as("of random numbers", "Seed"),
                self.seed,
                tr("The same seed rolls the same dice."),
            ),
            (
                tr("Room for the reply"),
                self.reserve,
                tr("Tokens of the budget that are kept free."),
            ),
            (
                tr("Longest reply"),
                self.max_tokens,
                tr("A reply is cut off after this many tokens."),
            ),
            (tr("Top of the slider"), self.ceiling, tr("Up to what the model was trained on.")),
            (tr("Run the model on"), self.device, tr("Choose the CPU if Metal writes nonsense.")),
            (
                tr_as("of a processor", "Threads"),
                self.threads,
                tr("Fewer leave room for other programs."),
            ),
        ):
            control.setAccessibleName(name)
            control.setFixedSize(190, 26)
            (about := Text(meaning, 12, "muted")).setWordWrap(False)
            about.setMinimumWidth(about.sizeHint().width())
            form.addRow(name, row(control, Stretch(about), spacing=10))
        for box in (self.temperature, self.top_k, self.top_p, self.seed):
            box.valueChanged.connect(self._set_sampling)
        for box in (self.reserve, self.max_tokens):
            box.valueChanged.connect(self._set_room)
        self.ceiling.activated.connect(lambda: dispatch(SetCeiling(self.ceiling.currentData())))
        form.setRowVisible(
            form.rowCount() - 2, sys.platform == "darwin" or self.device.currentIndex() > 0
        )
        self.language, name = LanguageChoice(prefer), tr("Language")
        self.language.setAccessibleName(name)
        self.language.setMinimumSize(max(190, self.language.sizeHint().width()), 26)
        form.addRow(name, row(self.language, None))
        self.device.activated.connect(self._set_processor)
        self.threads.activated.connect(self._set_processor)
        self._model = state.engine.setup.model
        self.again = button(tr("Regenerate with these"), lambda: dispatch(Regenerate()))
        self.again.setEnabled(bool(state.chat.turns))
        done = button(tr_as("button", "Done"), self.accept, "primary")
        fill(self.body, form, self.language.note, row(self.again, None, done))
        done.setDefault(True)
        self.temperature.setFocus()
        self.temperature.selectAll()
        self.move(parent.mapToGlobal(QPoint(24, 90)))  # leaves the probabilities in view
        self._enable()

    def _set_processor(self) -> None:
        wanted = processor.Processor(self.device.currentData(), self.threads.currentData())
        if wanted != processor.chosen():
            processor.use(wanted)
            self._dispatch(UseModel(self._model))
            self._prefer(lambda choices: vars(choices).update(wanted._asdict()))

    def _enable(self) -> None:
        for box in (self.top_k, self.top_p, self.seed):
            box.setEnabled(self.temperature.value() > 0)

    def _set_sampling(self) -> None:
        seed = None if self.seed.value() < 0 else self.seed.value()
        sampling = Sampling(self.temperature.value(), self.top_k.value(), self.top_p.value(), seed)
        self._dispatch(SetSampling(sampling))
        self._enable()

    def _set_room(self) -> None:
        self._dispatch(SetReplyRoom(self.reserve.value(), self.max_tokens.value()))
