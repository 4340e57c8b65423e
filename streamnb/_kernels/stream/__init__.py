"""The scorer's step, its metrics, and the parsing of cells."""
