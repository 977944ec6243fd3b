"""The figures that the bicycle gathers, and the page that shows them."""

import numpy as np
import pytest
from support import needs, ride, within

from singletrack.harness import report, simulate, sweep
from singletrack.harness.runs.suspension_figures import FIGURES, NEEDS, suspension_figures
from singletrack.model.mechanics.comfort import HORIZONTAL, VERTICAL

# ISO 2631-1, table 3, at second hand.
BANDS = 10 ** (np.arange(20) / 10)
WK = [482, 484, 494, 531, 631, 804, 967, 1039, 1054, 1036, 988, 902, 768, 636, 513, 405, 314, 246, 186, 132]
WD = [1011, 1008, 968, 890, 776, 642, 512, 409, 323, 253, 202, 161, 125, 100, 80, 63.2, 49.4, 38.8, 29.5, 21.1]
MARKUP = "<img src=x onerror=alert(1)><b>&amp;\"'"


def figures_of(r):
    return suspension_figures([{name: r[name][-1] for name in NEEDS}])


@pytest.mark.parametrize(("sections", "table"), [(VERTICAL, WK), (HORIZONTAL, WD)])
def test_the_weightings_match_the_standards_table(sections, table):
    s = 2j * np.pi * BANDS
    gains = [np.polyval(b[::-1], s) / (s**2 + natural * s / quality + natural**2) for natural, quality, b in sections]
    within(np.abs(np.prod(gains, 0)) * 1000 / table - 1, 0.02, "ISO 2631 weighting, relative")


@pytest.mark.parametrize("band", [0, 4, 8, 12, 16, 19])
def test_a_shaken_rider_minds_it_as_the_table_says(band):
    """Locked and rolling ideally over waves as long as its wheelbase, the bicycle is a shaker table."""
    hertz, wavelength = BANDS[band], 1.2 / 3
    waves = {"terrain.amplitude_x": 1e-6, "terrain.wavenumber_x": 2 * np.pi / wavelength, "aero.drag": 0, "gravity": 0}
    locked = {"ideal_rolling": True, "fork.locked": True, "shock.locked": True, "solver.max_step": 0.02 / max(hertz, 4)}
    r = ride(8 + 20 / hertz, waves | locked | {"initial.speed": wavelength * hertz}, step=4 / hertz * round(hertz) / 2)
    energy = r["ride.discomfort"] ** 2 * r["ride.time"]
    half = len(energy) // 2
    settled = np.sqrt((energy[-1] - energy[half]) / (r["time"][-1] - r["time"][half]))
    unweighted = 1e-6 * (2 * np.pi * hertz) ** 2 / np.sqrt(2)
    within(settled / unweighted * 1000 / WK[band] - 1, 0.02, f"Wk through the FMU at {hertz:.1f} Hz, relative")


def test_the_gauges_agree_with_fine_samples():
    values = {"initial.height": 1.2, "initial.speed": 6, "posture": "seated", "rear_wheel.rim_clearance": 0.02}
    r = ride(2, values, step=2e-4, terrain="gravel")
    figures, airborne = figures_of(r), (r["front_wheel.in_contact"] == 0) & (r["rear_wheel.in_contact"] == 0)
    assert not r["fallen"].any() and figures["air_time"] == pytest.approx(2 * airborne.mean(), rel=0.01)
    assert figures["front_mean_travel"] == pytest.approx(r["fork.travel"].mean(), rel=0.01)
    assert figures["rear_peak_travel"] == pytest.approx(r["rear_wheel.travel"].max(), rel=1e-3)
    assert figures["front_rms_rate"] == pytest.approx(np.sqrt(np.mean(r["fork.rate"] ** 2)), rel=0.01)
    load = r["rear_wheel.normal_force"]
    assert figures["rear_load_variation"] == pytest.approx(load.std() / load.mean(), rel=0.01)
    assert figures["rear_bottom_outs"] == 1 and figures["rear_rim_strikes"] >= 1
    assert r["shock.stroke"].max() > 0.97 * r.parameters["shock.max_stroke"]


WASHBOARD = {"terrain.amplitude_x": 0.01, "terrain.wavenumber_x": 2 * np.pi / 0.45, "initial.height": 0.5}


@pytest.mark.parametrize(("terrain", "values"), [("gravel", {}), ("flat", WASHBOARD)])
def test_the_communication_step_hardly_changes_a_sweeps_figures(terrain, values):
    """Of one and the same ride: a controller that is sampled less often rides another, and cobbles are chaotic."""
    options = {"terrain": terrain, "values": values, "controller": None, "duration": 3, "workers": 1}
    fine, coarse = (sweep({"initial.speed": [9]}, step=step, **options)[0] for step in (0.002, 0.1))
    errors = [coarse[name] / fine[name] - 1 for name in FIGURES if fine[name] > 0.01]
    assert not fine["fell"] and len(errors) >= 9
    within(errors, 0.05, f"figures at steps of 2 and 100 ms on {terrain}, relative")


def test_a_restart_adds_its_stretch():
    first, second = (dict.fromkeys(NEEDS, value) | {"ride.time": time} for value, time in ((1, 3), (3, 1)))
    figures = suspension_figures([first, second])
    assert [figures[name] for name in ("air_time", "front_peak_travel", "rear_mean_travel")] == [4, 3, 1.5]
    assert figures["discomfort"] == pytest.approx(3**0.5)


@pytest.mark.parametrize("heading", ["time,fork_mm,rear_wheel_mm", "Time (s);Front [mm];Rear [mm]"])
def test_a_log_of_travel_alone(here, heading):
    time = np.arange(0, 4, 0.005)
    rows = np.column_stack([600 + time, 50 + 20 * np.sin(2 * np.pi * time), 40 + 10 * np.sin(2 * np.pi * time)])
    np.savetxt("log.csv", rows, delimiter=";" if ";" in heading else ",", header=heading, comments="")
    figures = report("log.csv", "log.html")["log"]
    assert figures["front_mean_travel"] == pytest.approx(0.05) and figures["rear_peak_travel"] == pytest.approx(0.05)
    assert figures["front_rms_rate"] == pytest.approx(0.02 * 2 * np.pi / np.sqrt(2), rel=1e-3)
    assert figures["balance"] == pytest.approx(2 / 3) and "air_time" not in figures


def test_a_column_of_a_log_is_not_dropped_in_silence(here, command):
    (here / "log.csv").write_text("time,fork_mm,shock_mm\n0,50,10\n1,60,12")
    code, _, errors = command("report log.csv -o log.html")
    assert code == 0 and "shock_mm" in errors


def test_an_uneven_log_is_averaged_over_time(here):
    time = np.append(np.arange(0, 1, 0.001), np.arange(1, 4.001, 0.02))
    np.savetxt("log.csv", np.column_stack([time, 20 * time]), delimiter=",", header="time,fork_mm", comments="")
    assert report("log.csv", "log.html")["log"]["front_mean_travel"] == pytest.approx(0.04, rel=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,fork\n0,50\n1,60", "give its unit in the heading"),
        ("time,fork_mm\n0,50", "too few rows"),
        ("", "a column named time; it begins"),
        ("time,speed\n0,5\n1,6", "no column named"),
        ("time,fork_mm\n1,50\n0,60", "runs backwards"),
    ],
)
def test_a_bad_log_is_refused(refused, here, text, cause):
    (here / "log.csv").write_text(text)
    assert cause in refused("report log.csv -o log.html")
    assert not (here / "log.html").exists()


def test_the_page_in_a_browser(here, command):
    from playwright.sync_api import sync_playwright

    chromium = needs("chromium", "the report is tested in a browser")
    summary = simulate(controller="rider", terrain="gravel", duration=3, output="gravel.csv").summary
    (here / f"{MARKUP}.csv").write_text("time,fork_mm\n0,50\n1,60\n2,55")
    assert command("report -o page.html gravel.csv", f"{MARKUP}.csv")[0] == 0
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page(), []
        for event in ("request", "pageerror", "dialog"):
            page.on(event, trouble.append)
        page.goto((here / "page.html").as_uri())
        assert page.locator("thead th").all_inner_texts() == ["gravel", MARKUP]
        assert page.locator("#chart1 .legendtext").all_text_contents() == ["gravel", MARKUP]
        assert page.locator("tr", has_text="ISO 2631").locator("td").all_inner_texts()[1:] == [
            f"{summary['discomfort']:.2f}",
            "–",
        ]
        assert page.locator(".js-plotly-plot").count() == 5 and page.locator("img").count() == 0

        def span():
            return np.ptp(page.evaluate("document.getElementById('chart1').layout.xaxis.range"))

        before, area = span(), page.locator("#chart1 .nsewdrag").first
        area.drag_to(area, source_position={"x": 50, "y": 50}, target_position={"x": 200, "y": 150}, force=True)
        assert span() < before / 2
        assert [item.url for item in trouble] == [page.url]
