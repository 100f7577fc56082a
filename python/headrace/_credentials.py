"""Access to private data: the user's callbacks, and the vendors' libraries."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import partial

from headrace import _native

Parts = tuple[str, str, str, int | None]


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """What gives access to private data. With none of its parts, requests are anonymous."""

    key_id: str | None = field(default=None, repr=False)
    """For s3:// alone."""
    secret_key: str | None = field(default=None, repr=False)
    """For s3:// alone."""
    token: str | None = field(default=None, repr=False)
    """For s3:// a session token, if any. Elsewhere a bearer token."""
    expiry: datetime | None = None
    """They are renewed shortly before this. Without it, they are renewed once they are refused."""

    def __post_init__(self) -> None:
        for name in ["key_id", "secret_key", "token"]:
            if not isinstance(part := getattr(self, name), str | None):
                raise TypeError(f"Credentials: {name} must be a str, not {type(part).__name__}.")
        if not isinstance(self.expiry, datetime | None):
            raise TypeError("Credentials: expiry must be a datetime.")
        if self.expiry is not None and self.expiry.utcoffset() is None:
            raise ValueError(
                "Credentials: expiry needs a time zone. Add one with .astimezone() for local time, "
                "or with .replace(tzinfo=datetime.timezone.utc)."
            )

    def _parts(self) -> Parts:
        # The library's clock ends in 2262.
        expires = self.expiry is not None and 1970 <= self.expiry.year < 2200
        milliseconds = int(self.expiry.timestamp() * 1000) if self.expiry and expires else None
        return self.key_id or "", self.secret_key or "", self.token or "", milliseconds


def set_credentials(scope: str, callback: Callable[[], Credentials] | None) -> None:
    """Makes the datasets that are made from now on ask `callback` for the credentials of `scope`.

    That takes the place of the environment, botocore, google-auth and the vendors' commands. None
    undoes it. A scope is "s3://" or "gs://", or one bucket such as "gs://NAME", which outranks
    those, or one web server such as "https://HOST".

    The callback runs on a thread of its own, once for all the requests that need it. If it raises,
    or takes over a minute, the last credentials stay in use, and it is asked again. What it raises
    may appear in messages. A forked process inherits it, and a spawned one must set it again.
    """
    if callback is not None and not callable(callback):
        raise TypeError(
            "set_credentials: callback must be a function that returns Credentials, not "
            f"{type(callback).__name__}."
        )
    _native.set_credentials(scope, None if callback is None else partial(ask_callback, callback))


def ask_callback(callback: Callable[[], Credentials]) -> Parts:
    given = callback()
    if not isinstance(given, Credentials):
        raise TypeError(f"it must return headrace.Credentials, not {type(given).__name__}")
    return given._parts()


# Each search starts afresh. So it sees a new login, and holds no lock that a fork could inherit.


def search_with_botocore() -> Credentials | None:
    import botocore.session
    from botocore.exceptions import NoCredentialsError

    found = botocore.session.get_session().get_credentials()
    if found is None:
        raise NoCredentialsError
    keys = found.get_frozen_credentials()
    expiry = getattr(found, "_expiry_time", None)  # It has no public name. `aws` reads this too.
    return Credentials(
        key_id=keys.access_key,
        secret_key=keys.secret_key,
        token=keys.token,
        expiry=expiry if expiry and expiry.tzinfo else None,
    )


def search_with_google_auth() -> Credentials | None:
    import google.auth
    from google.auth.exceptions import DefaultCredentialsError
    from google.auth.transport.requests import Request

    try:
        found, _ = google.auth.default(["https://www.googleapis.com/auth/devstorage.read_only"])
    except DefaultCredentialsError:
        if os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            raise
        return None  # It does not know of `gcloud auth login`.
    found.refresh(Request())
    expiry = found.expiry and found.expiry.replace(tzinfo=timezone.utc)
    return Credentials(token=found.token, expiry=expiry)


def ask_library(name: str, search: Callable[[], Credentials | None]) -> Parts | str | None:
    """The credentials, or why there are none, or None to leave it to the vendor's command."""
    try:
        found = search()
    except ImportError:
        return None
    except Exception as error:
        # Its message may quote a key's file, or a server's answer.
        return f"{name} raised {type(error).__name__}"
    return None if found is None else found._parts()


_native.set_vendor_libraries(
    partial(ask_library, "botocore", search_with_botocore),
    partial(ask_library, "google-auth", search_with_google_auth),
)
