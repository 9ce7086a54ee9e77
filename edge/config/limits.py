"""The largest inputs that are accepted. Each is well above real use."""

MAX_FRAME_PIXELS = 8192 * 8192
MAX_CAMERAS = 64
MAX_AREAS = 256  # zones of one camera, and likewise its ignore areas
MAX_POLYGON_POINTS = 256
MAX_KEY_LENGTH = 64
MAX_CONFIG_BYTES = 1024 * 1024
MAX_COMMAND_BYTES = 64
