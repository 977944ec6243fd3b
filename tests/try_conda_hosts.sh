#!/usr/bin/env bash
# Rides both kinds of FMU in PyFMI and OMSimulator, and the autopilot in OMSimulator, and compares them with fmpy.
# Needs Linux, uv and micromamba. The hosts are installed under the folder given, or under build/hosts.
set -euo pipefail
cd "$(dirname "$0")/.."
hosts=$(realpath -m "${1:-build/hosts}")
[ -x "$hosts/pyfmi/bin/python" ] || micromamba create -y -q -p "$hosts/pyfmi" -c conda-forge pyfmi
if [ ! -x "$hosts/om/bin/OMSimulator" ]; then
    # OpenModelica's full dependencies are several gigabytes, of which OMSimulator needs only these.
    micromamba create -y -q -p "$hosts/om" -c conda-forge icu=78 libstdcxx libcurl
    micromamba install -y -q -p "$hosts/om" -c conda-forge --no-deps openmodelica
fi
LD_LIBRARY_PATH="$hosts/om/lib" uv run python tests/hosts.py "$hosts/pyfmi/bin/python" "$hosts/om/bin/OMSimulator"
