"""What another app made of its conversation for one request to willviz's server."""

from dataclasses import dataclass

from willviz.core.prompt.prompt import Extra, Prompt, Withheld
from willviz.core.prompt.source import Added, Section, Source


@dataclass(frozen=True)
class AppCut:
    """It is false if the app sent the whole conversation, and nothing else."""

    withheld: tuple[Withheld, ...] = ()
    # What stands in for its oldest turns. Earlier such texts, and system prompts, are withheld.
    extras: tuple[Extra, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.withheld or self.extras)

    @classmethod
    def of(cls, prompt: Prompt) -> "AppCut":
        return cls(prompt.withheld, tuple(e for e in prompt.extras if is_an_apps(e.source)))

    @property
    def sent(self) -> tuple[Extra, ...]:
        gone = {each.source for each in self.withheld}
        return tuple(extra for extra in self.extras if extra.source not in gone)


def is_an_apps(source: Source) -> bool:
    """Another app's extras are numbered from 1, beside the chat's own system prompt and summary."""
    if not isinstance(source, Added):
        return False
    return source.section in (Section.SYSTEM, Section.SUMMARY) and source.number > 0
