"""What the guards make of an answer, before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.url_record import UrlRecord
from focuscrawl.job.frontier.walls import SuspectPage


@dataclass(frozen=True, slots=True)
class Judgement:
    wall: Wall | None = None
    is_ahead: bool = False  # the wall stands where the answer redirects to
    is_unconfirmed: bool = False  # the stored page stands, but only until this has lasted
    probe: str | None = None  # the answer waits for a probe of this URL
    suspect: SuspectPage | None = None  # how it is remembered, in case others are like it
    # Earlier answers like it. With a wall, they are taken back and their text is known for one.
    alike: Sequence[SuspectPage] = ()
    needs_probe: bool = False  # it has so many copies that its site should be probed
    unmoved: Sequence[UrlRecord] = ()  # pages whose revisits led here, and whose records stand
    is_detour: bool = False  # so they all do, and nobody else has asked for this page

    @property
    def keeps_out(self) -> bool:
        return bool(self.wall or self.probe or self.is_detour)
