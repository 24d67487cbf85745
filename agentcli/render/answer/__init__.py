"""An answer's text as typed blocks, with its citations and charts, from which every form of it is set."""
