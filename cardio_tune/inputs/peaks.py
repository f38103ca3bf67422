"""Where a record's beats are: at its annotations, or where a detector finds them."""

import numpy as np
from numpy.typing import NDArray

from cardio_tune.inputs.beat_card import BEAT_SYMBOLS, BeatCard
from cardio_tune.inputs.beats import bridged, dead_samples
from cardio_tune.inputs.records import Annotations, Recording

_MIN_SECONDS = 3


def annotated_beats(annotations: Annotations, card: BeatCard) -> Annotations:
    """Keep the marks that are beats, or every mark if the card has a class for the others."""
    kept = np.isin(annotations.symbols, list(BEAT_SYMBOLS)) | (card.other_class is not None)
    return Annotations(annotations.samples[kept], annotations.symbols[kept])


def detected_beats(recording: Recording) -> NDArray[np.int64]:
    """Find R peaks in the first lead with WFDB's XQRS detector."""
    from wfdb.processing import xqrs_detect

    is_dead = dead_samples(recording.signal, recording.rate)
    if (~is_dead).sum() < _MIN_SECONDS * recording.rate:
        return np.zeros(0, np.int64)
    lead = bridged(recording.signal[:, 0], is_dead).astype(np.float64)
    # XQRS has thresholds in millivolts, so complexes are made about one unit tall.
    n_per_span = round(2 * recording.rate)
    live = lead[~is_dead]
    spans = live[: len(live) // n_per_span * n_per_span].reshape(-1, n_per_span)
    lead = (lead - np.median(live)) * (1.5 / np.median(np.ptp(spans, axis=1)))
    return np.asarray(xqrs_detect(lead, recording.rate, verbose=False), np.int64)
