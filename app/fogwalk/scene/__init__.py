"""Drawing a run on a pygame surface."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or it greets whoever draws a picture
