"""The steps that differ in version 2.0. All others come from the parent package."""
