import sys

from agenticvision.cli import main

sys.exit(main())
