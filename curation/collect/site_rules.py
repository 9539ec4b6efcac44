"""Where a visit to a site may go, and how fast: the site's bounds, robots.txt and pauses."""

import socket
import time
from collections.abc import Callable
from http import HTTPStatus
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urljoin, urlsplit

import requests
from protego import Protego

from agenticvision import __version__
from agenticvision.curation.collect.downloads import TIMEOUT
from agenticvision.engine.progress import check_cancelled

_ROBOT_NAME = "AgenticVision"
USER_AGENT = f"Mozilla/5.0 (compatible; {_ROBOT_NAME}/{__version__})"

PAUSE_SECONDS = 1.0
"""Between two pages or photos from one host, unless its robots.txt asks for longer."""

_PAUSE_FOR_PARTS_SECONDS = 0.1  # A page's scripts and styles, without which it does not load.
_LONGEST_PAUSE_SECONDS = 60
_MOST_REDIRECTS = 10
_ROBOTS_BYTES = 500 * 1024  # As much as RFC 9309 has a crawler read.

Address = IPv4Address | IPv6Address


class RefusedError(Exception):
    """An address is not asked for. The message is a clause that says why."""


class _Session(requests.Session):
    """Leaves each redirect to us. Otherwise `requests` reads its body, however long that is."""

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None


class SiteRules:
    """Every request of one visit passes through these, and so does each hop of a redirect."""

    def __init__(self, start_url: str) -> None:
        start_host = _host_of(start_url)
        self._sites = {start_host.removeprefix("www.")}
        self._is_private_site = any(not address.is_global for address in _addresses_of(start_host))
        self._pages_opened = 0
        self._robots: dict[str, Protego | RefusedError] = {}
        self._last_turns: dict[str, float] = {}

    def admit_page(self, url: str, is_redirected: bool) -> float:
        """Returns the seconds that the browser must wait before it opens a page or a download.

        Only a redirect leaves the site, as one to a store of downloads does. Where the first
        address leads is the site too.
        """
        host = _host_of(url)
        if not (is_redirected or any(f".{host}".endswith(f".{site}") for site in self._sites)):
            raise RefusedError("it is on another site")

        wait = self._take_turn(url, PAUSE_SECONDS)
        self._pages_opened += not is_redirected
        if self._pages_opened == 1:
            self._sites.add(host.removeprefix("www."))
        return wait

    def admit_part(self, url: str) -> float:
        """The same for a script, a style or data that a page needs, from any domain."""
        return self._take_turn(url, _PAUSE_FOR_PARTS_SECONDS)

    def get(self, url: str, referrer: str) -> requests.Response:
        """Fetches a file in its turn, from any domain. The reply's body has not been read yet."""

        def wait_for_turn(hop: str) -> None:
            _pause(self._take_turn(hop, PAUSE_SECONDS))

        return _follow(url, wait_for_turn, {"Referer": referrer})

    def require_allowed(self, url: str) -> float:
        """Returns the seconds that the host wants between requests, or 0 if it does not say."""
        self._require_reachable(url)
        robots = self._robots_for(url)
        if not robots.can_fetch(url, _ROBOT_NAME):
            raise RefusedError("the site's robots.txt forbids it")

        rate = robots.request_rate(_ROBOT_NAME)
        pause_for_rate = rate.seconds / max(rate.requests, 1) if rate else 0
        pause = max(robots.crawl_delay(_ROBOT_NAME) or 0, pause_for_rate)
        if pause > _LONGEST_PAUSE_SECONDS:
            raise RefusedError(
                f"the site's robots.txt asks for {pause:,.0f} s between requests, and the most "
                f"that a visit waits is {_LONGEST_PAUSE_SECONDS} s"
            )
        return pause

    def _take_turn(self, url: str, least_pause: float) -> float:
        """Books the next moment at which the host may be asked, and returns the time until then."""
        pause = max(self.require_allowed(url), least_pause)
        host = _host_of(url)
        now = time.monotonic()
        self._last_turns[host] = max(now, self._last_turns.get(host, now - pause) + pause)
        return self._last_turns[host] - now

    def _require_reachable(self, url: str) -> None:
        for address in _addresses_of(_host_of(url)):
            if not may_reach(address, self._is_private_site):
                raise RefusedError("it leads into a private network")

    def _robots_for(self, url: str) -> Protego:
        robots_url = urljoin(url, "/robots.txt")
        if robots_url not in self._robots:
            try:
                self._robots[robots_url] = self._read_robots(robots_url)
            except RefusedError as error:
                self._robots[robots_url] = RefusedError(f"its robots.txt cannot be had: {error}")
            self._last_turns[_host_of(url)] = max(
                time.monotonic(), self._last_turns.get(_host_of(url), 0)
            )

        robots = self._robots[robots_url]
        if isinstance(robots, RefusedError):
            raise robots
        return robots

    def _read_robots(self, robots_url: str) -> Protego:
        """By RFC 9309, a missing file allows everything, and a failing server nothing."""
        with _follow(robots_url, self._require_reachable, {}) as reply:
            status = reply.status_code
            if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
                raise RefusedError(f"the server answered {status}")
            content = read_at_most(reply, _ROBOTS_BYTES) if reply.ok else b""
        return Protego.parse(content.decode("utf-8-sig", errors="replace"))


def may_reach(address: Address, from_private_site: bool) -> bool:
    """A public page must not lead us to this machine or its network.

    No page may lead to a link-local address, where a cloud's machines keep their keys.
    """
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global or (from_private_site and not address.is_link_local)


def read_at_most(reply: requests.Response, most_bytes: int) -> bytes:
    content = bytearray()
    try:
        for chunk in reply.iter_content(64 * 1024):
            check_cancelled()
            content += chunk
            if len(content) >= most_bytes:
                break
    except requests.RequestException as error:
        raise RefusedError(f"the server broke off ({type(error).__name__})") from None
    return bytes(content[:most_bytes])


def _follow(url: str, admit: Callable[[str], None], headers: dict[str, str]) -> requests.Response:
    """Follows redirects, and has `admit` check each address before it is asked."""
    with _Session() as session:
        session.headers.update({"User-Agent": USER_AGENT, **headers})
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                # What is checked must be what is sent, so `requests` spells the address first.
                request = session.prepare_request(requests.Request("GET", url))
                url = str(request.url)
                admit(url)
                reply = session.get(url, stream=True, timeout=TIMEOUT)
                if not reply.is_redirect:
                    return reply
                reply.close()
                url = urljoin(url, reply.headers["location"])
            except (requests.RequestException, ValueError) as error:
                raise RefusedError(f"it cannot be reached ({type(error).__name__})") from None
    raise RefusedError(f"it redirects more than {_MOST_REDIRECTS} times")


def _pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        check_cancelled()
        time.sleep(min(left, 1))


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()  # As a browser spells it.
    except ValueError:
        raise RefusedError("it is not a web address") from None
    if parts.scheme not in ("http", "https") or not host:
        raise RefusedError("it is not a web address")
    return host


def _addresses_of(host: str) -> list[Address]:
    """A name that is unknown here may be known to a proxy. If not, the request itself fails."""
    try:
        return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except socket.gaierror:
        return []
