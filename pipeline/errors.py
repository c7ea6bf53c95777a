"""Errors whose message is meant for a user: it gives the cause and the remedy."""


class PartwiseError(Exception):
    """The base of every error that is shown to a user as it is."""


class InputError(PartwiseError):
    """A file, a request or a setting is wrong."""


class NotFoundError(PartwiseError):
    """No such project, job or task."""


class ConflictError(PartwiseError):
    """The request is well formed, but the present state does not allow it."""


class AccessError(PartwiseError):
    """The token is missing or wrong."""


class RateError(PartwiseError):
    """One address has asked too often."""
