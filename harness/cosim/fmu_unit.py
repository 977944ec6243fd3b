"""The former name of `FmuComponent`, until its callers have moved."""

from pathlib import Path

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent


class FmuUnit(FmuComponent):
    def __init__(self, name: str, archive: Path | None = None) -> None:
        super().__init__(archive or getattr(native, name.upper()), name)
