"""The window's frame rate, its hold on real time, and its memory. With software OpenGL:

xvfb-run -s "-screen 0 1400x800x24" uv run tests/benchmarks/window.py [SECONDS [TERRAIN ...]]
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

seconds, terrains = (
    float((sys.argv[1:] or [20])[0]),
    sys.argv[2:] or ["flat", "hills", "gravel", "cobbles", "course", "descent"],
)
for terrain in terrains:
    command = [Path(sys.executable).with_name("singletrack"), "ride", "--terrain", terrain, "--duration", str(seconds)]
    process, memory = psutil.Popen(command, stdout=subprocess.PIPE, text=True), []
    while process.poll() is None:
        memory.append(process.memory_info().rss / 1e6)
        time.sleep(1)
    simulated, elapsed, rate = map(float, re.findall(r"\d+\.\d+", process.stdout.read()))
    early, late = memory[-round(0.9 * seconds)], memory[-3]
    print(
        f"{terrain}: {rate:.1f} frames a second, {simulated / elapsed:.2%} of real time, "
        f"{early:.0f} MB early and {late:.0f} MB late"
    )
