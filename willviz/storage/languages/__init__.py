"""The languages that willviz can speak: gettext catalogs, and which of them to use."""
