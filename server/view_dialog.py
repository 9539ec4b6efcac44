"""Lets FiftyOne's "Save view" dialog take a name in any script, as `storage/names.py` does.

The dialog works out a slug of its own, and disables its button if that is empty. The App has no
setting or hook for this, so its script is served without that one condition.
"""

import re
from functools import cache
from importlib.resources import files

from starlette.responses import Response

_SCRIPT_ROUTE = re.compile(r"(?:/datasets)?/assets/(?P<name>src-[\w-]+\.js)")
_NEEDS_SLUG = re.compile(rb"(-btn-save`,onClick:[\w$]+,disabled:[\w$|]+?)\|\|[\w$]+\.length<1\b")
_HEADERS = {"Cache-Control": "private, max-age=86400"}  # Its name changes with its content.


def mended_script(route: str) -> Response | None:
    """Returns the answer to a request for the script that holds the dialog, and else None."""
    match = _SCRIPT_ROUTE.fullmatch(route)
    script = _mended_scripts().get(match["name"]) if match else None
    return Response(script, media_type="text/javascript", headers=_HEADERS) if script else None


@cache
def _mended_scripts() -> dict[str, bytes]:
    scripts = {}
    for path in files("fiftyone.server").joinpath("static/assets").iterdir():
        if path.name.startswith("src-") and path.name.endswith(".js"):
            script, count = _NEEDS_SLUG.subn(rb"\1", path.read_bytes())
            if count:
                scripts[path.name] = script
    return scripts
