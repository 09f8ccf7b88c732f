"""The Jupyter kernel that draws one figure and is then killed, tuned for that short life."""

import gc
import sys

if __name__ == "__main__":
    gc.disable()
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # Slow to import, and optional.

    from ipykernel.kernelapp import launch_new_instance

    launch_new_instance()
