"""Times every way in, beside the peers: from Python, from files, and through Kafka.

    uv run --group bench python -m benchmarks

Each part also runs alone, with options: see `python -m benchmarks.library --help`.
"""

import subprocess
import sys

for part in ("library", "pauses", "run", "kafka_speed"):
    print(f"\n## {part}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
