"""How a process can be doing. The supervisor imports this before Django is set up."""

from enum import StrEnum


class ProcessState(StrEnum):
    OFF = "off"
    STARTING = "starting"
    CONNECTING = "connecting"
    UNTESTED = "untested"  # It is set up, and has not been asked anything yet.
    READY = "ready"
    LIMITED = "limited"
    FAILED = "failed"
