"""Models of how each recorded llama.cpp build loads a GGUF file."""
