"""The judge that runs on this machine, and so judges a small model."""
