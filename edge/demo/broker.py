"""The embedded MQTT broker, on loopback only."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from edge.errors import EdgeMotionError

HOST = "127.0.0.1"


@contextmanager
def embedded_broker() -> Iterator[int]:
    """Yield the broker's port."""
    try:
        from amqtt.broker import Broker
    except ImportError:
        raise EdgeMotionError(
            "the demo's broker is not installed; run `pip install '.[demo]'` in the clone"
        ) from None
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]

    async def start() -> Any:
        broker = Broker(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
            }
        )
        await broker.start()
        return broker

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    broker = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield port
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
