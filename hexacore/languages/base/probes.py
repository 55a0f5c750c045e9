"""The `probes` part of a language: finding changed functions, and putting probes and faults into them."""


class Probing:
    """How one language writes functions, and a probe that notes a call."""
