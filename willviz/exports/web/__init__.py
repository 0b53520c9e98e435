"""What the lesson's page and the handout share: the panes as HTML, and the file around them.

Every view is written here, beforehand. A page's script only chooses which of them are on show.
"""
