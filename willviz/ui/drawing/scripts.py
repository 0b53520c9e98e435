"""What Chinese needs that English doesn't: a font of its own, and breaks without spaces."""

import re

from PySide6.QtCore import QLocale
from PySide6.QtGui import QFontDatabase

from willviz.core.language import Language

# Chinese and Japanese, with their punctuation. Qt knows where a line may break among them.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"

# Left to itself, Qt may take a Japanese font, which draws many characters in another way.
_SIMPLIFIED = (
    *("PingFang SC", "Microsoft YaHei UI", "Microsoft YaHei", "Noto Sans CJK SC", "Noto Sans SC"),
    *("Source Han Sans SC", "Source Han Sans CN", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
)


def has_ideographs(text: str) -> bool:
    """A wide range is slow to compile, so the launch does without it if it can."""
    if text.isascii():
        return False
    return max(text) >= _UNSPACED[0] and bool(re.search(f"[{_UNSPACED}]", text))


def unbreakable_runs(text: str) -> re.Pattern[str]:
    """The pattern that finds them in this text."""
    return re.compile(rf"[^\s{_UNSPACED}]+" if has_ideographs(text) else r"\S+")


def _is_simplified_chinese(language: Language) -> bool:
    return QLocale(language.tag).script() == QLocale.Script.SimplifiedHanScript


def families_for(language: Language) -> list[str]:
    """The installed font for the letters that the usual fonts lack, if the language needs one."""
    if not _is_simplified_chinese(language):
        return []
    able = QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese)
    return [*filter(QFontDatabase.hasFamily, _SIMPLIFIED), *able][:1]


def missing_font(language: Language) -> str:
    """Says what to install, if no font can show the language. So it is always in English."""
    if not _is_simplified_chinese(language) or families_for(language):
        return ""
    return (
        "No font on this computer has Chinese, so the window stays in English. Install one, such"
        " as Noto Sans CJK, and start willviz again. On Debian or Ubuntu: sudo apt install"
        " fonts-noto-cjk. On Fedora: sudo dnf install google-noto-sans-cjk-fonts."
    )
