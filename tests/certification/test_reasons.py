"""A blocked or unsupported result says why in the terminal."""


def test_load_error_shows_library_message(certify_toy):
    result = certify_toy("reject-lowercase")
    (entry,) = [
        candidate for candidate in result.report["unjudged"] if candidate["aspect"] == "ids"
    ]
    assert entry["reason"].startswith("refused the files: ")
    assert f"    unsupported (toy/ab): {entry['reason']}" in result.stdout


def test_unclaimed_capability_has_no_reason(certify_toy):
    """The report gives no reason for outputs that the adapter never declared as capabilities."""
    assert certify_toy("ids-only").report["unjudged"] == []


def test_blocked_case_shows_control(certify_toy, tmp_path):
    """The output for a blocked case includes the control's tokenizer.json, which failed to load."""
    files = tmp_path / "files"
    result = certify_toy("reject-all", "--case", "rejects.*", "--save-files", files)
    assert "blocked in ids (refused): its carrier is refused: " in result.stdout
    control = (files / "rejects.broken" / "toy.control" / "tokenizer.json").read_text("utf-8")
    assert f"control  {control}" in result.stdout
