"""The parts of record_schema_instances.py."""
