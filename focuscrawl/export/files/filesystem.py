"""A store that fsspec knows: S3, Google Cloud Storage, Azure, HDFS, SMB and others."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import fsspec
from fsspec.callbacks import Callback

from focuscrawl.export.files.remote_store import Report, Store

_FILE_SERVERS = ("hdfs", "webhdfs", "smb")
_WRONG_MD5 = "A" * 22 + "=="


class FsspecStore(Store):
    def __init__(self, url: str, **options: str) -> None:
        self._filesystem, self.path = fsspec.url_to_fs(url, use_listings_cache=False, **options)
        self.has_atomic_uploads = url.partition(":")[0] not in _FILE_SERVERS

    def is_folder(self, path: str) -> bool:
        return bool(self._filesystem.isdir(path))

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return int(self._filesystem.size(path))
        return None

    def put(self, file: Path, path: str, report: Report = lambda sent: None) -> None:
        callback = Callback(hooks={"report": lambda size, sent: report(sent)})
        self._filesystem.put_file(str(file), path, callback=callback)

    def rename(self, old: str, new: str) -> None:
        self._filesystem.mv(old, new)
        if self._filesystem.exists(old):  # WebHDFS declines with status 200.
            raise FileExistsError(new)

    def remove(self, path: str) -> None:
        self._filesystem.rm_file(path)

    def close(self) -> None:
        """fsspec keeps its connections for the next use."""


class S3Store(FsspecStore):
    def confirms_write_access(self) -> bool:
        """By writes that store nothing, as a key that may only write could not remove a file."""
        bucket, key, _ = self._filesystem.split_path(self.path)
        call = partial(self._filesystem.call_s3, Bucket=bucket)
        with suppress(OSError):
            upload = call("create_multipart_upload", Key=key)
            with suppress(OSError):
                call("abort_multipart_upload", Key=key, UploadId=upload["UploadId"])
            return True
        # Some stores count that as a right of its own. A checksum is tested after the rights.
        probe = f"{key}.focuscrawl.part"
        try:
            call("put_object", Key=probe, Body=b"?", ContentMD5=_WRONG_MD5)
        except OSError as error:
            return bool(re.search("digest|md5", str(error), re.IGNORECASE))
        with suppress(OSError):
            call("delete_object", Key=probe)
        return True
