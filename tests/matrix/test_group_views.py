import json

from tokspec.certification.vectors import load_suite
from tokspec.matrix.group_views import build_group_view


def get_changes(group_id):
    """Return the (location, text) differences of the group `group_id` from its control files."""
    [group] = [group for group in load_suite().groups if group.id == group_id]
    return build_group_view(group).changes


def test_rejected_file_shows_difference_from_control():
    """The view of an invalid tokenizer.json names the field that differs from its fixed copy."""
    [(location, text)] = get_changes("rejects.bad_unigram/unk-id-past-the-end")
    assert location == "tokenizer.json: model.unk_id"
    assert text.startswith("5 (in the fixed copy: ")


def test_rejected_files_show_changes_and_valid_json():
    """Every `rejects.*` group's view has a change, and its abbreviated settings parse as JSON."""
    groups = [group for group in load_suite().groups if group.feature.startswith("rejects.")]
    assert len(groups) > 79
    for view in map(build_group_view, groups):
        assert view.changes, view.description
        for key, text in view.config:
            assert key == "files" or "\\" in text or json.loads(text) is not None
