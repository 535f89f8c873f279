"""`python -m a3c_cov` is the `a3c-cov` command."""

import sys

from a3c_cov.cli import main

sys.exit(main())
