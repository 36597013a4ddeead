"""The cases, recording and comparison of snapshot_commands.py."""
