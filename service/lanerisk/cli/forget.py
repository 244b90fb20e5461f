from lanerisk.cli.options import with_config
from lanerisk.config import Config
from lanerisk.errors import InputError


@with_config("state")
def forget(config: Config) -> None:
    """Reset what was learnt about the car. Stop the service first."""
    from lanerisk.live import calibration_store

    if config.state is None:
        raise InputError("Give the folder that the service keeps it in, with --state or in --config.")
    print(
        f"Forgot what was in {config.state}."
        if calibration_store.forget(config.state)
        else f"{config.state} holds nothing learnt."
    )
