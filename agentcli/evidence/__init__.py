"""Sources, figures, and checking an answer against them."""
