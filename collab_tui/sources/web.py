"""HTTP for sources: bounded in time and size, and never telling a URL's credentials or query."""

import ipaddress
import threading
import time
from collections.abc import Mapping

import httpx

from collab_tui.model.target import public_url
from collab_tui.system import files
from collab_tui.system.files import Unreadable

TIMEOUT = 4.0


class Unanswered(Unreadable):
    """The request may have arrived, but no answer did."""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


class Web:
    """Requests to one server. Redirects are not followed."""

    def __init__(self, url: str) -> None:
        self.address = public_url(url)
        self._url = url
        self._client: httpx.Client | None = None

    def get(self, path: str = "") -> bytes:
        """`path` replaces the URL's own. Raises Unreadable."""
        status, body = self.request("GET", path)
        if status != 200:
            moved = "; redirects are not followed" if 300 <= status < 400 else ""
            raise Unreadable(
                self.address, f"HTTP {status} {httpx.codes.get_reason_phrase(status)}{moved}"
            )
        return body

    def request(
        self, method: str, path: str, json: Mapping[str, str] | None = None
    ) -> tuple[int, bytes]:
        # httpx times each read apart, so headers that drip would never run out of time.
        limit = threading.Timer(2 * TIMEOUT, self.close)
        limit.daemon = True
        limit.start()
        try:
            url = httpx.URL(self._url)
            if self._client is None:
                # httpx would send even 127.0.0.1 to a proxy. Certificates take 30 ms to load.
                trust = not _is_loopback(url.host)
                self._client = httpx.Client(
                    timeout=TIMEOUT, trust_env=trust, verify=url.scheme == "https"
                )
            url = url.copy_with(path=path) if path else url
            with self._client.stream(
                method, url, json=json, headers={"Accept-Encoding": "identity"}
            ) as response:
                return response.status_code, self._body(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            cause = str(error).rpartition("] ")[2].lower() or "timed out"
            raise Unreadable(self.address, f"cannot connect: {cause}") from None
        except httpx.TimeoutException:
            raise Unanswered(self.address, f"no answer within {TIMEOUT:g} s") from None
        except httpx.HTTPError as error:
            cause = (
                f"the connection broke ({type(error).__name__})"
                if self._client
                else "the answer did not end in time"
            )
            raise Unanswered(self.address, cause) from None
        except (httpx.InvalidURL, UnicodeError):
            raise Unreadable(self.address, "not a valid URL") from None
        except (ImportError, ValueError):
            raise Unreadable(self.address, "the proxy in the environment cannot be used") from None
        finally:
            limit.cancel()

    def _body(self, response: httpx.Response) -> bytes:
        body, deadline = bytearray(), time.monotonic() + TIMEOUT
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > files.SIZE_LIMIT:
                limit = files.SIZE_LIMIT // files.MIB
                raise Unanswered(
                    self.address, f"the answer is larger than the limit of {limit} MiB"
                )
            if time.monotonic() > deadline:
                raise Unanswered(self.address, f"the answer did not end within {TIMEOUT:g} s")
        return bytes(body)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()
