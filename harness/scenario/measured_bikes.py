from singletrack.harness.scenario.bikes.measured import measured_rider as measured_rider
