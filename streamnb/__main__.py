"""Lets `python -m streamnb` stand for the `streamnb` command."""

import sys

from streamnb.cli import main

if __name__ == "__main__":
    sys.exit(main())
