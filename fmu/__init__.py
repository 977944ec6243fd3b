"""From the model to C to .fmu archives. Holds no physics."""
