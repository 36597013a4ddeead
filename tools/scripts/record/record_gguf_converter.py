"""Record which SentencePiece files llama.cpp's converter looks for, for each architecture.

The converter is read and never run: this follows each class's `set_vocab` through its source.
"""

import argparse
import ast
import json
from collections.abc import Iterator

from scripts.support.gguf_files.libraries import read_source_files
from tokspec.readers.llama_cpp.converter import CONVERTER_DATA
from tokspec.readers.registry import LLAMA_CPP

Classes = dict[str, ast.ClassDef]


def iter_class_hierarchy(name: str, classes: Classes) -> Iterator[ast.ClassDef]:
    """Yield the definition of class `name` and then those of its bases, depth first."""
    if name in classes:
        yield classes[name]
        for base in classes[name].bases:
            yield from iter_class_hierarchy(ast.unparse(base), classes)


def iter_model_files(method: str, hierarchy: list[ast.ClassDef], start: int = 0) -> Iterator[str]:
    """Yield the `.model` file names in `method` and in the methods that it calls."""
    for index, owner in list(enumerate(hierarchy))[start:]:
        for function in owner.body:
            if isinstance(function, ast.FunctionDef) and function.name == method:
                yield from _iter_referenced_files(function, hierarchy, index)
                return


def _iter_referenced_files(
    function: ast.FunctionDef, hierarchy: list[ast.ClassDef], index: int
) -> Iterator[str]:
    """Yield the `.model` file names in `function` and its vocabulary and `super()` calls."""
    for node in ast.walk(function):
        match node:
            case ast.BinOp(op=ast.Div(), right=ast.Constant(str(name))) if name.endswith(".model"):
                yield name
            case ast.Call(ast.Attribute(ast.Name("self"), called)) if "vocab" in called:
                yield from iter_model_files(called, hierarchy) if called != function.name else ()
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), called)):
                yield from iter_model_files(called, hierarchy, index + 1)


def main() -> None:
    modules = map(ast.parse, read_source_files("conversion").values())
    classes = {n.name: n for module in modules for n in module.body if isinstance(n, ast.ClassDef)}
    files: dict[str, list[str]] = {}
    for name, definition in classes.items():
        hierarchy = list(iter_class_hierarchy(name, classes))
        if not any(owner.name == "TextModel" for owner in hierarchy):
            continue
        for decorator in definition.decorator_list:
            match decorator:
                case ast.Call(ast.Attribute(attr="register"), architectures):
                    file_names = sorted(set(iter_model_files("set_vocab", hierarchy)))
                    files |= dict.fromkeys(map(ast.literal_eval, architectures), file_names)
    rows = ",\n".join(f"  {json.dumps(name)}: {json.dumps(files[name])}" for name in sorted(files))
    head = f'{{\n "version": 1,\n "name": "{LLAMA_CPP[-1]}",\n "model_files": {{\n'
    CONVERTER_DATA.write_text(f"{head}{rows}\n }}\n}}\n", encoding="utf-8", newline="\n")
    print(f"{len(files)} architectures")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
