"""The oracles of a layer as one engine, which gives the output that they agree on."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from tokspec.certification.recording import CaseRequest, select_outputs, to_case, to_expected_output
from tokspec.certification.vectors import (
    ORACLES,
    ORACLES_DISAGREE,
    Case,
    ExpectedOutput,
    Layer,
    Quirk,
)
from tokspec.concurrency import map_in_threads
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import AnyRequest, Encode, Reply
from tokspec.engines.session import start_session
from tokspec.errors import TokspecError
from tokspec.files.targets import Target
from tokspec.formatting import truncate_message
from tokspec.readers.families import TOKENIZERS_FAMILY
from tokspec.readers.registry import TOKENIZERS_ORACLE

# The layers that two transformers releases decide, with the outputs that they grade.
_GRADED_OUTPUTS: dict[Layer, tuple[str, ...]] = {
    "folder": ("ids", "text"),
    "chat-template": ("text",),
}


class _Consensus(NamedTuple):
    output: ExpectedOutput
    quirk: Quirk | None = None


class ConsensusOracle(Engine):
    """An engine that sends each request to all `oracles`, and returns the output they agree on.

    Where two oracles return different ids, the one that matches `tie_breaker` is right. The value
    of an `Ok` reply is an `ExpectedOutput`. An oracle that times out or dies raises
    IncompleteRequestError, so none may be loaded with `is_graded`.
    """

    def __init__(
        self, layer: Layer, oracles: Mapping[str, Engine], tie_breaker: Engine | None
    ) -> None:
        self.names = list(oracles)
        self.oracles = oracles
        self._tie_breaker = tie_breaker
        self._outputs = _GRADED_OUTPUTS.get(layer, ExpectedOutput.__struct_fields__)
        self._cache: dict[str, _Consensus | None] = {}
        self.skipped_count = 0  # requests that an oracle panicked on or declined

    def clear_cache(self) -> None:
        self._cache.clear()

    def record_case(self, request: CaseRequest, name: str) -> Case | None:
        """Return the case with its expected output, or None if an oracle panics or declines."""
        if (consensus := self._get_consensus(request)) is None:
            return None
        return replace(to_case(request, name, consensus.output), quirk=consensus.quirk)

    def _execute_request(self, request: AnyRequest) -> Reply:
        """Return the oracles' common output for `request`, or `unsupported` if there is none."""
        consensus = self._get_consensus(request)
        if consensus is None or consensus.quirk:
            return Failure("unsupported", "the oracles do not agree on an output")
        output = consensus.output
        return Failure("error", "the oracles raise an error") if output.error else Ok(output)

    def _get_consensus(self, request: AnyRequest) -> _Consensus | None:
        """Return the cached result of `_compute_consensus` for `request`."""
        if (key := request.serialized) not in self._cache:
            self._cache[key] = self._compute_consensus(request)
        return self._cache[key]

    def _compute_consensus(self, request: AnyRequest) -> _Consensus | None:
        """Return the oracles' output for `request`, as a quirk if they differ with no tie-break.

        Returns None if an oracle panics or does not support the request.
        """
        outputs = {
            name: output
            for name, oracle in self.oracles.items()
            if (output := self._query_oracle(oracle, request))
        }
        if len(outputs) < len(self.oracles):
            self.skipped_count += 1
            return None
        first, *others = outputs.values()
        if all(output == first for output in others):
            return _Consensus(first)
        if self._tie_breaker and isinstance(request, Encode):
            deciding_output = self._query_oracle(self._tie_breaker, request)
            if deciding_output and deciding_output in outputs.values():
                return _Consensus(deciding_output)
        return _Consensus(first, Quirk(reason=ORACLES_DISAGREE, answers=outputs))

    def _query_oracle(self, oracle: Engine, request: AnyRequest) -> ExpectedOutput | None:
        """Return the graded outputs of `oracle` for `request`, or None if it panics or declines."""
        output = to_expected_output(oracle.send_request(request))
        return select_outputs(output, self._outputs) if output else None


@contextlib.contextmanager
def start_consensus_oracle(
    layer: Layer, target: Target, timeout: float | None = None
) -> Iterator[ConsensusOracle]:
    """Load `target` in the oracles of `layer`. Raises TokspecError if none of them loads it.

    The `folder` layer has two oracles, and the oracle of tokenizer.json is their tie-breaker.
    """
    with contextlib.ExitStack() as sessions:

        def load_oracle(name: str) -> Engine | Failure:
            return sessions.enter_context(start_session(name, timeout=timeout)).load_target(target)

        names = ORACLES[layer] if layer in _GRADED_OUTPUTS else ORACLES[layer][:1]
        loads = dict(zip(names, map_in_threads(load_oracle, names), strict=True))
        oracles = {name: load for name, load in loads.items() if not isinstance(load, Failure)}
        if not oracles:
            advice = (
                f"the oracle fails to load {target.label}; run `tokspec validate` for the cause"
            )
            load_errors = (
                f"{name}: {truncate_message(load.message)}"
                for name, load in loads.items()
                if isinstance(load, Failure)
            )
            raise TokspecError("\n".join([advice, *load_errors]))
        can_tie = layer == "folder" and len(oracles) > 1 and TOKENIZERS_FAMILY.supports(target)
        tie_breaker = load_oracle(TOKENIZERS_ORACLE) if can_tie else None
        yield ConsensusOracle(
            layer, oracles, None if isinstance(tie_breaker, Failure) else tie_breaker
        )
