"""The newest responses, which a request may go on from in place of sending its history."""

from collections.abc import Sequence
from typing import Any

from willviz.server.client_request import Json
from willviz.server.config import MOST_KEPT
from willviz.server.errors import ApiError


class ResponseStore:
    """It is only in memory. A chain of responses shares its items, so none is held twice."""

    def __init__(self) -> None:
        self._items: dict[str, tuple[Any, ...]] = {}  # all that led to a response, and its output
        self._outputs: dict[str, Sequence[Json]] = {}

    def keep(self, response: str, items: Sequence[Any], output: Sequence[Json]) -> None:
        self._items[response], self._outputs[response] = (*items, *output), output
        if len(self._items) > MOST_KEPT:
            oldest = next(iter(self._items))
            del self._items[oldest], self._outputs[oldest]

    def items_of(self, response: str) -> tuple[Any, ...]:
        if response not in self._items:
            message = (
                f"Previous response with id '{response[:80]}' not found. willviz keeps the last"
                f" {MOST_KEPT} until it stops, but none that was made with store set to false."
            )
            raise ApiError(400, "previous_response_not_found", message, "previous_response_id")
        return self._items[response]

    def resolved(self, item: Any) -> Any:
        """The item itself, or the output that it refers to."""
        if not (isinstance(item, dict) and item.get("type") == "item_reference"):
            return item
        outputs = (each for output in self._outputs.values() for each in output)
        if found := next((each for each in outputs if each["id"] == item.get("id")), None):
            return found
        message = f"Item with id '{str(item.get('id'))[:80]}' not found."
        raise ApiError(404, "item_not_found", message, "input")
