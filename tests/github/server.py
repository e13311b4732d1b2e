"""A loopback stand-in for GitHub: its API, its git host and its log storage, with the real service's limits.

It runs on the test's own event loop, so a blocking git command must use a repository's `path`, not its `clone_url`.
"""

import asyncio
import hashlib
import itertools
import json
import time
from datetime import UTC, datetime, timedelta
from functools import partial

from aiohttp import web

from bot.demo.loopback import LoopbackServer
from tests.github import endpoints, git_http, shapes
from tests.github.records import OWNER, Rejection, Request
from tests.github.repository import FakeRepository


class LogStorage(LoopbackServer):
    """Another host, which serves each signed address once."""

    def __init__(self):
        super().__init__()
        self.headers_seen = []
        self._logs = {}
        self.app.router.add_get("/log", self._serve)

    def sign(self, log):
        signature = f"signature{len(self._logs)}"
        self._logs[signature] = log
        return f"{self.url}/log?sig={signature}"

    async def _serve(self, request):
        self.headers_seen.append(dict(request.headers))
        log, self._logs[request.query["sig"]] = self._logs[request.query["sig"]], None
        return web.Response(status=403) if log is None else web.Response(text=log)


class FakeGitHub(LoopbackServer):
    def __init__(self, folder, token, now=lambda: datetime.now(UTC)):
        super().__init__()
        self.folder = folder
        self.token = token
        self.now = now
        self.storage = LogStorage()
        self.ids = itertools.count(1000)
        self.repositories = {}  # by lower-case name, old names included
        self.requests = []
        self.withheld = {"workflows=write"}  # permissions that the token lacks, such as "issues=write"
        self.quota = 5000
        self.latency = 0  # seconds before each reply
        self.pulls_allowed = asyncio.Event()  # while it is clear, a new pull request waits
        self.pulls_allowed.set()
        self._reset_after = 3600
        self._faults = []
        self._last_tick = datetime.min.replace(tzinfo=UTC)
        git_http.install_hooks(folder)
        self._add_routes()

    async def __aenter__(self):
        await self.storage.__aenter__()
        return await super().__aenter__()

    async def __aexit__(self, *failure):
        await super().__aexit__(*failure)
        await self.storage.__aexit__(*failure)

    def create_repository(self, full_name, from_path, private=True):
        self.repositories[full_name.lower()] = FakeRepository(self, full_name, from_path, private)
        return self.repositories[full_name.lower()]

    def rename(self, repo, full_name):
        repo.full_name = full_name
        self.repositories[full_name.lower()] = repo

    def revoke(self):
        self.token = None

    def exhaust_rate_limit(self, seconds=3600):
        """Spends the primary quota, with a reset `seconds` away. It stays spent until `lift_rate_limit`."""
        self.quota, self._reset_after = 0, seconds

    def lift_rate_limit(self):
        self.quota = 5000

    def throttle_next(self, retry_after=None, method=None):
        """The secondary rate limit, for one request."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        self.fail_next(403, "You have exceeded a secondary rate limit.", method=method, headers=headers)

    def fail_next(self, status, message="Server Error", *, method=None, ending="", headers=None):
        """Refuses the next such request without acting on it."""
        self._faults.append((method, ending, Rejection(status, message, headers=headers)))

    def answer_next(self, status, body, headers=None):
        self._faults.append((None, "", answer := Rejection(status, "", headers=headers)))
        answer.body = body

    def lose_next_reply(self, method, ending):
        """Acts on the next such request, then drops the connection."""
        self._faults.append((method, ending, None))

    def time_out_next_pull(self):
        self.lose_next_reply("POST", "/pulls")

    @property
    def writes(self):
        """The REST writes that were asked for, as (method, path)."""
        return [(r.method, r.path) for r in self.requests if r.method != "GET" and r.path != "/graphql"]

    def accepts(self, token):
        return token is not None and token == self.token

    def by_id(self, repo_id):
        return next((repo for repo in self.repositories.values() if repo.id == repo_id), None)

    def tick(self):
        """GitHub's times are whole seconds. Each event gets its own, so that their order shows."""
        self._last_tick = max(self.now().replace(microsecond=0), self._last_tick + timedelta(seconds=1))
        return self._last_tick

    def _add_routes(self):
        def add(method, path, handler, status=200):
            self.app.router.add_route(method, path, partial(self._serve_api, handler, status))

        add("GET", "/user", lambda request, given: shapes.user(OWNER))
        add("GET", "/user/repos", self._own_repositories)
        add("POST", "/graphql", lambda request, given: endpoints.graphql(self, **given))
        for method, path, permission, status, handler in endpoints.ENDPOINTS:
            for prefix in ("/repos/{owner}/{name}", "/repositories/{id}"):
                add(method, prefix + path, partial(self._in_repository, handler, permission), status)
        self.app.router.add_route("*", "/{owner}/{name}/{rest:info/refs|git-[a-z]+-pack}", self._serve_git)

    async def _serve_git(self, request):
        return await git_http.serve(self, self._visible(request.match_info), request)

    def _visible(self, parts):
        name = f"{parts.get('owner')}/{parts.get('name')}".lower().removesuffix(".git")
        repo = self.by_id(int(parts["id"])) if "id" in parts else self.repositories.get(name)
        return repo if repo and (not repo.private or OWNER in repo.permissions) else None

    def _own_repositories(self, request, given):
        own = {repo for repo in self.repositories.values() if OWNER in repo.permissions}
        by_push = given.get("sort") == "pushed"
        ordered = sorted(own, key=lambda repo: repo.pushed_at if by_push else repo.full_name, reverse=by_push)
        return endpoints.Listing([shapes.repository(repo) for repo in ordered])

    def _in_repository(self, handler, permission, request, given):
        if not (repo := self._visible(request.match_info)):
            raise Rejection(404, "Not Found")
        parts = {key: value for key, value in request.match_info.items() if key not in ("owner", "name", "id")}
        if "number" in parts:
            parts["number"] = int(parts["number"])
        self._redirect_if_moved(repo, request, parts.get("number"))
        if permission in self.withheld or (request.method != "GET" and (repo.archived or not repo.can_write(OWNER))):
            headers = {"X-Accepted-GitHub-Permissions": permission}
            raise Rejection(403, "Resource not accessible by personal access token", headers=headers)
        return handler(repo, given, **parts)

    def _redirect_if_moved(self, repo, request, number):
        steps = request.rel_url.raw_path.split("/")
        by_name = steps[1] == "repos"
        rest = steps[4:] if by_name else steps[3:]
        if rest[:1] == ["issues"] and repo.gone.get(number):
            repo, rest[1] = repo.gone[number]
        elif not by_name or "/".join(steps[2:4]).lower() == repo.full_name.lower():
            return
        query = request.rel_url.raw_query_string
        location = "/".join(map(str, [self.url, "repositories", repo.id, *rest])) + (f"?{query}" if query else "")
        raise Rejection(301 if request.method == "GET" else 307, "Moved Permanently", headers={"Location": location})

    async def _serve_api(self, handler, status, request):
        body = await request.json() if request.can_read_body else None
        seen = Request(request.method, request.rel_url.raw_path, dict(request.query), dict(request.headers), body)
        self.requests.append(seen)
        fault = self._take_fault(request)
        await asyncio.sleep(self.latency)
        if request.method == "POST" and request.path.endswith("/pulls"):
            await self.pulls_allowed.wait()
        try:
            self._admit(request, fault)
            seen.reply, headers = _paged(request, handler(request, body or seen.query))
        except Rejection as rejection:
            status, seen.reply, headers = rejection.status, rejection.body, rejection.headers
        response = self._respond(request, status, seen.reply, headers)
        seen.status = response.status
        if fault and fault[2] is None:
            request.transport.abort()
        return response

    def _take_fault(self, request):
        for fault in self._faults:
            if fault[0] in (None, request.method) and request.path.endswith(fault[1]):
                self._faults.remove(fault)
                return fault
        return None

    def _admit(self, request, fault):
        if "User-Agent" not in request.headers:
            raise Rejection(403, "Request forbidden by administrative rules.")
        if not self.accepts(request.headers.get("Authorization", "").removeprefix("Bearer ")):
            raise Rejection(401, "Bad credentials")
        if fault and fault[2]:
            raise fault[2]
        if not self.quota and request.path == "/graphql":
            raise Rejection(200, "", {"type": "RATE_LIMITED", "message": "API rate limit exceeded"})
        if not self.quota:
            raise Rejection(403, "API rate limit exceeded")

    def _respond(self, request, status, reply, headers):
        text = json.dumps(reply)
        if request.method == "GET" and status == 200:
            etag = f'W/"{hashlib.sha256(text.encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == etag:
                return web.Response(status=304, headers={"ETag": etag})
            headers = {**headers, "ETag": etag}
        self.quota = max(self.quota - 1, 0)
        limit = {
            "X-RateLimit-Remaining": str(self.quota),
            "X-RateLimit-Reset": str(int(time.time()) + self._reset_after),
        }
        return web.json_response(text=None if status == 204 else text, status=status, headers={**limit, **headers})


def _paged(request, reply):
    if not isinstance(reply, endpoints.Listing):
        return reply, {}
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    items = reply.items[(page - 1) * size : page * size]
    more = page * size < len(reply.items)
    headers = {"Link": f'<{request.url.update_query(page=page + 1)}>; rel="next"'} if more else {}
    return ({"total_count": len(reply.items), reply.within: items} if reply.within else items), headers
