"""`codegraph query`."""
