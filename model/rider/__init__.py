"""The built-in rider: the control law, its plan and its design."""
