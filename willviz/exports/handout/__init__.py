"""One web page that shows what the model was given at each turn. It needs nothing but a browser."""

from willviz.exports.handout.page import to_handout

__all__ = ["to_handout"]
