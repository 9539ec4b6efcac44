"""Tells the database, at a steady pace, that this process is still at work."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pymongo.errors import PyMongoError

logger = logging.getLogger(__name__)


@contextmanager
def heartbeat(beat: Callable[[], object], seconds: float) -> Iterator[None]:
    """Calls `beat` every so many `seconds` in a thread, until the block ends.

    A beat that the network loses is made up for by the next. None comes after the block.
    """
    stopped = threading.Event()

    def keep_beating() -> None:
        while not stopped.wait(seconds):
            try:
                beat()
            except PyMongoError as error:
                logger.warning("The database did not answer (%s); trying again.", error)

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
