"""Co-moments, dependencies and AODE."""
