"""Write, probe and mutate GGUF files to load in the real llama.cpp."""
