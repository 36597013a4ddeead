"""The options of one certification, shared by the command line and pytest."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from tokspec.certification.known_failures import KnownFailures
from tokspec.certification.loader_probe import detect_capabilities
from tokspec.certification.profiles import find_profile
from tokspec.certification.report import CertificationReport, FailedCase, Origin
from tokspec.certification.runner import CaseResult, run_group, select_groups
from tokspec.certification.summary import list_failure_reasons, summarize_results
from tokspec.certification.vectors import (
    SUITE_VERSION,
    Layer,
    Suite,
    VectorGroup,
    compute_suite_digest,
    load_suite,
)
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter
from tokspec.engines.connection import Connection
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER, GGUF_LAYER, HelloResponse
from tokspec.engines.session import DEFAULT_TIMEOUT, EngineSession, open_session, start_session
from tokspec.errors import TokspecError
from tokspec.files.targets import GgufFile, Target


@dataclass(frozen=True, kw_only=True)
class CertificationJob:
    """The adapter to certify and the cases to run. Most fields are `tokspec certify` options."""

    impl: str | None = None
    command: str | Sequence[str] | None = None
    loader: str | None = None  # MODULE:FUNCTION
    python: str | Path | None = None
    timeout: float = DEFAULT_TIMEOUT
    vectors: Path | None = None
    features: Sequence[str] = ()
    cases: Sequence[str] = ()
    profiles: Sequence[str] = ()
    required: Sequence[str] = ()
    known_failures: Path | None = None
    regressions_only: bool = False
    tokenizer: str | None = None
    texts: Path | None = None
    texts_format: str | None = None
    text_fields: Sequence[str] = ()
    gguf: str | None = None  # converted from `tokenizer`
    own_model: VectorGroup | None = None  # recorded from `tokenizer` once the adapter is running
    target: Target | None = None  # `tokenizer`, opened
    replay_engine: Engine | None = None  # has the adapter's replies to the cases of `own_model`
    test_id: str | None = None  # the pytest function that runs a loader in its own process

    def check_options(self) -> None:
        """Raise TokspecError if the options contradict each other."""
        if self.tokenizer is None and (self.texts or self.texts_format or self.text_fields):
            raise TokspecError("--texts, --texts-format and --text-field require --tokenizer")
        if self.tokenizer is not None and (self.vectors or self.profiles or self.required):
            raise TokspecError(
                "--tokenizer records its own vectors: remove --vectors, --profile and --require"
            )
        if self.regressions_only and self.known_failures is None:
            raise TokspecError("--regressions-only requires --known-failures")
        if self.gguf and self.tokenizer is None and self.vectors is None:
            raise TokspecError(
                "--gguf requires --tokenizer, or --vectors with a file from --save-vectors"
            )

    @cached_property
    def gguf_target(self) -> GgufFile | None:
        """The opened --gguf file, or None without that option."""
        if self.gguf is None:
            return None
        from tokspec.files.opening import open_target

        if not isinstance(target := open_target(self.gguf), GgufFile):
            raise TokspecError(f"{self.gguf} is not a GGUF file")
        return target

    @cached_property
    def suite(self) -> Suite:
        """All vectors: those recorded for --tokenizer, those of --vectors, or the
        published ones.
        """
        if self.own_model is not None:
            return Suite(SUITE_VERSION, compute_suite_digest([self.own_model]), [self.own_model])
        return load_suite(self.vectors)

    @cached_property
    def groups(self) -> list[VectorGroup]:
        """The vector groups of `suite` that --profile, --feature and --case select."""
        groups = self.suite.groups
        if not self.profiles:
            return select_groups(groups, self.features, self.cases)
        selected_ids = {
            g.id for p in map(find_profile, self.profiles) for g in groups if p.includes_group(g)
        }
        if not selected_ids:
            raise TokspecError(
                f"the vectors contain no feature of --profile {', '.join(self.profiles)}"
            )
        selected_ids.update(
            group.id for group in select_groups(groups, self.features) if self.features
        )
        return select_groups(
            [group for group in groups if group.id in selected_ids], cases=self.cases
        )

    @cached_property
    def required_groups(self) -> set[str]:
        """The ids of the vector groups that the --require profiles need."""
        required = map(find_profile, self.required)
        return {
            g.id for profile in required for g in self.suite.groups if profile.requires_group(g)
        }

    @cached_property
    def baseline_failures(self) -> KnownFailures | None:
        """The parsed --known-failures file, or None without that option."""
        if self.known_failures is None:
            return None
        return KnownFailures(self.known_failures, published=not (self.vectors or self.tokenizer))

    @property
    def origin(self) -> Origin:
        """Who provides the adapter and the library: tokspec both, the adapter only, or neither."""
        if self.impl is None:
            return "custom"
        is_pinned = self.python is None and self.impl != REFERENCE
        if is_pinned and find_bundled_adapter(self.impl).manifest.runtime != "host":
            return "release"
        return "environment"

    @property
    def rerun_arguments(self) -> list[str]:
        """The arguments of `tokspec certify` that select the same adapter and vectors."""
        command = self.command
        if command is not None and not isinstance(command, str):
            command = shlex.join(map(str, command))
        timeout = None if self.timeout == DEFAULT_TIMEOUT else f"{self.timeout:g}"
        options = {
            "command": command,
            "loader": self.loader,
            "python": self.python,
            "vectors": self.vectors,
            "tokenizer": self.tokenizer,
            "gguf": self.gguf,
            "texts": self.texts,
            "texts-format": self.texts_format,
            "timeout": timeout,
        }
        arguments = [self.impl] if self.impl else []
        for name, value in options.items():
            arguments += [] if value is None else [f"--{name}", str(value)]
        arguments += [word for field in self.text_fields for word in ("--text-field", field)]
        # claim the layer without filtering the features
        if "folder" in (*self.profiles, *self.required):
            arguments += ["--profile", "folder", "--feature", "*"]
        return arguments

    @contextlib.contextmanager
    def start_session(self, connection: Connection | None = None) -> Iterator[EngineSession]:
        """Check that every input file and name is valid, then start the adapter.

        With `connection`, the session uses that loader in this process instead.
        """
        _ = (
            self.baseline_failures,
            self.required and self.required_groups,
            self.tokenizer or self.groups,
        )
        with (
            open_session(lambda _: connection)
            if connection
            else start_session(
                self.impl,
                command=self.command,
                loader=self.loader,
                python=self.python,
                timeout=self.timeout,
            )
        ) as session:
            if connection or self.loader:
                detect_capabilities(session, self.suite.groups)
            session.hello = self._apply_gguf_option(self._add_profile_layers(session.hello))
            yield session

    def select_applicable_groups(self, hello: HelloResponse) -> list[VectorGroup]:
        """Return the `groups` for the kind of adapter in `hello`: tokenizer or template engine.

        Raises TokspecError if there is none.
        """
        applicable_ids = {group.id for group in self.suite.select_applicable(hello).groups}
        if groups := [group for group in self.groups if group.id in applicable_ids]:
            return groups
        layers = ", ".join(sorted({group.layer for group in self.groups}))
        raise TokspecError(f"{hello.name} does not read the layer of any selected case: {layers}")

    @cached_property
    def groups_by_case_id(self) -> dict[str, VectorGroup]:
        """The unfiltered group of each case id."""
        return {group.get_case_id(case): group for group, case in self.suite.iter_cases()}

    def run_group(self, session: EngineSession, selected: VectorGroup) -> list[CaseResult]:
        """Grade `selected`, one of `groups`. A case's grade does not depend on the selection."""
        group = self.groups_by_case_id[selected.get_case_id(selected.cases[0])]
        target = self.gguf_target or self.target
        return run_group(session, group, selected.cases, target, self.replay_engine)

    def build_report(
        self, hello: HelloResponse, results: Sequence[CaseResult]
    ) -> CertificationReport:
        """Return the report of `results` for the adapter whose handshake response is `hello`."""
        published = not self.own_model and self.suite.digest == load_suite().digest
        suite = self.suite.select_applicable(hello)
        applicable_ids = {group.id for group in suite.groups}
        results = [result for result in results if result.group.id in applicable_ids]
        known = self.baseline_failures
        report = summarize_results(
            hello, suite, results, self.rerun_arguments, known, published, self.origin
        )
        return replace(report, failures=[*map(self.set_rerun, report.failures)])

    def set_rerun(self, failure: FailedCase) -> FailedCase:
        """Return `failure` with a pytest command as its `rerun`, if the job has a `test_id`."""
        if self.test_id is None:
            return failure
        return replace(failure, rerun=f'pytest "{self.test_id}[{failure.case}]"')

    def list_failure_reasons(self, report: CertificationReport) -> list[str]:
        """Return the reasons why `report` fails this job, or [] if it passes."""
        return list_failure_reasons(report, self.required, self.regressions_only)

    def _apply_gguf_option(self, hello: HelloResponse) -> HelloResponse:
        """Return the handshake `hello` adjusted for --gguf. Raises TokspecError on a mismatch.

        With --gguf, the adapter is graded on every layer, since it loads that file instead.
        """
        if self.gguf is None:
            if hello.layers == (GGUF_LAYER,):
                raise TokspecError(
                    f"{hello.name} reads only GGUF files, which cannot represent most vectors. "
                    "Compare it with a model's tokenizer instead: --tokenizer TARGET --gguf FILE"
                )
            return hello
        if not hello.reads_layer(GGUF_LAYER):
            raise TokspecError(f"{hello.name} does not read GGUF files: remove --gguf")
        # `describe` reports on the converted file, which `diff` compares.
        graded = tuple(name for name in hello.capabilities if name != "describe")
        layers = (layer for layer in get_args(Layer) if layer != CHAT_TEMPLATE_LAYER)
        return replace(hello, layers=(GGUF_LAYER, *layers), capabilities=graded)

    def _add_profile_layers(self, hello: HelloResponse) -> HelloResponse:
        """Add the layers of the named profiles to `hello`, unless it declares its own `layers`."""
        if hello.layers is not None:
            return hello
        claimed = {find_profile(name).layer for name in (*self.profiles, *self.required)}
        claimed.discard(CHAT_TEMPLATE_LAYER)  # a template engine always declares its `layers`
        layers = [
            layer for layer in get_args(Layer) if hello.reads_layer(layer) or layer in claimed
        ]
        return replace(hello, layers=tuple(layers))
