"""Cutting a signal into beats, each described against its own record. No label is used.

A beat is a row of float16: for each lead its window, then for each lead the record's typical
beat, then `N_RHYTHM` rhythm features, then `N_SHAPE` features that compare the two windows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

RATE = 360
WINDOW = 360
PEAK = 180
N_RHYTHM = 22
N_SHAPE = 24

Signal = NDArray[np.float32]

_HIGH_PASS_HZ = 0.6
# The typical beat and the gain are taken afresh over this many beats, as posture changes them.
_BLOCK = 400
_MAX_SHIFT = 10
_FLAT_SECONDS = 0.5
# Samples about the peak: the P wave, the QRS complex, the same with its edges, and the T wave.
_P, _QRS, _WIDE, _T = (
    slice(PEAK + start, PEAK + stop)
    for start, stop in ((-90, -24), (-21, 27), (-42, 60), (42, 132))
)


@dataclass(frozen=True)
class Beats:
    """A record's beats.

    Attributes:
        values: (n_beats, width(n_leads)).
        is_unusable: (n_beats,), whether the signal about the peak is missing or flat.
    """

    values: NDArray[np.float16]
    is_unusable: NDArray[np.bool_]


def width(n_leads: int) -> int:
    return 2 * n_leads * WINDOW + N_RHYTHM + N_SHAPE


def cut_beats(signal: Signal, rate: float, samples: NDArray[np.int64]) -> Beats:
    """Describe the beats at `samples`, in rising order, of a signal (n_samples, n_leads)."""
    n_leads = signal.shape[1]
    is_dead = dead_samples(signal, rate)
    padded = np.stack([_filtered(lead, rate, is_dead) for lead in signal.T])
    windows = sliding_window_view(padded, WINDOW, axis=1)
    starts = np.round(samples * (RATE / rate)).astype(np.int64) + WINDOW - PEAK
    dead_before = np.concatenate([[0], np.cumsum(is_dead, dtype=np.int32)])
    reach = [np.clip(samples + round(s * rate), 0, len(signal)) for s in (-0.25, 0.25)]
    is_unusable = dead_before[reach[1]] > dead_before[reach[0]]

    rhythm = _rhythm_features(samples / rate)
    # Early beats are left out of the typical one, so that it is normal even in bigeminy.
    is_on_time = rhythm[:, 0] >= -0.02
    values = np.zeros((len(samples), width(n_leads)), np.float16)
    shapes = []
    for block in np.array_split(np.arange(len(samples)), max(1, round(len(samples) / _BLOCK))):
        usable = ~is_unusable[block]
        is_model = next(it for it in (usable & is_on_time[block], usable, ~usable) if it.any())
        shifts = _best_shifts(windows[0], starts[block], is_model)
        beats = windows[:, starts[block] + shifts].transpose(1, 0, 2)
        typical = np.median(beats[is_model], axis=0)
        gain = _upright_gain(typical)
        beats, typical = (beats * gain).clip(-20, 20), typical * gain
        values[block, : n_leads * WINDOW] = beats.reshape(len(block), -1)
        values[block, n_leads * WINDOW : 2 * n_leads * WINDOW] = typical.ravel()
        shapes.append(_shape_features(beats[:, 0], typical[0], is_model))
    context = np.hstack([rhythm, _with_neighbours(np.concatenate(shapes))])
    values[:, 2 * n_leads * WINDOW :] = context.clip(-20, 20)
    return Beats(values, is_unusable)


def dead_samples(signal: Signal, rate: float) -> NDArray[np.bool_]:
    """Mark the samples where a lead is missing, or stays at one value for half a second."""
    is_dead = np.asarray(~np.isfinite(signal).all(axis=1))
    for lead in signal.T:
        run_lengths = np.diff(np.flatnonzero(np.concatenate([[1], lead[1:] != lead[:-1], [1]])))
        is_dead |= np.repeat(run_lengths >= _FLAT_SECONDS * rate, run_lengths)
    return is_dead


def bridged(lead: Signal, is_dead: NDArray[np.bool_]) -> Signal:
    """Return the lead with a straight line across each dead stretch, which filters ignore."""
    lead = lead.copy()
    if is_dead.any():
        live = np.flatnonzero(~is_dead)
        lead[is_dead] = np.interp(np.flatnonzero(is_dead), live, lead[live]) if len(live) else 0
    return lead


def _filtered(lead: Signal, rate: float, is_dead: NDArray[np.bool_]) -> Signal:
    """Remove baseline wander and resample to `RATE`, with `WINDOW` zeros at each end."""
    lead = bridged(lead, is_dead)
    lead -= np.median(lead[:: max(1, len(lead) // 10_000)])
    # The transform wraps around, so the padding leads from the last sample back to the first.
    n_padded = -(-(len(lead) + round(8 * rate)) // 2**15) * 2**15
    ramp = np.linspace(lead[-1], lead[0], n_padded - len(lead), dtype=np.float32)
    spectrum = np.fft.rfft(np.concatenate([lead, ramp]))
    n_low = round(8 * _HIGH_PASS_HZ * n_padded / rate)
    steepness = (np.arange(n_low) * (rate / n_padded / _HIGH_PASS_HZ)) ** 4
    spectrum[:n_low] *= steepness / (1 + steepness)
    resampled = np.fft.irfft(spectrum, round(n_padded * RATE / rate))
    return np.pad(resampled[: round(len(lead) * RATE / rate)], WINDOW)


def _best_shifts(
    windows: Signal, starts: NDArray[np.int64], is_model: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Line the beats up with each other, since annotators and detectors mark different points."""
    around = windows[starts, _QRS.start - _MAX_SHIFT : _QRS.stop + _MAX_SHIFT]
    shifted = sliding_window_view(around, _QRS.stop - _QRS.start, axis=1)
    pattern = np.median(shifted[is_model, _MAX_SHIFT], axis=0)
    pattern -= pattern.mean()
    shifts = np.abs(shifted @ pattern).argmax(axis=1) - _MAX_SHIFT
    return shifts + np.abs(pattern).argmax() + _QRS.start - PEAK


def _upright_gain(typical: Signal) -> Signal:
    """Return (n_leads, 1): what makes each lead's typical complex one unit tall and upright."""
    complexes = typical[:, _QRS] - np.median(typical, axis=1, keepdims=True)
    signs = np.where(complexes.max(axis=1) >= -complexes.min(axis=1), 1, -1)
    return (signs / np.maximum(np.ptp(complexes, axis=1), 1e-12))[:, None].astype(np.float32)


def _rhythm_features(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return (n_beats, N_RHYTHM), nearly all logarithms of one interval over another."""
    intervals = np.log(np.diff(times).clip(0.02, 4)) if len(times) > 1 else np.zeros(1)
    ends = np.median(intervals[:9]), np.median(intervals[-9:])
    intervals = np.concatenate([[ends[0]], intervals[: len(times) - 1], [ends[1]]])
    before, after = intervals[:-1], intervals[1:]
    near, slow_near = _running(before, 17, 0.5), _running(before, 17, 0.8)
    far, slow_far = _running(before, 301, 0.5), _running(before, 301, 0.85)
    # An interval that repeats neither of the last two is irregular; bigeminy is not.
    jitter = np.minimum(*(np.abs(before - _lagged(before, lag)) for lag in (1, 2)))
    jitter_near, jitter_far = _running(jitter, 21, 0.5), _running(jitter, 101, 0.5)
    recent = np.median([_lagged(before, lag) for lag in range(1, 6)], axis=0)
    features = [
        *(before - it for it in (near, slow_near, far, slow_far, recent, _lagged(before, 1))),
        after - near,
        after - before,
        after - slow_far,
        np.logaddexp(before, after) - np.log(2) - near,
        *(_lagged(before, lag) - near for lag in (1, 2, -2)),
        near - far,
        slow_near - near,
        slow_far - far,
        before,
        *(np.log(it + 0.005) for it in (jitter_near, jitter_far)),
        *(np.arcsinh((before - it) / (jitter_far + 0.01)) for it in (near, recent, slow_near)),
    ]
    return np.column_stack(features)


def _shape_features(beats: Signal, typical: Signal, is_model: NDArray[np.bool_]) -> Signal:
    """Compare beats (n_beats, WINDOW) with the typical one, in the first lead."""
    # Averaging in threes hides what differs between recorders above about 50 Hz.
    both = np.vstack([beats, typical]).reshape(len(beats) + 1, -1, 3).mean(axis=2)
    features = []
    for wave in (_P, _QRS, _WIDE, _T):
        part = both[:, wave.start // 3 : wave.stop // 3]
        part = part - part.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(part, axis=1) + 1e-3
        likeness = part[:-1] @ part[-1] / (sizes[:-1] * sizes[-1])
        distance = np.log(np.linalg.norm(part[:-1] - part[-1], axis=1) / sizes[-1] + 0.01)
        usual = np.median(distance[is_model])
        features += [likeness, distance - usual, np.log(sizes[:-1] / sizes[-1])]
    wide = both[:, _WIDE.start // 3 : _WIDE.stop // 3]
    slopes = np.abs(np.diff(wide))
    steepest = np.log(slopes.max(axis=1) + 1e-3)
    breadth = np.log(wide.std(axis=1) + 1e-3) - np.log(slopes.std(axis=1) + 1e-3)
    roughness = np.log(np.median(np.abs(np.diff(both, 2)), axis=1) + 1e-3)
    features += [it[:-1] - it[-1] for it in (steepest, breadth)]
    features += [breadth[:-1], roughness[:-1] - np.median(roughness)]
    return np.column_stack(features)


def _with_neighbours(shapes: Signal) -> NDArray[np.floating]:
    """Add how the beats around look: a run of odd beats is noise or a rhythm, not one beat."""
    p_likeness, qrs_likeness, qrs_distance = shapes[:, 0], shapes[:, 6], shapes[:, 7]
    p_around = _running(p_likeness, 21, 0.5)
    around = [
        p_around,
        _running(p_likeness, 301, 0.5),
        p_likeness - p_around,
        qrs_distance - _running(qrs_distance, 21, 0.3),
        *(_lagged(it, lag) for it in (qrs_likeness, p_likeness) for lag in (1, -1)),
    ]
    return np.column_stack([shapes, *around])


def _lagged(series: NDArray[np.floating], lag: int) -> NDArray[np.floating]:
    return series[np.clip(np.arange(len(series)) - lag, 0, len(series) - 1)]


def _running(series: NDArray[np.floating], size: int, level: float) -> NDArray[np.floating]:
    """Return a quantile of the `size` values centred on each."""
    windows = sliding_window_view(np.pad(series, size // 2, mode="symmetric"), size)
    rank = round(level * (size - 1))
    return np.partition(windows, rank, axis=1)[:, rank].copy()
