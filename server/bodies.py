"""A request's body can be read only once, but we look into some before FiftyOne does."""

from starlette.types import Message, Receive


def receive_again(body: bytes, receive: Receive) -> Receive:
    """Returns a stand-in for `receive` that gives `body` first."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_from_start() -> Message:
        return unread.pop() if unread else await receive()

    return receive_from_start
