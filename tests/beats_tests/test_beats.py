import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardio_tune.datasets.rhythms import simulate_beats
from cardio_tune.inputs.beat_features import N_RHYTHM, PEAK, WINDOW
from cardio_tune.inputs.beats import cut_beats, width
from cardio_tune.inputs.records import find_records
from tests.ecg import simulate_ecg

SIGNAL, RATE, SAMPLES, SYMBOLS = simulate_ecg(0, n_beats=150)
PREMATURITY, QRS_LIKENESS = 2 * WINDOW, 2 * WINDOW + N_RHYTHM + 3


def cut(signal=SIGNAL, rate=RATE, samples=SAMPLES):
    return cut_beats(signal.astype(np.float32)[:, None], rate, samples)


def test_features_tell_early_beats_and_odd_shapes():
    values = cut().values
    assert values.shape == (150, width(1))
    assert (values[SYMBOLS == "N", PEAK] > 0.7).all()
    assert np.median(values[SYMBOLS == "A", PREMATURITY]) == pytest.approx(np.log(0.65), abs=0.05)
    assert (
        values[SYMBOLS == "V", QRS_LIKENESS].max()
        < 0
        < 0.95
        < values[SYMBOLS != "V", QRS_LIKENESS].min()
    )


@given(gain=st.sampled_from([-3, -1, 0.01, 200]), offset=st.floats(-5, 5), shift=st.integers(-6, 6))
def test_gain_polarity_offset_and_the_annotators_habit_do_not_matter(gain, offset, shift):
    changed = cut((SIGNAL + offset) * gain, samples=SAMPLES + shift).values
    normal = SYMBOLS != "V"
    assert np.abs(changed[normal, :WINDOW] - cut().values[normal, :WINDOW]).mean() < 0.005


@pytest.mark.parametrize("rate", [128, 250, 1000])
def test_other_sampling_rates_give_the_same_beats(rate):
    signal, _, samples, _ = simulate_ecg(0, n_beats=150, rate=rate)
    gaps = cut(signal, rate, samples).values[:, :WINDOW] - cut().values[:, :WINDOW].astype(float)
    assert np.abs(gaps).mean() < 0.025


@given(
    n_beats=st.integers(1, 30),
    dead=st.sampled_from([np.nan, 0.0, np.inf]),
    stop=st.integers(0, len(SIGNAL)),
    seed=st.integers(0, 100),
)
def test_any_marks_on_any_signal_give_finite_rows(n_beats, dead, stop, seed):
    signal = np.where(np.arange(len(SIGNAL)) < stop, dead, SIGNAL)
    samples = np.sort([0, len(SIGNAL), *np.random.RandomState(seed).randint(500, size=n_beats)])
    assert np.isfinite(cut(signal, samples=samples).values).all()


def test_simulated_supraventricular_beats_are_early_and_look_normal():
    labels = np.where(SYMBOLS == "V", 2, 0).astype(np.int8)
    values, made = simulate_beats(SIGNAL.astype(np.float32)[:, None], RATE, SAMPLES, labels)
    assert (made == 1).sum() > 20
    assert np.median(values[made == 1, PREMATURITY + 1]) < -0.25
    assert np.median(values[made == 1, QRS_LIKENESS]) > 0.9


def test_the_csv_export_equals_the_wfdb_record(real_data):
    (export,) = find_records(real_data / "as-found/mitbih_database")
    (original,) = find_records(real_data / "mitdb/114")
    assert export.leads() == original.leads() == ["V5", "MLII"]
    first, second = export.read(["MLII"]), original.read(["mlii"])
    assert first.rate == second.rate == 360
    np.testing.assert_allclose((first.signal - 1024) / 200, second.signal, atol=1e-6)
    np.testing.assert_array_equal(first.annotations.samples, second.annotations.samples)
    np.testing.assert_array_equal(first.annotations.symbols, second.annotations.symbols)
