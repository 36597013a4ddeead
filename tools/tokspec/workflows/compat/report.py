"""The fields of the JSON output of `compat`."""

from typing import Literal

import msgspec

from tokspec.version import __version__
from tokspec.workflows.compat.assessments import Assessment
from tokspec.workflows.compat.gguf import GgufConversion
from tokspec.workflows.compat.servers import Server
from tokspec.workflows.compat.templates import EngineAssessment


class CompatReport(msgspec.Struct, frozen=True, kw_only=True):
    """The JSON output, as schemas/compat-report/v1.json describes it."""

    version: Literal[1] = 1
    tokspec: str = __version__
    target: str
    features: list[str]
    implementations: dict[str, Assessment]
    template_engines: dict[str, EngineAssessment]
    servers: dict[str, Server]
    not_assessed: list[str]
    not_run: dict[str, str] = {}  # what `--run` could not install or start, and why
    incomplete: dict[str, str] = {}  # the checks that timed out or crashed, and the causes
    gguf: GgufConversion | None = None
