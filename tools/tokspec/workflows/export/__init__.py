"""`export`: write the bundled data that a port needs out of the package."""
