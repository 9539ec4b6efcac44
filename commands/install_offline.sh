#!/usr/bin/env bash
# Installs the bundle that this file lies in: ./install FOLDER. It needs only Python.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
target=${1:?Name the folder to install into.}
python=${PYTHON:-python3}

"$python" - "$bundle/bundle.json" << 'CHECK'
import json, sys, sysconfig
about = json.load(open(sys.argv[1]))
wanted, here = (about["python"], about["platform"]), ("%d.%d" % sys.version_info[:2], sysconfig.get_platform())
if wanted != here:
    sys.exit("This bundle is for Python %s on %s, and this is %s on %s; see PYTHON." % (*wanted, *here))
CHECK

"$python" -m venv "$target"
target=$(cd "$target" && pwd)
"$target/bin/python" -m pip install --quiet --no-index --no-deps --no-compile "$bundle"/wheels/*.whl

# AgenticVision looks for both here, and then asks no server for them.
mkdir -p "$target/share/agenticvision"
cp -a "$bundle/mongodb" "$bundle/models" "$target/share/agenticvision"
"$target/bin/agv" setup
echo "Installed. Start with: $target/bin/agv start"
