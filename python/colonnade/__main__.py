"""`python -m colonnade`."""

from colonnade.cli import main

raise SystemExit(main())
