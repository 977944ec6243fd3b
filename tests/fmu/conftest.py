import functools

import fmpy
import pytest


@pytest.fixture(scope="session")
def exported():
    """The default bicycle as an FMU for this machine."""
    from singletrack.fmu.packaging import native

    def export(fmi=2, model_exchange=False):
        unit = native.for_model_exchange(native.BICYCLE) if model_exchange else native.BICYCLE
        return native.packed(unit, {}, portable=False, fmi=fmi)

    return export


@pytest.fixture(scope="session")
def unpacked(exported, tmp_path_factory):
    return functools.cache(lambda *kind: fmpy.extract(exported(*kind), tmp_path_factory.mktemp("unit")))
