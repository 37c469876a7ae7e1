"""A genome's FASTA file, read in pieces through its index."""

import hashlib
import shutil
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spl_framework import InputError
from splf_motif.alphabet import foreign_letter, reverse_complement
from splf_motif.regions import Region


class Genome:
    def __init__(self, path: Path, reader: Any) -> None:
        self.path = path
        self.lengths: dict[str, int] = {name: record.rlen for name, record in reader.index.items()}
        self._reader = reader
        self._by_plain_name = {_plain(name): name for name in reversed(self.lengths)}

    def own_name(self, chrom: str) -> str | None:
        """What this genome calls a chromosome: UCSC's chr1 and chrM are Ensembl's 1 and MT."""
        return chrom if chrom in self.lengths else self._by_plain_name.get(_plain(chrom))

    def sequence(self, region: Region) -> str:
        try:
            bases = self._reader.fetch(region.chrom, region.start + 1, region.end)
        except (ValueError, LookupError, OSError, RuntimeError, AssertionError):
            bases = ""
        if len(bases) != region.end - region.start or foreign_letter(bases):
            raise InputError(
                f"{region.name} cannot be read as nucleotides; check that the genome is whole and holds DNA, "
                "and delete its .fai index if that was made for another file",
                self.path,
            )
        return reverse_complement(bases) if region.strand == "-" else bases


@contextmanager
def open_genome(name: str) -> Iterator[Genome]:
    import pyfaidx

    path = Path(name).expanduser()
    try:
        if not path.is_file():
            raise InputError("no such file; give -o genome the path of a FASTA file", path)
        reader = _indexed(path)
    except InputError:
        raise
    except pyfaidx.UnsupportedCompressionFormat:
        raise InputError(
            "a compressed genome can be read in pieces only if bgzip made it; unpack it, as with gunzip", path
        ) from None
    except ImportError:
        raise InputError("a compressed genome needs Biopython; unpack it, or pip install biopython", path) from None
    except UnicodeDecodeError:
        raise InputError("the genome is not text; give FASTA, which twoBitToFa makes from .2bit", path) from None
    except (pyfaidx.FastaIndexingError, ValueError, LookupError, OSError, RuntimeError, struct.error) as error:
        raise InputError(
            f"the genome cannot be indexed ({str(error).rstrip('.')}); give FASTA with distinct names and even lines",
            path,
        ) from None
    with closing(reader):
        yield Genome(path, reader)


def _indexed(path: Path) -> Any:
    """Use the index beside the genome, or else one in the cache. Genomes often lie in shared, read-only folders."""
    from pyfaidx import Faidx

    from spl_framework.datasets import cache_root

    def reader(stem: Path) -> Any:
        return Faidx(path, f"{stem}.fai", gzi_indexname=f"{stem}.gzi", as_raw=True, strict_bounds=True)

    status = path.stat()
    key = hashlib.sha256(repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode()).hexdigest()[:32]
    kept = cache_root() / "genome-indexes" / key
    endings = (".gzi", ".fai") if path.suffix.lower() in (".gz", ".bgz") else (".fai",)
    for stem in (path, kept):
        with suppress(OSError, ValueError, struct.error):
            if all(Path(f"{stem}{ending}").stat().st_mtime >= status.st_mtime for ending in endings):
                found = reader(stem)
                if stem == kept or ".gzi" in endings or _spans(found, status.st_size):
                    return found
                found.close()
    with TemporaryDirectory() as folder:
        built = reader(Path(folder, key))
        with suppress(OSError):  # Without a cache, the next command indexes again.
            kept.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=kept.parent) as nearby:
                for ending in endings:
                    Path(shutil.copy(Path(folder, key + ending), nearby)).replace(f"{kept}{ending}")
        return built


def _spans(reader: Any, size: int) -> bool:
    """Whether an index ends where the file does, give or take line ends. Another file's would give wrong bases."""
    return abs(max((record.bend for record in reader.index.values()), default=0) - size) <= 4


def _plain(chrom: str) -> str:
    plain = chrom.lower().removeprefix("chr")
    return "mt" if plain == "m" else plain
