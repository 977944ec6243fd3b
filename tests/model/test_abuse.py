"""A short form of the long run of random rides."""

import numpy as np
import pytest
from random_batches import ride_batch


@pytest.mark.long
@pytest.mark.parametrize("fleet", ["standard", "equipped", "idler"])
def test_random_bicycles_with_every_part_gain_no_energy_and_fall_for_a_cause(fleet):
    outcome = ride_batch(fleet, seed=0, count=400)
    assert outcome.refusals.total() <= 8 and len(outcome.causes) >= 4
    assert np.nanmax(outcome.surpluses) < 1
