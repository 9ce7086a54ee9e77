"""Writing a file so that a power cut leaves the old content or the new, never a part."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, like: os.stat_result | None = None) -> None:
    """The file takes the owner and mode of `like`. Without it, only its owner may read it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            if like is not None:
                # Only root can give a file away. Under sudo, the service must still own it.
                for owner, group in ((-1, like.st_gid), (like.st_uid, -1)):
                    with suppress(PermissionError):
                        os.fchown(descriptor, owner, group)
                os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
