"""Features that describe a beat against its own record. None uses a label.

They are what carries over to new patients: a raw shape or interval says more about the patient
than about the beat.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

WINDOW = 360
PEAK = 180
N_RHYTHM = 34
N_SHAPE = 24

Signal = NDArray[np.float32]
Features = dict[str, NDArray[np.floating]]

# Samples about the peak. "wide" is the QRS complex with its edges.
WAVES = {
    "p": slice(PEAK - 90, PEAK - 24),
    "qrs": slice(PEAK - 21, PEAK + 27),
    "wide": slice(PEAK - 42, PEAK + 60),
    "t": slice(PEAK + 42, PEAK + 132),
}
# Averaging in threes hides what differs between recorders above about 50 Hz.
_STEP = 3
_N_PEERS = 8
_FEW_BEATS = 80


def timing_features(times: NDArray[np.float64]) -> Features:
    """Describe the intervals about each beat, nearly all as the logarithm of one over another."""
    intervals = np.log(np.diff(times).clip(0.02, 4)) if len(times) > 1 else np.zeros(1)
    ends = np.median(intervals[:9]), np.median(intervals[-9:])
    intervals = np.concatenate([[ends[0]], intervals[: len(times) - 1], [ends[1]]])
    before, after = intervals[:-1], intervals[1:]
    near, slow_near = _running(before, 17, 0.5), _running(before, 17, 0.8)
    far, slow_far = _running(before, 301, 0.5), _running(before, 301, 0.85)
    recent = np.median([_lagged(before, lag) for lag in range(1, 6)], axis=0)
    # An interval that repeats neither of the last two is irregular; bigeminy is not.
    jitter = np.minimum(*(np.abs(before - _lagged(before, lag)) for lag in (1, 2)))
    jitter_far = _running(jitter, 101, 0.5)
    usual = {"near": near, "slow_near": slow_near, "recent": recent}
    return {
        **{f"before_{name}": before - it for name, it in usual.items()},
        "before_far": before - far,
        "before_slow_far": before - slow_far,
        "before_last": before - _lagged(before, 1),
        "after_near": after - near,
        "after_before": after - before,
        "after_slow_far": after - slow_far,
        "pair_near": _log_mean(before, after) - near,
        **{f"lag_{lag}": _lagged(before, lag) - near for lag in (1, 2, -2)},
        "near_far": near - far,
        "spread_near": slow_near - near,
        "spread_far": slow_far - far,
        "before": before,
        "jitter_near": np.log(_running(jitter, 21, 0.5) + 0.005),
        "jitter_far": np.log(jitter_far + 0.005),
        **{
            f"surprise_{name}": np.arcsinh((before - it) / (jitter_far + 0.01))
            for name, it in usual.items()
        },
    }


def shape_features(beats: Signal, typical: Signal, is_model: NDArray[np.bool_]) -> Features:
    """Compare beats (n_beats, WINDOW) with the typical one, which the `is_model` ones made."""
    both = _coarse(np.vstack([beats, typical]))
    features: Features = {}
    for name in WAVES:
        wave = _wave(both, name)
        sizes = np.linalg.norm(wave, axis=1) + 1e-3
        distance = np.log(np.linalg.norm(wave[:-1] - wave[-1], axis=1) / sizes[-1] + 0.01)
        features[f"{name}_likeness"] = wave[:-1] @ wave[-1] / (sizes[:-1] * sizes[-1])
        features[f"{name}_distance"] = distance - np.median(distance[is_model])
        features[f"{name}_size"] = np.log(sizes[:-1] / sizes[-1])
    wide = _wave(both, "wide")
    slopes = np.abs(np.diff(wide))
    steepness = np.log(slopes.max(axis=1) + 1e-3)
    breadth = np.log(wide.std(axis=1) + 1e-3) - np.log(slopes.std(axis=1) + 1e-3)
    roughness = np.log(np.median(np.abs(np.diff(both, 2)), axis=1) + 1e-3)
    return features | {
        "steepness": steepness[:-1] - steepness[-1],
        "breadth": breadth[:-1] - breadth[-1],
        "own_breadth": breadth[:-1],
        "roughness": roughness[:-1] - np.median(roughness),
    }


def peer_features(beats: Signal, known: Features) -> Features:
    """Describe the beats that look most like each one.

    Beats from one focus share a shape and are early together, while noise has no peers.
    """
    averaged = {
        "wide": ("before_near", "after_before", "p_likeness", "breadth"),
        "p": ("before_slow_near", "before_slow_far"),
    }
    coarse, n_peers = _coarse(beats), min(_N_PEERS, len(beats))
    features: Features = {}
    for name, sources in averaged.items():
        wave = _wave(coarse, name)
        wave /= np.linalg.norm(wave, axis=1, keepdims=True) + 1e-3
        likeness = wave @ wave.T
        peers = np.argpartition(-likeness, n_peers - 1, axis=1)[:, :n_peers]
        features |= {f"{name}_peers_{it}": known[it][peers].mean(axis=1) for it in sources}
        nearness = np.take_along_axis(likeness, peers, axis=1).mean(axis=1)
        features[f"{name}_loneliness"] = np.log(1.002 - nearness)
        features[f"{name}_share"] = np.log((likeness > 0.9).mean(axis=1) + 1e-3)
    return features


def sinus_features(timing: Features, shapes: Features) -> Features:
    """Measure earliness against a rhythm in which an odd beat and its pause even out."""
    before, is_usual = timing["before"], shapes["wide_likeness"] > 0.8
    partner = np.where(is_usual, _lagged(before, 1), _lagged(before, -1))
    evened = np.where(is_usual & _lagged(is_usual, 1), before, _log_mean(before, partner))
    return {f"before_sinus_{level}": before - _running(evened, 17, level) for level in (0.5, 0.8)}


def neighbour_features(shapes: Features) -> Features:
    """Describe how the beats around look: a run of odd beats is noise or a rhythm."""
    p_likeness, distance = shapes["p_likeness"], shapes["wide_distance"]
    p_near = _running(p_likeness, 21, 0.5)
    return {
        "p_near": p_near,
        "p_far": _running(p_likeness, 301, 0.5),
        "p_change": p_likeness - p_near,
        "wide_change": distance - _running(distance, 21, 0.3),
        **{
            f"{name}_lag_{lag}": _lagged(shapes[name], lag)
            for name in ("wide_likeness", "p_likeness")
            for lag in (1, -1)
        },
    }


def repetition(features: Features) -> NDArray[np.floating]:
    """Return how well the beats around each one correlate with their peers."""
    if len(likeness := features["wide_likeness"]) < _FEW_BEATS:
        # A rare shape has no peers in a short strip, so the commonest shape speaks for all.
        return np.full(len(likeness), np.quantile(likeness, 0.8))
    return 1.002 - np.exp(_running(features["wide_loneliness"], 21, 0.5))


def _coarse(beats: Signal) -> Signal:
    return np.mean([beats[:, offset::_STEP] for offset in range(_STEP)], axis=0)


def _wave(coarse: Signal, name: str) -> Signal:
    wave = coarse[:, WAVES[name].start // _STEP : WAVES[name].stop // _STEP]
    return wave - wave.mean(axis=1, keepdims=True)


def _log_mean(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.logaddexp(first, second) - np.log(2)


def _lagged(series: NDArray[Any], lag: int) -> NDArray[Any]:
    return series[np.clip(np.arange(len(series)) - lag, 0, len(series) - 1)]


def _running(series: NDArray[np.floating], size: int, level: float) -> NDArray[np.floating]:
    """Return a quantile of the `size` values centred on each."""
    windows = sliding_window_view(np.pad(series, size // 2, mode="symmetric"), size)
    rank = round(level * (size - 1))
    return np.partition(windows, rank, axis=1)[:, rank].copy()
