"""One module for each tool type: its settings, and the LangChain tools built from them."""
