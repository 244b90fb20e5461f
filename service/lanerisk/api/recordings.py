"""`replay` and `decode`."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Unpack

import numpy as np
import pandas as pd

from lanerisk.api.arguments import Drives, Options, ProfileOptions, Sources, drives_of, files_of, setup_for
from lanerisk.api.dataframes import result_frame, signal_frame
from lanerisk.inputs.profile.values import Marker
from lanerisk.playback.discovery import DriveFiles, find_drive, find_drives, is_recorded_drive
from lanerisk.playback.player import Listeners, open_drive
from lanerisk.samples import SAMPLE
from lanerisk.setup import Setup
from lanerisk.warning.own_policy import OwnPolicy, WarningPolicy


def replay(
    inputs: Drives,
    *,
    join: bool | None = None,
    policy: WarningPolicy | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Runs the service over CAN logs, signal tables or DataFrames, and returns a row for each cycle.

    A list of files is one drive, unless `join=False`. Each file in a folder is a drive, unless `join=True`.
    A folder, a dict or `join=False` adds the column `drive`. `policy` warns in place of ours.
    """
    setup = setup_for(replay, options)
    if isinstance(inputs, Mapping):
        drives = drives_of(inputs, join=True)
    else:
        files = files_of(inputs)
        folders = [file for file in files if file.is_dir()]
        if join is not False and len(folders) < 2 and all(map(is_recorded_drive, folders)):
            return _replay(find_drive(files), setup, policy)
        drives = find_drives(files, join=bool(join))
    frame = pd.concat(frames := [_replay(drive, setup, policy) for drive in drives], ignore_index=True)
    numbers = np.repeat(range(len(drives)), [*map(len, frames)])
    frame.insert(0, "drive", pd.Categorical.from_codes(numbers, [drive.name for drive in drives]))
    return frame


def _replay(drive: DriveFiles, setup: Setup, policy: WarningPolicy | None) -> pd.DataFrame:
    playback = open_drive(drive.files, setup)
    risks = playback.risks()
    if policy is not None:
        risks = map(OwnPolicy(policy).apply, risks)
    return result_frame(playback.table(risks))


def decode(inputs: Sources, **options: Unpack[ProfileOptions]) -> pd.DataFrame:
    """Returns one drive's logs and tables as a signal table, which `replay` and `Monitor.step` take.

    A null is no sample. If there are any, the column `invalid` names a row's invalid signals, and `marker`
    holds the markers.
    """
    setup, markers = setup_for(decode, options), list[Marker]()
    playback = open_drive(find_drive(files_of(inputs)).files, setup)
    samples = np.concatenate([np.empty(0, SAMPLE), *playback.samples(Listeners(on_marker=markers.append))])
    pairs = pairwise([Marker(0, ""), *sorted(markers)])
    return signal_frame(samples, [marker for last, marker in pairs if not marker.repeats(last)])
