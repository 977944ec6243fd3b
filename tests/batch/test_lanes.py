"""Procedures printed in lanes against the same procedures printed for one instance."""

import ctypes

import numpy as np
import pytest
import sympy
from procedures import (
    ARRAY,
    INPUT,
    LENGTH,
    PARAMETERS,
    TABLE,
    Compiled,
    exported,
    library,
    random_case,
    random_procedures,
    scanning,
)

from singletrack.fmu.batch import libraries
from singletrack.fmu.batch.batch import Batch
from singletrack.fmu.batch.printing import BlockPrinter
from singletrack.fmu.batch.structures import padded
from singletrack.fmu.packaging import compiler, native
from singletrack.model.errors import SingletrackError

MOST_LANES = 8
"""As in batch.h."""


class Block(ctypes.Structure):
    _fields_ = (
        ("v", ctypes.c_void_p),
        *((name, ctypes.c_void_p * MOST_LANES) for name in ("rows", "tables")),
        ("active", ctypes.c_int64 * MOST_LANES),
        ("failures", ctypes.c_char_p * MOST_LANES),
        ("details", ctypes.c_double * MOST_LANES),
    )


@pytest.fixture(scope="module")
def scalar(tmp_path_factory):
    program, procedures = random_procedures(6, refusing=True)
    x, y, _ = arguments = procedures[0].arguments
    with program.procedure("mathematics", arguments) as mathematics:
        mathematics.results = [sympy.floor(9 * x), sympy.atanh(x), sympy.sinh(900 * x), x ** sympy.ceiling(3 * y)]
    procedures += [mathematics, scanning(program)]
    return program, procedures, Compiled(tmp_path_factory.mktemp("scalar"), program, procedures)


def offered():
    return libraries.available(libraries.rows_library(native.RIDER, native.RIDER.digest))


def in_lanes(program, procedures, slots):
    length = max(slots.values()) + LENGTH
    text = BlockPrinter({name: str(slot) for name, slot in slots.items()}, {ARRAY}, program.fixed).file(procedures)
    return (
        f"enum {{ VALUE_COUNT = {length} }};\n{text}{exported(procedures)}"
        "EXPORTED void call(int n, Block *block, Lanes *in, Lanes *out) {\n"
        f"    ((__typeof__(&{procedures[0].name}))procedures[n])((Lanes *)block->v, block, in, out);\n}}\n"
    )


@pytest.mark.parametrize("instructions", libraries.INSTRUCTIONS)
def test_each_lane_gives_the_bits_of_one_instance_and_an_idle_lane_changes_nothing(scalar, instructions, tmp_path):
    program, procedures, one = scalar
    source, flags = in_lanes(program, procedures, one.slots), libraries.lane_flags(instructions)
    if instructions not in offered():
        (tmp_path / "code.c").write_text(source)
        target = compiler.LINUX_ARM if instructions == "neon" else compiler.LINUX
        compiler.compile_objects([tmp_path / "code.c"], target, tmp_path, flags)
        pytest.skip(f"this processor has no {instructions}; the code compiles")
    lanes, width = library(tmp_path, source, [flags]), libraries.INSTRUCTIONS[instructions].width
    assert "queue" in source
    for number, procedure in enumerate(procedures):
        for seed in range(32 // width):
            cases, idle = [random_case([number, seed, lane]) for lane in range(width)], seed % (width + 1)
            rows = padded((width, len(one.prepared(dict.fromkeys((*PARAMETERS, INPUT), 1)))), float)
            v, given, found = (padded((n, width), float) for n in (rows.shape[1], 3, len(procedure.results)))
            rows[:] = [one.prepared(stored) for _, stored in cases]
            v[:], given[:] = rows.T, np.transpose([arguments for arguments, _ in cases])
            block = Block(v.ctypes.data)
            for lane in range(width):
                block.rows[lane], block.tables[lane] = rows[lane].ctypes.data, TABLE.ctypes.data
                block.active[lane] = -(lane != idle)
            given[:, idle : idle + 1] = [[np.nan], [1e300], [-np.inf]]
            lanes.call(number, ctypes.byref(block), *(ctypes.c_void_p(array.ctypes.data) for array in (given, found)))

            for lane, (arguments, stored) in enumerate(cases):
                try:
                    if lane != idle:
                        np.testing.assert_array_equal(found[:, lane], one(procedure, arguments, stored))
                    assert not block.failures[lane]
                except SingletrackError as refusal:
                    assert block.failures[lane].decode() % block.details[lane] == str(refusal)
                assert list(rows[lane, one.slots[ARRAY] :][:LENGTH]) == list(stored[ARRAY])


def test_a_loop_that_is_spread_over_lanes_gives_the_bits_of_the_plain_one(scalar, tmp_path):
    if "avx2" not in offered():
        pytest.skip("this processor has no AVX2")
    program, (*_, procedure), plain = scalar
    spread = Compiled(tmp_path, program, [procedure], spread=True)
    assert "in_lanes" in spread.text
    for seed in range(100):
        assert list(spread(procedure, *random_case(seed))) == list(plain(procedure, *random_case(seed)))


@pytest.mark.long
@pytest.mark.parametrize(
    ("target", "instructions"), [(compiler.WINDOWS, "sse2"), (compiler.WINDOWS, "avx512"), (compiler.MAC_ARM, "neon")]
)
def test_a_batch_links_for_other_platforms(target, instructions):
    """Their linkers, unlike Linux's, refuse a function that is missing."""
    wish = libraries.Wish(instructions, Batch(native.BICYCLE, 1).facts)
    assert b"kernel" in libraries.build_kernel(native.BICYCLE, wish, target).read_bytes()
    assert b"take_blocks" in libraries.build_rows(native.RIDER, target).read_bytes()
