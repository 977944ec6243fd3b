class SingletrackError(Exception):
    """Something that the user can put right. The message says what, and commands print it without a traceback."""
