"""`python -m node_agent`: one sensor's agent, or all of them packed."""

import argparse
import logging
import os
from pathlib import Path

from hallwatch.errors import InputError
from node_agent.service import AgentService
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.runtime.clock import SYSTEM_CLOCK
from services.runtime.process import appears, log_as_json, stop_on_signal, stop_when_input_ends
from services.runtime.share import Share


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m node_agent", description="Run one sensor's agent, or all.")
    parser.add_argument("--site", default="home")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--sensor")
    which.add_argument("--packed", action="store_true", help="every agent of every site in the share")
    parser.add_argument("--share", default="1/1", help="which sites to take, such as 2/3")
    parser.add_argument("--broker-file", type=Path, help="a file with the broker's URL; else HALLWATCH_BROKER")
    parser.add_argument("--health-file", type=Path, help="touched while messages flow")
    parser.add_argument("--attached", action="store_true", help="stop when standard input ends; log only problems")
    options = parser.parse_args()

    log_as_json(logging.WARNING if options.attached else logging.INFO)
    stop = stop_on_signal()
    if options.attached:
        stop_when_input_ends(stop)
    if options.broker_file and not appears(options.broker_file, stop):
        return
    try:
        url = options.broker_file.read_text().strip() if options.broker_file else os.getenv("HALLWATCH_BROKER", "")
        bus = MqttBus(Address.parse(url, os.getenv("HALLWATCH_BROKER_CA") or None))
        only = None if options.packed else (options.site, options.sensor)
        if not (share := Share.parse(options.share)).number:
            raise InputError("a lease needs the database: run `hallwatch serve agents --share any/M`")
        service = AgentService(bus, SYSTEM_CLOCK, share, only)
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    service.health_file = options.health_file
    service.run(stop)


if __name__ == "__main__":
    main()
