"""The exceptions that tokspec raises deliberately, and its error exit statuses."""

EXIT_COULD_NOT_RUN = 2
EXIT_INTERRUPTED = 130


class TokspecError(Exception):
    """tokspec could not run. The message is for the user, and the command line exits 2."""


class CheckFailed(Exception):
    """The target failed the check. The message is the command's output, and it would exit 1."""


class IncompleteCheckError(TokspecError):
    """A check did not finish: a timeout, a crash, a rate limit or an input that was not read.

    Never catch it to report a verdict. Whatever was not checked may be wrong.
    """
