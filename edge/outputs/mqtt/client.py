"""A paho client made from the settings, and one line for each way that connecting can fail."""

import errno
import select
import socket
import ssl
import time
from typing import NoReturn

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.addresses import host_and_port, shown
from edge.config.model import Mqtt
from edge.config.secrets import read_login
from edge.errors import ConfigError, EdgeMotionError

# An MQTT 5 broker withholds anything larger, so a stray payload cannot fill a small board.
MAX_INCOMING_BYTES = 2 * 1024 * 1024

_CONNECT_TIMEOUT_S = 10.0
_MAX_LOGIN_BYTES = 65535
_CERTIFICATE_DATES = (9, 10)  # OpenSSL's "not yet valid" and "has expired"
_CERTIFICATE_NAMES = (62, 64)  # and its host name and IP address mismatches
_REFUSALS = {
    132: 'it does not speak this MQTT version; set mqtt.protocol to "3.1.1" or "5"',
    133: "it refused the client id; set a shorter device_id",
    134: "it refused the login; check mqtt.username and the password",
    135: "it refused the login; check mqtt.username and the password",
}


class BrokerError(EdgeMotionError):
    """The broker cannot be used just now."""


def make_client(settings: Mqtt, client_id: str) -> Client:
    """A client with the login and TLS files, not yet connected. Raises ConfigError."""
    version = (
        MQTTProtocolVersion.MQTTv5 if settings.protocol == "5" else MQTTProtocolVersion.MQTTv311
    )
    client = Client(
        CallbackAPIVersion.VERSION2, client_id, protocol=version, reconnect_on_failure=False
    )
    username, password = read_login(settings)
    if password is not None and username is None:
        raise ConfigError("[mqtt] has a password but no username; add the username")
    if any(len(text.encode()) > _MAX_LOGIN_BYTES for text in (username, password) if text):
        raise ConfigError("the MQTT login is too long; check username and the password's file")
    client.username_pw_set(username, password)
    if settings.tls:
        client.tls_set_context(_tls_context(settings))
    return client


def connect(client: Client, settings: Mqtt, timeout_s: float = _CONNECT_TIMEOUT_S) -> Properties:
    """Wait until the broker accepts the client, and return its terms. Raises BrokerError."""
    answers: list[tuple[ReasonCode, Properties]] = []
    client.on_connect = lambda _client, _data, _flags, code, terms: answers.append((code, terms))
    client.connect_timeout = timeout_s
    host, port = host_and_port(settings.url)
    limits = None
    if settings.protocol == "5":
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_INCOMING_BYTES
    deadline = time.monotonic() + timeout_s
    try:
        port = port or (8883 if settings.tls else 1883)
        client.connect(host, port, settings.keepalive_s, properties=limits)
        while not answers:
            if time.monotonic() > deadline:
                raise TimeoutError
            if not exchange(client, deadline - time.monotonic()) and not answers:
                raise ConnectionResetError
        code, terms = answers[0]
        if not code.is_failure and isinstance(link := client.socket(), socket.socket):
            # Nagle's algorithm would hold an event back until the ON before it is acknowledged.
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return terms
        cause: Exception | ReasonCode = code
    except Exception as error:  # paho raises all sorts at a server that does not speak MQTT
        cause = error
    hang_up(client)
    raise BrokerError(explain_failure(settings, cause))


def exchange(client: Client, timeout_s: float, wake: socket.socket | None = None) -> bool:
    """Wait for the broker or for `wake`, then read and write. False once the connection is gone."""
    link = client.socket()
    if link is None:
        return False
    ready = select.poll()
    ready.register(link, select.POLLIN | (select.POLLOUT if client.want_write() else 0))
    if wake is not None:
        ready.register(wake, select.POLLIN)
    decrypted = isinstance(link, ssl.SSLSocket) and link.pending()
    ready.poll(0 if decrypted else max(timeout_s, 0) * 1000)
    failed = client.loop_read() or (client.want_write() and client.loop_write())
    return not (failed or client.loop_misc()) and client.socket() is not None


def hang_up(client: Client) -> None:
    """Drop the connection without a goodbye, so that the broker publishes the will."""
    if (link := client.socket()) is not None:
        link.close()


def explain_failure(settings: Mqtt, cause: Exception | ReasonCode) -> str:
    """The cause and the remedy, on one line that holds no password."""
    return f"cannot connect to the broker {shown(settings.url)}: {_reason(settings, cause)}"


def _reason(settings: Mqtt, cause: Exception | ReasonCode) -> str:
    if isinstance(cause, ReasonCode):
        return _REFUSALS.get(cause.value, f"it answered '{cause}'; see the broker's log")
    if isinstance(cause, ssl.SSLCertVerificationError):
        remedy = "set mqtt.ca_file to the certificate of the authority that signed it"
        if cause.verify_code in _CERTIFICATE_DATES:
            remedy = "check this device's clock, or renew the certificate"
        elif cause.verify_code in _CERTIFICATE_NAMES:
            remedy = "use the host name that the certificate holds"
        return f"its certificate is not trusted ({cause.verify_message.rstrip('.')}); {remedy}"
    if isinstance(cause, ConnectionRefusedError):
        return "connection refused; check that it runs and listens on this address and port"
    if isinstance(cause, (socket.gaierror, UnicodeError)):
        return "its name is not known; check the spelling, or use its IP address"
    if isinstance(cause, TimeoutError):
        return "it does not answer; check the address, the port and any firewall"
    if isinstance(cause, OSError) and cause.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH):
        return "there is no route to it; check the network and the address"
    if isinstance(cause, OSError) and not isinstance(cause, (ConnectionError, ssl.SSLError)):
        return f"{cause.strerror}; check the network and the address"
    if settings.tls:
        return (
            "it broke off the TLS connection; check that this port uses TLS, "
            "and set mqtt.cert_file and key_file if it wants a client certificate"
        )
    return (
        "it hung up or does not speak MQTT; check the port, use mqtts:// if it wants TLS, "
        'or set mqtt.protocol = "3.1.1" if it is old'
    )


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    # This verifies chain and name. create_default_context would, from Python 3.13, also refuse
    # most home-made authorities for lack of a keyUsage field.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    files = f"ca_file {settings.ca_file}"
    try:
        if settings.ca_file:
            context.load_verify_locations(settings.ca_file)
        else:
            context.load_default_certs()
        if settings.cert_file:
            files = f"cert_file {settings.cert_file}"
            files += f" with key_file {settings.key_file}" if settings.key_file else ""
            context.load_cert_chain(settings.cert_file, settings.key_file, _refuse_locked_key)
    except ssl.SSLError:
        raise ConfigError(
            f"cannot use mqtt.{files}; TLS files must be PEM, and a certificate needs its own key"
        ) from None
    except OSError as error:
        raise ConfigError(
            f"cannot read mqtt.{files}: {error.strerror}; check the path and its permissions"
        ) from None
    return context


def _refuse_locked_key() -> NoReturn:
    raise ConfigError("the MQTT client key has a passphrase; remove it with `openssl pkey`")
