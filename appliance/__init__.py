"""OmegaClaw: an always-on neural-symbolic agent."""

__version__ = "0.2.0"
