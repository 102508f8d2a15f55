"""What both kinds of model need to open a file of format 1."""

from typing import Any

from keras_bam.training.head import Head
from keras_bam.training.softmax import CalibratedSoftmax


class Verdict(CalibratedSoftmax):
    """The last layer under its name in format 1. Keras finds a layer's weights by that name."""

    def load_own_variables(self, store: Any) -> None:
        """Loads the weights, and then takes the present name, under which they will be saved."""
        super().load_own_variables(store)
        self.__class__ = CalibratedSoftmax


def expect_weights(softmax: Head) -> None:
    """Makes a network's last layer ready for the weights of a format 1 file."""
    softmax.__class__ = Verdict


def migrate_compile_config(config: dict[str, Any]) -> dict[str, Any]:
    """Drops a fine-tuning run's own optimizer, which a checkpoint of format 1 may hold."""
    name = (config.get("optimizer") or {}).get("config", {}).get("name")
    return config | {"optimizer": None} if name == "for_one_run" else config
