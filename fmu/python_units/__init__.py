"""Units that need Python: the joystick and users' controllers."""
