import sys

from hicarn_jax.cli import main

sys.exit(main())
