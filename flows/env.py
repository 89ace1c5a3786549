"""Episodes by `reset` and `step`, in Gymnasium's manner, for training."""

from flows.running.env import Env

__all__ = ["Env"]
