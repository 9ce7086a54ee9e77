"""Starts, reloads and stops the cameras, the outputs and the page."""

import logging
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from edge import device
from edge.config.model import Camera, Config, Web
from edge.config.secrets import read_password
from edge.daemon.process import return_freed_memory, tune_for_threads
from edge.daemon.systemd import notify
from edge.daemon.watcher import Watcher
from edge.errors import ConfigError, EdgeMotionError
from edge.logs import ASKED_FOR
from edge.outputs.delivery import Delivery
from edge.outputs.media import MediaStore
from edge.outputs.message import Message
from edge.outputs.overrides import Overrides
from edge.rules.step import Step
from edge.sources.frame import Frame

if TYPE_CHECKING:
    from edge.web.server import Page

log = logging.getLogger(__name__)

_TICK_S = 1.0
_HEALTH_S = 10.0
# Together under the 2 s in which SIGTERM is honoured.
_CAMERA_STOP_S, _DELIVERY_STOP_S = 0.5, 0.8
_LAST_DELIVERY_S = 10.0  # when the files have ended, nobody is waiting
_WEDGE_RESTART_S = 600.0  # how often one wedged camera may interrupt the working ones
_WAKE = 0


class Daemon:
    """`load` gives the settings afresh, at start-up and at each reload."""

    def __init__(self, load: Callable[[], Config], config_path: Path | None, state_dir: Path):
        self._load = load
        self.config_path = config_path
        self.config = self._checked_config()
        self._state_dir = state_dir
        self._device = device.device_id(self.config)
        self.media = self._media_store(self.config)
        self._overrides = Overrides(state_dir, self._device)
        self._delivery = Delivery(self.config, self._device, state_dir, self._on_command)
        self._watchers: dict[str, Watcher] = {}
        self._threads: dict[str, list[threading.Thread]] = {}
        self._page: Page | None = None
        self._page_settings: Web | None = None
        self._health: dict[str, Any] = {}
        self._cpu_since = (time.monotonic(), time.process_time())
        self._fault: str | None = None
        # The one queue whose `put` is safe inside a signal handler.
        self._signals: queue.SimpleQueue[int] = queue.SimpleQueue()
        # Signals, the page and MQTT commands all change settings.
        self._changing = threading.RLock()
        self._commanding = threading.Lock()

    def run(self) -> None:
        """Serve until a signal, or until every source is a file that has ended."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda received, _: self._signals.put(received))
        tune_for_threads()
        self._open_page(self.config.web)
        signalled = True
        try:
            if self.config.mqtt is not None:
                log.info("publishing under %s", self._delivery.topic_prefix)
            self._apply(self.config)
            self._delivery.start()
            notify("READY=1")
            signalled = self._supervise()
        finally:
            notify("STOPPING=1")
            self._changing.acquire()  # for good: the page must start no camera now
            self._stop_cameras(list(self._watchers))
            self._delivery.close(_DELIVERY_STOP_S if signalled else _LAST_DELIVERY_S)
            self._overrides.close()
        if self.config.mqtt is not None and (
            waiting := self._delivery.health()["outbox"]["waiting"]
        ):
            log.warning("%d event messages have not reached the broker", waiting)
        if self._fault is not None:
            raise EdgeMotionError(self._fault)

    # What the page reads and does.

    def latest(self, camera: str) -> tuple[Frame, Step] | None:
        watcher = self._watchers.get(camera)
        return watcher.latest if watcher else None

    def activity(self, camera: str) -> list[tuple[float, float]]:
        watcher = self._watchers.get(camera)
        return list(watcher.history) if watcher else []

    def health(self) -> dict[str, Any]:
        cameras = {
            key: self._health.get(key, {})
            | {"available": watcher.feed.available, "armed": self._overrides.armed(key)}
            for key, watcher in list(self._watchers.items())
        }
        return {"cameras": cameras, **self._delivery.health()}

    def recent_events(self, limit: int) -> list[Message]:
        return self._delivery.recent(limit)

    def sensitivity(self, camera: str) -> int:
        return self._overrides.sensitivity(camera, self.config.cameras[camera].sensitivity)

    def forget_sensitivity(self, camera: str) -> None:
        self._overrides.forget(camera, "sensitivity")

    def preview(self, config: Config) -> None:
        self._apply(config)

    def reload(self) -> None:
        self._apply(self._checked_config())

    def _supervise(self) -> bool:
        """Return whether it was a signal that ended the run."""
        started = time.monotonic()
        health_due = started + _TICK_S
        turns: dict[Watcher, int] = {}
        while True:
            try:
                received = self._signals.get(timeout=_TICK_S)
            except queue.Empty:
                received = _WAKE
            if received == signal.SIGHUP:
                self._reload_on_signal()
            elif received != _WAKE:
                return True
            with self._changing:
                self._move_page()
                running = [
                    w for key, w in self._watchers.items() if self._threads[key][0].is_alive()
                ]
                if self._fault or not running or self._needs_restart(running, started):
                    self._fault = self._fault or self._file_fault()
                    return False
            # The watchdog hears from us only while every camera's loop is turning.
            if all(watcher.turns != turns.get(watcher) for watcher in running):
                turns = {watcher: watcher.turns for watcher in running}
                notify("WATCHDOG=1")
            if time.monotonic() >= health_due:
                health_due = time.monotonic() + _HEALTH_S
                self._publish_health(running)
                return_freed_memory()

    def _needs_restart(self, running: list[Watcher], started: float) -> bool:
        wedged = [watcher.key for watcher in running if watcher.feed.wedged]
        if not wedged or any(watcher.in_motion for watcher in running):
            return False
        others_work = any(watcher.feed.available for watcher in running)
        if others_work and time.monotonic() - started < _WEDGE_RESTART_S:
            return False
        self._fault = f"{wedged[0]}: the camera's driver hangs; exiting, so that a restart frees it"
        return True

    def _file_fault(self) -> str | None:
        errors = (watcher.feed.error for watcher in self._watchers.values())
        return next((str(error) for error in errors if error is not None), None)

    def _checked_config(self) -> Config:
        config = self._load()
        if not config.cameras:
            raise ConfigError("there is no camera; give --source or --config")
        for section in (config.mqtt, config.web, *config.cameras.values()):
            if section is not None:
                read_password(section)
        return config

    def _reload_on_signal(self) -> None:
        notify("RELOADING=1")
        try:
            self.reload()
            log.info("reloaded the config", extra=ASKED_FOR)
        except EdgeMotionError as error:
            log.error("keeping the old config: %s", error, extra=ASKED_FOR)
        notify("READY=1")

    def _apply(self, config: Config) -> None:
        """Rebuild only what changed, so that the other cameras keep what they have learned."""
        with self._changing:
            if device.device_id(config) != self._device:
                raise ConfigError("device_id cannot change in a reload; restart the service")
            same_store = config.media.folder == self.config.media.folder
            self._delivery.check(config)
            earlier = dict(self._watchers)
            self._stop_cameras(
                key
                for key, watcher in self._watchers.items()
                if not (same_store and key in config.cameras)
                or not watcher.can_become(config.cameras[key])
            )
            if not same_store:
                self.media = self._media_store(config)
            self.media.limits = config.media
            self._delivery.configure(config)
            self.config = config
            for key, camera in config.cameras.items():
                if key in self._watchers:
                    self._instruct(key)
                else:
                    self._start_camera(key, camera, earlier.get(key))

    def _on_command(self, key: str, name: str, value: bool | int) -> None:
        if camera := self.config.cameras.get(key):
            self._overrides.remember(key, name, value, camera.sensitivity)
            self._instruct(key)

    def _instruct(self, key: str) -> None:
        """Hand a watcher its settings, with what came by MQTT laid over them."""
        with self._commanding:
            watcher, camera = self._watchers.get(key), self.config.cameras.get(key)
            if watcher is not None and camera is not None:
                sensitivity = self._overrides.sensitivity(key, camera.sensitivity)
                camera = msgspec.structs.replace(camera, sensitivity=sensitivity)
                watcher.configure(camera, self._overrides.armed(key))

    def _start_camera(self, key: str, camera: Camera, earlier: Watcher | None) -> None:
        watcher = Watcher(key, camera, self._device, self._delivery, self.media)
        if earlier is not None:
            watcher.succeed(earlier)
        self._watchers[key] = watcher
        self._instruct(key)
        self._threads[key] = [
            self._spawn(f"{key} analysis", watcher.run),
            self._spawn(f"{key} recording", watcher.recorder.run),
            self._spawn(f"{key} capture", watcher.feed.run),
        ]

    def _stop_cameras(self, keys: Iterable[str]) -> None:
        keys = list(keys)
        for key in keys:
            self._watchers.pop(key).stop()
        deadline = time.monotonic() + _CAMERA_STOP_S
        # All analysis threads first: they end the open events, and a capture thread may hang.
        for same_job in zip(*(self._threads.pop(key) for key in keys), strict=True):
            for thread in same_job:
                thread.join(max(deadline - time.monotonic(), 0))

    def _media_store(self, config: Config) -> MediaStore:
        return MediaStore(Path(config.media.folder or self._state_dir / "media"), config.media)

    def _open_page(self, settings: Web | None) -> None:
        if settings is not None:
            from edge.web.server import Page

            self._page = Page(settings, self)
            self._spawn("page", self._page.run)
            log.info("the set-up page is at %s", self._page.url)
        self._page_settings = settings

    def _move_page(self) -> None:
        """Follow a reload. It happens here because a request cannot stop its own server."""
        old, new = self._page_settings, self.config.web
        if new == old:
            return
        if self._page is not None:
            self._page.stop()
            self._page = None
        try:
            self._open_page(new)
        except EdgeMotionError as error:
            log.error("keeping the page's old settings: %s", error)
            self.config = msgspec.structs.replace(self.config, web=old)
            self._page_settings = None

    def _publish_health(self, watchers: list[Watcher]) -> None:
        then, cpu_then = self._cpu_since
        self._cpu_since = now, cpu = time.monotonic(), time.process_time()
        vitals = device.vitals()
        shared = {
            "cpu_percent": round(100 * (cpu - cpu_then) / (now - then), 1),
            "temperature_c": vitals.temperature_c,
            "throttled": vitals.throttled,
            **self._delivery.health(),
        }
        self._health = {watcher.key: watcher.health() | shared for watcher in watchers}
        for key, health in self._health.items():
            self._delivery.set_state(key, "health", msgspec.json.encode(health).decode())

    def _spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception:
                # A daemon that lives on without one of its threads only looks healthy.
                log.exception("the %s thread failed", name)
                self._fault = f"stopping, since the {name} thread failed; please report this"
            self._signals.put(_WAKE)

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread
