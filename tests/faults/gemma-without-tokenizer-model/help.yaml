limitation: only `compat` reports it, and the GGUF converter is never run
