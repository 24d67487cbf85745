"""Events to Rich, HTML and CSV."""
