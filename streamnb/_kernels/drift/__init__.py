"""The change test, and what is watched with it."""
