"""What server.py can put before its files. Each gate gives an answer, or None to let a request by.

The caller holds the lock.
"""

import math
import re
import time
from collections import Counter


def error_page(status, code, headers=None):
    # S3 too repeats the key and the host in its pages.
    message = "loopback-key-id 127.0.0.1"
    page = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return status, headers or {}, page.encode()


class Denied:
    def __init__(self, word):
        self.word = word

    def answer(self, request):
        return error_page(403, "AccessDenied") if self.word in request.path else None


class Private:
    """Admits a token or a key's id that has "good" in it, for so many requests each.

    One with "weak" in it is valid, but has no rights.
    """

    def __init__(self, add, uses, start):
        self.add, self.uses, self.start, self.used = add, uses, start, Counter()

    def answer(self, request):
        if not request.path.startswith(self.start):
            return None
        found = re.search("(?:Bearer |Credential=)([^/]+)", request.headers["Authorization"] or "")
        name = found[1] if found else ""
        self.used[name] += 1
        if "good" in name and self.used[name] <= self.uses:
            self.add(f"with-{name}")
            return None
        self.add("denied")
        is_s3 = "/storage/v1/" not in request.path and not request.path.startswith("/hub/")
        if "weak" in name or (is_s3 and not name):
            return error_page(403, "AccessDenied")
        if name and "Credential=" in found[0]:
            return error_page(400, "ExpiredToken")
        return 401, {}, f"Invalid credentials: {name}".encode()


class Hub:
    """Redirects /hub/NAME to another host as Hugging Face does, `quota` times in `seconds`.

    A target serves so many requests. If the redirected request had a range, it serves only that.
    """

    def __init__(self, add, port, uses, quota, seconds):
        self.add, self.port, self.uses, self.quota = add, port, uses, quota
        self.seconds, self.targets = seconds, []
        self.window_end, self.remaining = 0, 0

    def answer(self, request):
        if request.path.startswith("/hub/"):
            return self.redirect(request)
        if not (signed := re.fullmatch(r"/signed(/.*)\?target=(\d+)", request.path)):
            return None
        target = self.targets[int(signed[2])]
        target["uses"] -= 1
        if target["uses"] < 0 or target["range"] not in (None, request.headers["Range"]):
            self.add("refused-targets")
            return error_page(403, "AccessDenied")
        request.path = "/data" + signed[1]
        return None

    def redirect(self, request):
        if time.monotonic() >= self.window_end:
            self.window_end, self.remaining = time.monotonic() + self.seconds, self.quota
        self.remaining -= 1
        left = math.ceil(self.window_end - time.monotonic())
        headers = {"RateLimit": f'"resolvers";r={max(self.remaining, 0)};t={left}'}
        if self.remaining < 0:
            self.add("over-quota")
            return 429, headers, b""
        self.add("redirects")
        self.targets.append({"uses": self.uses, "range": request.headers["Range"]})
        name, number = request.path.removeprefix("/hub"), len(self.targets) - 1
        headers["Location"] = f"http://localhost:{self.port}/signed{name}?target={number}"
        return 302, headers, b"Found"
