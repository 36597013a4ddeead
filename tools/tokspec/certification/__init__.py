"""Certification: load the requirements, vectors and profiles, then run and grade the cases."""
