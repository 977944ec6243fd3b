"""The errors that users see."""


class SingletrackError(Exception):
    """Something that the user can put right. The message says what, and commands print it without a traceback."""


class ControllerError(SingletrackError):
    """The user's own code has raised the exception that is this one's cause."""
