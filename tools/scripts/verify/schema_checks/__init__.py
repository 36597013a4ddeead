"""The parts of check_schemas.py."""
