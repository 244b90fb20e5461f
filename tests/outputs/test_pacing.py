import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import zmq

from lanerisk.message import Risk
from lanerisk.outputs.pacing import publish_paced
from support import free_address


@pytest.mark.parametrize(("speed", "copies"), [(1, 1), (0.1, 5)])
def test_slow_motion_repeats_each_message_and_passes_each_on_once(speed, copies):
    risks = [Risk(seq=seq, time_s=0, status="ok", reasons=(), car_width_m=1.8) for seq in range(3)]
    address, heard = free_address(), []
    with zmq.Context() as context, context.socket(zmq.SUB) as socket, ThreadPoolExecutor(1) as pool:
        socket.subscribe(b"")
        socket.connect(address)
        played = pool.submit(list, publish_paced([risks[:2], risks[2:]], address, speed))
        while socket.poll(100) or not played.done():
            if socket.poll(0):
                heard.append(json.loads(socket.recv())["seq"])
    assert played.result() == [risks[:2], risks[2:]]
    assert [seq for seq in heard if seq] == [1] * copies + [2] * copies  # the first can precede joining
