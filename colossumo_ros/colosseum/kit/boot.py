"""A kit's entry point, copied to its `runtime` folder: `python -I boot.py MODULE ...`.

It sets Python's path itself. PYTHONPATH would also reach the radio stack's own Python programs.
"""

import json
import os
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    runtime = Path(__file__).resolve().parent
    own = json.loads((runtime / "job.json").read_bytes())["python_path"]
    sys.path[:0] = [str(runtime / "site-packages"), *(str(runtime.parent / name) for name in own)]
    os.environ["COLOSSUMO_KIT"] = str(runtime.parent)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
