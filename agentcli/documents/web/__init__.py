"""Documents at an address that the user gave: `fetching` asks for one, and `downloads` keeps it as a file."""
