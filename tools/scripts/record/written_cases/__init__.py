"""Turn the written cases in vectors/cases into golden vectors."""
