"""Import transformers without the work that is the same on every start.

In recent releases, `import transformers` reads the source of every model to index its exports,
which is over half of its time. In an environment that tokspec installed, the index is stored with
the bytecode.
"""

import contextlib
import functools
import gc
import marshal
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

INDEX_MODULE, INDEX_FUNCTION = "transformers.utils.import_utils", "define_import_structure"


def cache_index(build_index, package_directory):
    """Return `build_index`, with its results for the whole `models` package cached on disk."""
    models = package_directory / "models"
    cache_name = f"model-index-{(package_directory / '__init__.py').stat().st_mtime_ns}"

    @functools.wraps(build_index)
    def get_index(module_path, **options):
        if Path(module_path) not in (models, models / "__init__.py"):
            return build_index(module_path, **options)
        path = package_directory / "__pycache__" / "-".join([cache_name, *options.values()])
        with contextlib.suppress(OSError, EOFError, ValueError):
            return marshal.loads(path.read_bytes())
        index = build_index(module_path, **options)
        with contextlib.suppress(OSError, ValueError):  # such as a read-only environment
            partial_path = path.with_suffix(f".{os.getpid()}")
            partial_path.write_bytes(marshal.dumps(index))
            partial_path.replace(path)
        return index

    return get_index


class IndexCachingLoader(SourceFileLoader):
    """Finds and loads `INDEX_MODULE`, and applies `cache_index` to its `INDEX_FUNCTION`."""

    @classmethod
    def find_spec(cls, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name == INDEX_MODULE else None
        if spec:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module):
        super().exec_module(module)
        if build_index := getattr(module, INDEX_FUNCTION, None):
            setattr(module, INDEX_FUNCTION, cache_index(build_index, Path(self.path).parents[1]))


def import_transformers():
    """Import transformers and AutoTokenizer, and return the package."""
    if sys.flags.isolated:  # without -I, the environment is the user's (--python)
        sys.meta_path.insert(0, IndexCachingLoader)
    gc.disable()  # the import creates many objects, and little garbage
    import transformers
    from transformers import AutoTokenizer  # noqa: F401

    gc.freeze()
    gc.enable()
    return transformers
