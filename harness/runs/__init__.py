"""What is done with a scenario: simulate, sweep, step, ride, replay and build."""
