"""Read a tokenizer.json from stdin, and write it to stdout as the installed library saves it."""

import importlib
import sys

if __name__ == "__main__":
    library = importlib.import_module("tokenizers")
    tokenizer = library.Tokenizer.from_str(sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(tokenizer.to_str().encode())
