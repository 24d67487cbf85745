"""Finds tables and names their cells.

Three finders give a `grid`: `numbers` by where a page's figures stand, `words` by the order in which a page is drawn,
and `markup` from the cells that a file gives. `cells` then gives each value its row, column, unit and period.
"""
