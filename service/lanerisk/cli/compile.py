from lanerisk.cache import cache_folder
from lanerisk.cli.options import SERVICE, with_config
from lanerisk.config import Config


@with_config(*SERVICE)
def compile(config: Config) -> None:
    """Check the config and compile the kernels of `run`, so that it starts quickly."""
    from lanerisk.inputs.live.sources import LiveInputs
    from lanerisk.live.clock import Clock
    from lanerisk.setup import Setup

    setup = Setup(config)
    setup.new_monitor(paths=True).warm_up()
    buses = config.live_buses() if config.interface or config.channel or config.buses else []
    LiveInputs(buses, setup.profile, Clock().now_s, bus=config.bus)  # opens no bus until it is entered
    print(f"The kernels are in {cache_folder()}.")
