"""Made-up rhythms, spliced from a record's own beats. They are trained on and never scored.

Few patients have many supraventricular beats, so a model learns those patients and not the
rhythm. Such a beat is a normal complex that comes early, with another P wave, and that can be
built for every patient. So can the irregular rhythms that are mistaken for it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cardio_tune.inputs.beat_features import Signal
from cardio_tune.inputs.beats import cut_beats

_NORMAL, _SUPRAVENTRICULAR = 0, 1
_N_BEATS = 300
_MIN_BEATS = 40
_KEPT_SHARE = 0.3
_SHORTEST_SECONDS = 0.32


@dataclass
class _Rhythm:
    """Per beat: the seconds since the one before, its label, and what its P wave is scaled by."""

    intervals: NDArray[np.float64]
    labels: NDArray[np.int8]
    p_gains: NDArray[np.float64]
    random: np.random.RandomState


def simulate_beats(
    signal: Signal, rate: float, samples: NDArray[np.int64], labels: NDArray[np.int8]
) -> tuple[NDArray[np.float16], NDArray[np.int8]]:
    """Return rows and labels of beats from stretches of the record in other rhythms.

    Args:
        labels: Each beat's class, where 0 is normal, 1 is supraventricular and -1 is unscored.
    """
    random = np.random.RandomState(len(samples))
    n_beats = min(_N_BEATS, len(samples))
    rows, kept_labels = [], []
    for change in _CHANGES if n_beats >= _MIN_BEATS else ():
        first = random.randint(len(samples) - n_beats + 1)
        peaks = samples[first : first + n_beats]
        intervals = np.diff(peaks)[:-1] / rate
        if intervals.min() < 0.1 or not np.isfinite(signal[peaks[0] : peaks[-1]]).all():
            continue
        intervals *= np.clip(random.uniform(0.55, 1.4) / np.median(intervals), 0.7, 2)
        own = labels[first + 1 : first + n_beats - 1].copy()
        rhythm = _Rhythm(intervals, own, np.ones(len(own)), random)
        change(rhythm)
        spliced, new_peaks = _splice(signal, rate, peaks, rhythm)
        beats = cut_beats(spliced, rate, new_peaks)
        kept = (rhythm.labels >= 0) & ~beats.is_unusable & (random.rand(len(own)) < _KEPT_SHARE)
        rows.append(beats.values[kept])
        kept_labels.append(rhythm.labels[kept])
    if not rows:
        return np.zeros((0, 0), np.float16), np.zeros(0, np.int8)
    return np.concatenate(rows), np.concatenate(kept_labels)


def _single_early_beats(rhythm: _Rhythm) -> None:
    _add_early_beats(rhythm, rhythm.random.uniform(0.5, 0.85), mean_run=1)


def _runs_of_early_beats(rhythm: _Rhythm) -> None:
    _add_early_beats(rhythm, rhythm.random.uniform(0.4, 0.72), rhythm.random.choice([2, 4, 10, 30]))


def _sustained_tachycardia(rhythm: _Rhythm) -> None:
    usual = _set_pace(rhythm, 0.6, 1.0)
    _add_early_beats(rhythm, min(rhythm.random.uniform(0.33, 0.5) / usual, 0.72), mean_run=150)


def _add_early_beats(rhythm: _Rhythm, coupling: float, mean_run: int) -> None:
    random, intervals = rhythm.random, rhythm.intervals
    usual, is_normal = np.median(intervals), rhythm.labels == _NORMAL
    mean_gap, p_gain = random.choice([1, 2, 4, 10, 25]), random.uniform(-1, 1.2)
    is_patterned = mean_run == 1 and mean_gap < 3
    start = 3
    while start < len(intervals) - 1:
        stop = min(start + random.geometric(1 / mean_run), len(intervals) - 1)
        run = start + np.flatnonzero(is_normal[start:stop])
        wobble = np.exp(0.05 * random.randn() + 0.025 * random.randn(len(run)))
        intervals[run] = np.maximum(usual * coupling * wobble, _SHORTEST_SECONDS)
        rhythm.labels[run], rhythm.p_gains[run] = _SUPRAVENTRICULAR, p_gain
        if len(run) and is_normal[stop]:
            intervals[stop] *= random.uniform(1, 1.3)
        gap = (
            mean_gap if is_patterned else random.geometric(1 / max(mean_gap, min(mean_run / 3, 10)))
        )
        start = stop + gap


def _atrial_fibrillation(rhythm: _Rhythm) -> None:
    """Random intervals and no P wave. By convention its beats are labelled normal."""
    random = rhythm.random
    conducted = np.isin(rhythm.labels, (_NORMAL, _SUPRAVENTRICULAR))
    scatter = np.exp(random.uniform(0.12, 0.3) * random.randn(int(conducted.sum())))
    usual = np.median(rhythm.intervals) * random.uniform(0.6, 1)
    rhythm.intervals[conducted] = np.clip(usual * scatter, _SHORTEST_SECONDS, 2.5)
    rhythm.labels[conducted], rhythm.p_gains[:] = _NORMAL, 0


def _fast_atrial_fibrillation(rhythm: _Rhythm) -> None:
    _set_pace(rhythm, 0.55, 0.8)
    _atrial_fibrillation(rhythm)


def _sinus_tachycardia(rhythm: _Rhythm) -> None:
    _set_pace(rhythm, 0.46, 0.62)


def _dropped_beats(rhythm: _Rhythm) -> None:
    """Pauses, after which a beat at the usual interval only looks early."""
    random = rhythm.random
    is_late = random.rand(len(rhythm.labels)) < random.choice([0.03, 0.1, 0.25])
    is_late &= rhythm.labels == _NORMAL
    rhythm.intervals[is_late] = (rhythm.intervals[is_late] * random.uniform(1.5, 2.05)).clip(0, 2.8)


def _set_pace(rhythm: _Rhythm, shortest: float, longest: float) -> float:
    """Scale the intervals to a median drawn from this range, and return it."""
    usual = rhythm.random.uniform(shortest, longest)
    rhythm.intervals *= usual / np.median(rhythm.intervals)
    return usual


def _sinus_arrhythmia(rhythm: _Rhythm) -> None:
    """A rate that sways with breathing and drifts with effort."""
    random, turns = rhythm.random, 2 * np.pi * np.arange(len(rhythm.intervals))
    for depth, periods in ((0.12, (4, 12)), (0.2, (40, 300))):
        rhythm.intervals *= np.exp(
            random.uniform(0, depth) * np.sin(turns / random.uniform(*periods))
        )


_CHANGES: tuple[Callable[[_Rhythm], None], ...] = (
    *[_single_early_beats] * 3,
    *[_runs_of_early_beats] * 3,
    *[_atrial_fibrillation] * 2,
    _sinus_arrhythmia,
    _sustained_tachycardia,
    _sinus_tachycardia,
    _dropped_beats,
    _fast_atrial_fibrillation,
)


def _splice(
    signal: Signal, rate: float, peaks: NDArray[np.int64], rhythm: _Rhythm
) -> tuple[Signal, NDArray[np.int64]]:
    """Lay all but the first and last beat down at their new times, and add noise.

    Pieces are summed, so an early P wave rides on the T wave before it, as it does in life.
    """
    new_peaks = np.round((1 + np.cumsum(rhythm.intervals)) * rate).astype(np.int64)
    longest = round(3 * rate)
    spliced = np.zeros((new_peaks[-1] + longest, signal.shape[1]), np.float32)
    lead_ins = np.minimum(0.25 * rate, 0.4 * np.diff(peaks)).astype(np.int64)
    cuts = (peaks[1:] - lead_ins).tolist()
    for beat, (start, p_gain) in enumerate(
        zip(new_peaks - lead_ins[:-1], rhythm.p_gains, strict=True)
    ):
        piece = signal[cuts[beat] : cuts[beat + 1]][:longest]
        piece = piece - piece[0] - _ramp(len(piece)) * (piece[-1] - piece[0])
        if p_gain != 1:
            onset = max(lead_ins[beat] - round(0.06 * rate), 1)
            level = _ramp(onset) * piece[onset]
            piece[:onset] = level + (piece[:onset] - level) * p_gain
        spliced[start : start + len(piece)] += piece
    random = rhythm.random
    blur = np.hanning(2 + max(1, round(rate * random.choice([0.008, 0.03, 0.11]))))
    for lead, height in zip(spliced.T, np.ptp(signal[peaks[1] : peaks[6]], axis=0), strict=True):
        noise = np.convolve(random.randn(len(lead)), blur, "same")
        lead += noise * (height * random.uniform(0.003, 0.035) / noise.std())
    return spliced, new_peaks


def _ramp(length: int) -> Signal:
    return np.arange(length, dtype=np.float32)[:, None] / np.float32(length)
