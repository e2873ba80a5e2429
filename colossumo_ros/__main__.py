"""`python -m colossumo_ros` is the colossumo command."""

import sys

from colossumo_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
