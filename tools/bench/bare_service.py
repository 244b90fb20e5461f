"""The baseline: a service that computes nothing. bare_service.py DEVICE ADDRESS

It reads the adapter through python-can, and publishes a message of the usual size on the same grid.
"""

import json
import sys
import time

import can
import zmq


def main(device: str, address: str) -> None:
    with can.Bus(device, "slcan", sleep_after_open=0) as bus, zmq.Context().socket(zmq.PUB) as socket:
        can.Notifier(bus, [lambda message: None])
        socket.bind(address)
        while True:
            cycle = int(time.time() * 25) + 1
            time.sleep(max(0, cycle / 25 - time.time()))
            socket.send(json.dumps({"time_s": cycle / 25, "filler": 800 * "x"}).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
