"""Bikes: presets and files, a designer's terms, and the FMU's parameters that they stand for."""

from singletrack.harness.scenario.bikes.bike import Bike as Bike
from singletrack.harness.scenario.bikes.reading import read_bike as read_bike
