"""The language model that runs on this machine: finding its file, and serving it with llama.cpp."""
