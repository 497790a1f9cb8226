from hub.aspects.base import Aspect
from hub.entities.kinds import Kind


class Account(Aspect, name="account", on=(Kind.USER,), set_by="hub"):
    """What sort of user this is. A person has none."""

    is_service: bool
    """Whether it stands for a program, so that those who administer it may make its tokens."""
