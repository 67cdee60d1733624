"""Which sites a worker takes. Each works it out alone, so there is no coordinator."""

import re
from typing import NamedTuple
from zlib import crc32

from hallwatch.errors import InputError
from services.bus.topics import REPLAY_SUFFIX


class Share(NamedTuple):
    """Worker `number` out of `workers`, counted from 1. Number 0, written `any`, leaves the choice to the leases."""

    number: int = 1
    workers: int = 1

    @classmethod
    def parse(cls, text: str) -> "Share":
        match = re.fullmatch(r"(?:any|0*([1-9]\d{0,4}))/0*([1-9]\d{0,4})", text)
        if not match or int(match[1] or 0) > int(match[2]):
            raise InputError(f"a share looks like 2/3, for the second of three workers, not {text!r}")
        return cls(int(match[1] or 0), int(match[2]))

    @classmethod
    def of(cls, site: str, workers: int) -> "Share":
        """The share that a site falls in."""
        return cls(crc32(site.removesuffix(REPLAY_SUFFIX).encode()) % workers + 1, workers)

    def owns(self, site: str) -> bool:
        return self.workers == 1 or Share.of(site, self.workers) == self

    def name(self, service: str) -> str:
        return service if self.workers == 1 else f"{service}-{self.number}"


EVERY_SITE = Share()
