"""Checks an installed copy: `python -m tests.support.installed PATH/TO/bin/rosemary`."""

import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.harness import Rosemary, wait_until

with tempfile.TemporaryDirectory() as folder:
    rosemary = Rosemary(Path(folder) / "home", migrated=False, command=[sys.argv[1]])
    with rosemary.serve() as server:
        page = server.request(urlsplit(server.wait_for("Sign in").split()[-1]).path)
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert page.status == 200, page.text
        assert assets, page.text
        assert {server.request(asset).status for asset in assets} == {200}, assets
        server.wait_for("Jobs: ready")
        rosemary.run("chat", input="The spare key is under the blue pot.\n")
        assert "blue pot" in rosemary.run("search", "spare key", "--user", "operator").stdout
        (inbox := rosemary.home / "inbox/operator").mkdir(parents=True, exist_ok=True)
        (inbox / "a.html").write_text("<p>The kiln is green.")  # Read by a worker's own child.
        wait_until(lambda: "kiln is green" in rosemary.stored())
        assert server.stop() == 0
    assert "Traceback" not in server.output
