"""Simulated ECG records, for the tests that must run without the real databases."""

import numpy as np
import wfdb

# (seconds from the peak, height, width) of each wave
_WAVES = {
    "N": [(-0.16, 0.12, 0.02), (0, 1, 0.01), (0.03, -0.25, 0.01), (0.25, 0.25, 0.05)],
    "A": [(-0.13, -0.1, 0.02), (0, 1, 0.01), (0.03, -0.25, 0.01), (0.25, 0.25, 0.05)],
    "V": [(0, -1.3, 0.03), (0.25, 0.5, 0.06)],
}


def simulate_ecg(seed, n_beats=400, rate=360):
    """Return a signal in mV, its rate, and its beats' samples and symbols."""
    random = np.random.RandomState(seed)
    symbols = random.choice(list(_WAVES), n_beats, p=[0.8, 0.1, 0.1])
    intervals = random.uniform(0.7, 1.1) * np.where(symbols == "N", 1, 0.65)
    times = 0.5 + np.cumsum(intervals * random.normal(1, 0.02, n_beats))
    gain, clock = random.uniform(0.6, 2), np.arange(round((times[-1] + 1) * rate)) / rate
    signal = 0.2 * np.sin(clock) + random.normal(0, 0.015, len(clock))
    for time, symbol in zip(times, symbols, strict=True):
        near = slice(round((time - 0.4) * rate), round((time + 0.6) * rate))
        for offset, height, width in _WAVES[symbol]:
            signal[near] += (
                gain * height * np.exp(-(((clock[near] - time - offset) / width) ** 2) / 2)
            )
    return signal, rate, np.round(times * rate).astype(np.int64), symbols


def write_record(path, signal, rate, samples=None, symbols=None, leads=("V1", "MLII")):
    """Write the signal as the second lead, after one of noise. Return the header's path."""
    path.parent.mkdir(exist_ok=True)
    noise = np.random.RandomState(0).normal(0, 0.1, len(signal))
    wfdb.wrsamp(
        path.name,
        rate,
        ["mV", "mV"],
        list(leads),
        p_signal=np.column_stack([noise, signal]),
        fmt=["16", "16"],
        adc_gain=[400, 400],
        baseline=[0, 0],
        write_dir=str(path.parent),
    )
    if samples is not None:
        wfdb.wrann(path.name, "atr", samples, list(symbols), write_dir=str(path.parent))
    return path.with_suffix(".hea")
