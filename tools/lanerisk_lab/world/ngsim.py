"""Turns NGSIM's US-101 trajectories into scenes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from lanerisk.errors import InputError
from lanerisk_lab.arrays import Array
from lanerisk_lab.world.cars import STEP_S, STEPS_PER_S, Cars, no_cars
from lanerisk_lab.world.ngsim_table import read_table
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.roads import US101_LANES, straight
from lanerisk_lab.world.simulator import Scene

FOOT_M = 0.3048
SMOOTHING_S = 0.5
SCENE_STEPS, SHORTEST_STEPS = 20 * STEPS_PER_S, STEPS_PER_S
LAST_LANE = US101_LANES + 1
"""The sixth joins the ramps, whose numbers are higher."""
MOST_CARS = 1000


def read_recordings(path: Path) -> list[Recording]:
    """From a file or from the .csv and .txt files in a folder."""
    files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".csv", ".txt"))
    recordings = []
    for file in files if path.is_dir() else [path]:
        cut = list(_cut(read_table(file), file))
        if not cut:
            raise InputError(f"{file} has no second of traffic on the main road of US-101.")
        recordings += cut
    if not recordings:
        raise InputError(f"{path} holds no .csv or .txt file. Give a folder of NGSIM trajectories.")
    return recordings


def _cut(table: pd.DataFrame, path: Path) -> Iterator[Recording]:
    # The official CSV holds three recordings, which each count vehicles and frames afresh.
    began_min = ((table.Global_Time / 1000 - table.Frame_ID * STEP_S) / 60).round()
    for number, (_, recording) in enumerate(table[table.Lane_ID <= LAST_LANE].groupby(began_min)):
        recording = recording.sort_values(["Vehicle_ID", "Frame_ID"])
        if len(twice := recording[recording.duplicated(["Vehicle_ID", "Frame_ID"])]):
            vehicle, frame = twice.iloc[0][["Vehicle_ID", "Frame_ID"]]
            raise InputError(f"{path} has two different rows for vehicle {vehicle:g} in frame {frame:g}.")
        is_new = (recording.Vehicle_ID.diff() != 0) | (recording.Frame_ID.diff() != 1)
        tracks = _smoothed(recording, np.flatnonzero(is_new))
        tracks = tracks.assign(track=is_new.cumsum(), mark=_marks(recording))
        for _, rows in tracks.groupby((tracks.frame - tracks.frame.min()) // SCENE_STEPS):
            if rows.track.nunique() > MOST_CARS:
                raise InputError(f"{path} has over {MOST_CARS} tracks in 20 s. Are its frames 0.1 s apart?")
            if rows.frame.nunique() >= SHORTEST_STEPS:
                name = f"{path.stem}{'+' * number}@{rows.frame.min()}"
                yield Recording(name, _scene(rows), frozenset(rows.mark.dropna()))


def _marks(rows: pd.DataFrame) -> pd.Series:
    """A hash of a car's size, lane and three speeds in a row, where those differ."""
    earlier = {f"earlier_{steps}": rows.v_Vel.shift(steps) for steps in (1, 2)}
    columns = rows[["v_Length", "v_Width", "Lane_ID", "v_Vel"]].assign(**earlier)
    is_changing = rows.v_Vel.diff().abs().rolling(2).min() > 0.1
    return pd.util.hash_pandas_object(columns, index=False).where(is_changing)


def _smoothed(rows: pd.DataFrame, starts: Array) -> pd.DataFrame:
    """In metres. NGSIM's positions come from video, and their raw differences are mostly noise."""
    length_m = rows.v_Length * FOOT_M
    raw = np.column_stack([rows.Local_Y * FOOT_M - length_m / 2, -rows.Local_X * FOOT_M, rows.v_Vel * FOOT_M])
    along_m, across_m, speed_mps, drift_mps = np.concatenate(
        [_smoothed_track(track) for track in np.split(raw, starts[1:])]
    ).T
    heading_rad = np.arctan2(drift_mps, np.maximum(speed_mps, 5))  # a standing car's jitter is no heading
    cars = Cars(along_m, across_m, heading_rad, speed_mps.clip(0), length_m, rows.v_Width * FOOT_M, True)
    return pd.DataFrame({"frame": rows.Frame_ID.astype(int), "lane": rows.Lane_ID, **cars._asdict()})


def _smoothed_track(track: Array) -> Array:
    width = SMOOTHING_S * STEPS_PER_S
    margin = round(4 * width)
    padded = np.pad(track, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")  # keeps the slope
    smooth = gaussian_filter1d(padded, width, axis=0)
    return np.column_stack([smooth, np.gradient(smooth[:, 1], STEP_S)])[margin:-margin]


def _scene(rows: pd.DataFrame) -> Scene:
    road = straight(max(US101_LANES, rows.lane.max()))
    rows = rows.assign(along_m=rows.along_m - rows.along_m.min(), across_m=rows.across_m + road.half_width_m)
    step, car = (rows.frame - rows.frame.min()).to_numpy(), rows.track.factorize()[0]
    cars = no_cars(step.max() + 1, car.max() + 1)
    for name, values in cars._asdict().items():
        values[step, car] = rows[name]
    return Scene(road, cars)
