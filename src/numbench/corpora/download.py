"""The download stage. A file is used only if it has its checksum, wherever it came from."""

import hashlib
import os
import shutil
import ssl
from collections.abc import Mapping
from http.client import IncompleteRead
from pathlib import Path

from numbench.config.corpora import Corpus, Source, SourceFile, read_sources
from numbench.corpora.hub import download_hub_data
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, write_json
from numbench.io.paths import cache_folder, template

DOWNLOADS = Path("data/downloads")  # DVC does not clear it, so a file is fetched once.
_RETRIES = 2
_TIMEOUTS = (3, 15)  # To connect, and between two reads.


def download_corpus(name: str, corpus: Corpus, sources: Mapping[str, Source]) -> None:
    """Put a corpus's files in data/raw, with a record of the `sources` that they came from."""
    with atomic_folder(paths.raw(name)) as folder:
        if corpus.hub:
            download_hub_data(corpus.hub, folder)
        for key, source in sources.items():
            for file in source.files:
                (folder / key).mkdir(exist_ok=True)
                shutil.copyfile(find_or_fetch(key, file), folder / key / file.name)
        described = {key: source.model_dump() for key, source in sources.items()}
        write_json(folder / "sources.json", described)


def fetch_published(source: str, name: str) -> Path:
    """Return a verified copy of a file in the built-in catalogue, from the user's cache."""
    (file,) = (x for x in read_sources(template("corpora.yaml"))[source].files if x.name == name)
    return find_or_fetch(source, file, cache_folder("downloads"))


def find_or_fetch(source: str, file: SourceFile, downloads: Path = DOWNLOADS) -> Path:
    """Return a verified copy of a file: from the mirror, an earlier download, or the network."""
    if not file.sha256 and not file.git_blob_sha1:
        raise UserError(f"corpora.yaml: {source}: {file.name} has no checksum. Add its `sha256`.")
    mirror = os.environ.get("NUMBENCH_MIRROR")
    for folder in [Path(mirror), downloads] if mirror else [downloads]:
        path = folder / source / file.name
        if path.is_file():
            if not _has_checksum(path, file):
                raise UserError(
                    f"{path} has the wrong checksum: it is damaged, or another version. "
                    f"Delete it, or replace it with {file.urls[0]}"
                )
            return path
    if mirror:
        say(f"{Path(mirror, source, file.name)} is not in NUMBENCH_MIRROR; trying the network.")
    return _fetch(downloads / source, file)


def _fetch(folder: Path, file: SourceFile) -> Path:
    """Download a file into `folder`, from the first of its URLs that gives it whole."""
    import requests  # It and pooch are slow to import, and most runs download nothing.

    failures = []
    for url in file.urls:
        try:
            return _fetch_from(url, folder, file)
        except (requests.RequestException, ValueError) as error:
            failures.append(f"\n  {url}: {_cause(error)}")
            if url != file.urls[-1]:
                say(f"{url}: {_cause(error)}. Trying the next address.")
    raise UserError(
        f"cannot download {file.name}.{''.join(failures)}\n"
        f"Fetch it elsewhere and put it at {(folder / file.name).absolute()}, or set "
        f"NUMBENCH_MIRROR to a folder that holds {folder.name}/{file.name}. "
        "`make demo` needs no corpus."
    )


def _fetch_from(url: str, folder: Path, file: SourceFile) -> Path:
    """Download from one URL, and try again if it fails, goes silent or sends a damaged file."""
    import pooch

    def download(url: str, partial: str, registry: pooch.Pooch) -> None:
        pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUTS)(url, partial, registry)
        if not _has_checksum(Path(partial), file):
            raise ValueError("what came has the wrong checksum")

    # pooch takes one checksum, of the plain kinds; `download` checks ours before the file is kept.
    registry = pooch.create(
        folder, "", registry={file.name: None}, urls={file.name: url}, retry_if_failed=_RETRIES
    )
    return Path(registry.fetch(file.name, downloader=download))


def _cause(error: BaseException) -> str:
    """Describe the root cause of a failed download, which requests wraps in vaguer errors."""
    import requests

    while earlier := error.__cause__ or error.__context__:
        error = earlier
    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its TLS certificate cannot be verified ({error.verify_message})"
    if isinstance(error, TimeoutError):
        return "the server went silent"
    if isinstance(error, IncompleteRead):
        return "the answer was cut short"
    return getattr(error, "strerror", None) or str(error)


def _has_checksum(path: Path, file: SourceFile) -> bool:
    with path.open("rb") as stream:
        if file.sha256:
            return hashlib.file_digest(stream, "sha256").hexdigest() in file.sha256
        header = f"blob {path.stat().st_size}\0".encode()
        digest = hashlib.file_digest(stream, lambda: hashlib.sha1(header, usedforsecurity=False))
    return digest.hexdigest() == file.git_blob_sha1
