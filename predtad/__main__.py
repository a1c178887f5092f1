import sys

from predtad.cli import main

sys.exit(main())
