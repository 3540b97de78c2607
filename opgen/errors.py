"""The errors that reach a user."""


class OpgenError(Exception):
    """An error whose text is all that a user needs. The command line prints it and exits with `exit_status`."""

    exit_status = 1


class UsageError(OpgenError):
    """A bad argument or case file."""

    exit_status = 2


class SpecError(OpgenError):
    """Everything that is wrong with one spec, each with its place in the file."""

    exit_status = 2


class MissingToolError(OpgenError):
    """The machine lacks something. The text says what to install."""

    exit_status = 3


class AclnnError(OpgenError):
    """An aclnn entry point returned a status other than success."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class KernelFault(OpgenError):
    """The simulator stopped an operator that broke a rule of the hardware, crashed or hung."""
