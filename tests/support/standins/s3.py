"""One bucket on loopback, which logs requests and can differ over If-Match as real servers do."""

from hashlib import md5

from aiohttp import web

from tests.support.standins.loopback import LoopbackServer


class S3StandIn(LoopbackServer):
    def __init__(self, quoted="checked", bare="checked"):
        """Each form of the ETag is "checked", or always "refused", or "ignored"."""
        self.quoted, self.bare = quoted, bare
        self.objects = {}
        self.refusals = 0
        self.requests = []  # Each a method, or "LIST", and a key or a prefix.

    @property
    def env(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "stand-in",
            "AWS_SECRET_ACCESS_KEY": "stand-in",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }

    def _make_application(self):
        app = web.Application()
        app.router.add_route("*", "/memory/{key:.+}", self._serve)
        app.router.add_get("/memory", self._list)
        return app

    async def _list(self, request):
        prefix = request.query["prefix"]
        self.requests.append(("LIST", prefix))
        entries = "".join(
            f"<Contents><Key>{key}</Key><ETag>{md5(data).hexdigest()}</ETag></Contents>"
            for key, data in sorted(self.objects.items())
            if key.startswith(prefix)
        )
        return web.Response(text=f"<ListBucketResult>{entries}</ListBucketResult>")

    async def _serve(self, request):
        key, sent = request.match_info["key"], await request.read()
        self.requests.append((request.method, key))
        if request.method != "PUT" and key not in self.objects:
            return _refuse(404, "NoSuchKey")
        if not self._holds(request.headers, self.objects.get(key)):
            self.refusals += 1
            return _refuse(412, "PreconditionFailed")
        if request.method == "DELETE":
            del self.objects[key]
            return web.Response(status=204)
        if request.method == "PUT":
            self.objects[key] = sent
        body = b"" if request.method == "PUT" else self.objects[key]
        return web.Response(body=body, headers={"ETag": f'"{md5(self.objects[key]).hexdigest()}"'})

    def _holds(self, headers, stored):
        if "If-None-Match" in headers:
            return stored is None
        tag = headers.get("If-Match")
        if tag is None:
            return True
        handling = self.quoted if tag.startswith('"') else self.bare
        if handling != "checked":
            return handling == "ignored"
        return stored is not None and tag.strip('"') == md5(stored).hexdigest()


def _refuse(status, code):
    return web.Response(status=status, text=f"<Error><Code>{code}</Code></Error>")
