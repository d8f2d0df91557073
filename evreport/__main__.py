import sys

from evreport.cli import main

sys.exit(main())
