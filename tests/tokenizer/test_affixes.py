import json
from itertools import product

import pytest

from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import start_session
from tokspec.files.opening import open_target
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import ModelFiles


def build_template(single):
    """Return a TemplateProcessing for `single`: A is the text, x and y are special tokens."""

    def build_items(names):
        kinds = ["Sequence" if name in "AB" else "SpecialToken" for name in names]
        return [{kind: {"id": n, "type_id": 0}} for kind, n in zip(kinds, names, strict=True)]

    tokens = {name: {"id": name, "ids": [ord(name)], "tokens": [name]} for name in "xy"}
    layouts = {"single": build_items(single), "pair": build_items("AyB")}
    return {"type": "TemplateProcessing", **layouts, "special_tokens": tokens}


BERT = {"type": "BertProcessing", "cls": ["c", 1], "sep": ["s", 2]}
ROBERTA = {**BERT, "type": "RobertaProcessing", "trim_offsets": True, "add_prefix_space": True}
STEPS = [BERT, ROBERTA, *map(build_template, ["A", "xA", "Ay", "xAy"])]


@pytest.mark.oracle
def test_affixes_of_any_two_steps_match_oracle(tmp_path):
    """`compute_affixes` gives the ids that tokenizers adds, for two chained post-processors."""
    model = {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}
    path, compared_count = tmp_path / "tokenizer.json", 0
    with start_session(TOKENIZERS_ORACLE) as session:
        for steps in product(STEPS, repeat=2):
            processor = {"type": "Sequence", "processors": steps}
            path.write_text(json.dumps({"model": model, "post_processor": processor}))
            before, after = compute_affixes(ModelFiles(open_target(str(tmp_path))).tokenizer)
            engine = session.load_target(open_target(tmp_path))
            assert not isinstance(engine, Failure)
            if not isinstance(response := engine.send_request(Encode("a")), Failure):
                assert response.value.ids == [*before, 0, *after], steps
                compared_count += 1
    assert compared_count == 32  # a template after one of three items panics
