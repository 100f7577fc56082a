"""The packages that tools/wheel has fetched, with their files and licences."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Debian's packages state theirs only in prose.
DEBIAN_LICENCES = {
    "fonts-dejavu-core": "Bitstream-Vera",
    "libcsv3": "LGPL-2.1-or-later",
    "libfarmhash0": "MIT",
    "libhwy1": "Apache-2.0",
    "libstb-dev": "MIT",
}

# These leave the texts of their licences to another package.
TEXTS_ELSEWHERE = {"libfreetype6": "freetype"}


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    distributor: str
    licence: str
    licence_texts: tuple[Path, ...]
    files: frozenset[Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def conda_packages(prefix: Path) -> Iterator[Package]:
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    folders = {record["name"]: Path(record["extracted_package_dir"]) for record in records}
    for record in records:
        folder = folders[TEXTS_ELSEWHERE.get(record["name"], record["name"])]
        yield Package(
            name=record["name"],
            version=f"{record['version']} {record['build']}",
            distributor="conda-forge",
            licence=record["license"],
            licence_texts=tuple(sorted(folder.glob("info/licenses/*"))),
            files=frozenset(prefix / name for name in record["files"]),
        )


def debian_packages(folder: Path) -> Iterator[Package]:
    for name, licence in DEBIAN_LICENCES.items():
        [archive] = folder.glob(f"{name}_*.deb")
        statement = folder / "usr/share/doc" / name / "copyright"
        full_text = Path("/usr/share/common-licenses").glob(licence.removesuffix("-or-later"))
        listing = output_of("dpkg-deb", "--contents", archive).splitlines()
        yield Package(
            name=name,
            version=output_of("dpkg-deb", "--field", archive, "Version"),
            distributor="Debian",
            licence=licence,
            licence_texts=(statement, *full_text),
            files=frozenset(folder / line.split()[5] for line in listing),
        )
