"""What a job raises, or warns with."""


class AtollError(Exception):
    """A job has failed. One of no narrower class is a bug in Atoll."""


class ModelError(AtollError):
    """The model is not one that the job can be done on."""


class UsageError(AtollError, ValueError):
    """The arguments contradict each other, the model or the output's name."""


class FileError(AtollError, OSError):
    """A file could not be read or written."""


class AtollWarning(UserWarning):
    """The result may not be what was meant: XLA will refuse it, say."""
