"""How large a lesson may be. docs/reference/lesson-format.md states each limit."""

FILE_BYTES = 500_000
TEXT_CHARACTERS = 500_000  # of one text, once its blanks are filled in
LINE_CHARACTERS = 2_000  # of a title, a button or the like, which the window sets on one line
BORROWING_DEPTH = 8
MOST_GROWN = 500  # turns, by one act
GROWN_TURN_CHARACTERS = 200  # what one turn of `grow` counts as
# For a whole lesson, with all that it borrows.
TOTALS = {"steps": 500, "acts": 2_000, "formulas": 5_000, "characters of text": 2_000_000}
MOST_CHOICES = 4  # of a prediction
