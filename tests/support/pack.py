"""pack.py OUT NAME=FILE...: a zip archive, or a tar archive that is compressed as OUT's name says.

It is Python's, so that the specs do not read what libarchive itself wrote.
"""

import io
import sys
import tarfile
import warnings
import zipfile
from pathlib import Path


def main(out: str, *words: str) -> None:
    members = [(name, Path(file).read_bytes()) for name, file in (w.split("=") for w in words)]
    if out.endswith(".zip"):
        warnings.simplefilter("ignore")  # of names that repeat
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, content in members:
                zipped.writestr(name, content)
        return
    with tarfile.open(out, "w:" + out.partition(".tar")[2][1:]) as tar:
        for name, content in members:
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))


if __name__ == "__main__":
    main(*sys.argv[1:])
