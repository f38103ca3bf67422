import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cardio_tune
from cardio_tune import InputError
from tests.ecg import simulate_ecg, write_record
from tests.helpers import BEAT_FAMILIES, champion, cli

SIGNAL, RATE, SAMPLES, SYMBOLS = simulate_ecg(100)
CLASSES = np.where(SYMBOLS == "A", "S", SYMBOLS)


def test_the_leaderboard_has_every_family_class_and_balancing(beat_store):
    summary = cardio_tune.leaderboard("ward", store=beat_store)
    assert summary["trials"]["failed"] == 0
    assert sorted(it["family"] for it in summary["rows"] if it["kind"] == "tuned") == BEAT_FAMILIES
    assert all("helped" in summary["balancing"][it] for it in ("weights", "autoencoder", "vae"))
    views = champion(summary)["breakdown"]
    sides = [{record["record"] for record in view["records"]} for view in views.values()]
    assert len(sides[0]) + len(sides[1]) == len(sides[0] | sides[1]) == 8
    assert np.sum(views["test"]["confusion"]) == summary["rows_test"]
    shown = cli("leaderboard", "ward", "--store", beat_store).stdout
    assert "as V" in shown
    assert "autoencoder" in shown


def test_a_pulled_model_reproduces_its_test_score_without_a_training_library(
    beat_store, beat_model, records
):
    program = (
        "import json, sys, cardio_tune\n"
        "print(json.dumps([cardio_tune.evaluate(*sys.argv[1:]), list(sys.modules)]))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, beat_model, records])
    scores, modules = json.loads(output)
    listed = champion(cardio_tune.leaderboard("ward", store=beat_store))
    assert scores["metrics"] == pytest.approx(listed["test"])
    assert scores["records"] == listed["breakdown"]["test"]["records"]
    assert not {"ray", "torch", "sklearn", "xgboost"} & set(modules)


@pytest.mark.parametrize("rate", [128, 360, 500])
def test_beats_are_labelled_at_the_records_own_rate(beat_model, tmp_path, rate):
    signal, _, samples, symbols = simulate_ecg(100, rate=rate)
    # A change of rhythm is an annotation, but not a beat.
    path = write_record(tmp_path / "new", signal, rate, np.append(1, samples), ["+", *symbols])
    done = cli("predict", beat_model, path)
    labelled = pd.read_csv(io.StringIO(done.stdout))
    assert done.returncode == 0
    assert list(labelled)[:7] == ["record", "sample", "prediction", "p_N", "p_S", "p_V", "p_F"]
    np.testing.assert_array_equal(labelled["sample"], samples)
    np.testing.assert_allclose(labelled.filter(like="p_").sum(axis=1), 1)
    assert (labelled.prediction == CLASSES).mean() > 0.96


@pytest.mark.parametrize("gain", [1, 0.05])
def test_without_annotations_the_peaks_are_detected(beat_model, tmp_path, gain):
    labelled = cardio_tune.predict(beat_model, write_record(tmp_path / "new", SIGNAL * gain, RATE))
    assert len(labelled) == len(SAMPLES)
    np.testing.assert_allclose(labelled["sample"], SAMPLES, atol=20)
    for name in "NSV":
        assert (labelled.prediction[name == CLASSES] == name).mean() > 0.85


def test_a_record_without_the_trained_lead_needs_one_named(beat_model, tmp_path):
    path = write_record(tmp_path / "new", SIGNAL, RATE, SAMPLES, SYMBOLS, leads=("ECG1", "ECG2"))
    with pytest.raises(InputError, match=r"no lead MLII\. Its leads are: ECG1, ECG2"):
        cardio_tune.predict(beat_model, path)
    done = cli("evaluate", beat_model, tmp_path, "--lead", "ECG2", "--json")
    assert json.loads(done.stdout)["metrics"]["macro_f1"] > 0.9


@pytest.mark.parametrize("is_annotated", [True, False])
@pytest.mark.parametrize(
    "dead", [0.3, np.nan, np.arange(6000) % 2 / 400], ids=["flat", "nan", "dither"]
)
def test_a_dead_stretch_is_marked_and_never_labelled(beat_model, tmp_path, dead, is_annotated):
    signal = SIGNAL.copy()
    signal[20_000:26_000] = dead
    marks = (SAMPLES, SYMBOLS) if is_annotated else ()
    labelled = cardio_tune.predict(beat_model, write_record(tmp_path / "gap", signal, RATE, *marks))
    inside = labelled[labelled["sample"].between(20_100, 25_900)]
    assert (labelled[labelled["sample"].between(19_500, 26_000)].problem != "").any()
    assert inside[["prediction", "p_N"]].isna().all(axis=None)
    assert (labelled.problem == "").sum() > 300


@pytest.mark.parametrize("suffix", [".dat", ".atr"])
def test_a_truncated_file_is_refused_and_the_folders_other_records_go_on(
    beat_model, tmp_path, suffix
):
    path = write_record(tmp_path / "cut", SIGNAL, RATE, SAMPLES, SYMBOLS)
    content = path.with_suffix(suffix).read_bytes()
    path.with_suffix(suffix).write_bytes(content[: len(content) // 8 * 4])
    with pytest.raises(InputError, match="cut short"):
        cardio_tune.predict(beat_model, path)
    write_record(tmp_path / "whole", SIGNAL, RATE, SAMPLES, SYMBOLS)
    done = cli("predict", beat_model, tmp_path)
    labelled = pd.read_csv(io.StringIO(done.stdout))
    assert done.returncode == 2
    assert "cut short" in labelled.problem[0]
    assert labelled["sample"][1:].tolist() == SAMPLES.tolist()


def test_annotations_do_not_turn_noise_into_beats(beat_model, tmp_path):
    noise = np.random.RandomState(0).randn(len(SIGNAL))
    with pytest.raises(InputError, match="0 usable beats"):
        cardio_tune.predict(beat_model, write_record(tmp_path / "r", noise, RATE, SAMPLES, SYMBOLS))


def test_the_output_never_overwrites_a_record(beat_model, tmp_path):
    signal = write_record(tmp_path / "r", SIGNAL, RATE).with_suffix(".dat")
    before = signal.read_bytes()
    assert cli("predict", beat_model, tmp_path, "--out", signal).returncode == 2
    assert signal.read_bytes() == before


def test_one_record_gives_no_interval(beat_model, tmp_path):
    path = write_record(tmp_path / "r", SIGNAL, RATE, SAMPLES, SYMBOLS)
    scores = cardio_tune.evaluate(beat_model, path)
    assert (scores["rows"], scores["intervals"]) == (400, {})


def test_an_export_with_an_unlikely_rate_or_a_missing_row_is_refused(beat_model, tmp_path):
    slow = pd.DataFrame({"'MLII'": simulate_ecg(100, rate=128)[0]}).rename_axis("'sample #'")
    slow.to_csv(tmp_path / "r.csv", sep=";")
    with pytest.raises(InputError, match="at 360 Hz its pulse is"):
        cardio_tune.predict(beat_model, tmp_path)
    slow.drop(index=50).to_csv(tmp_path / "r.csv")
    with pytest.raises(InputError, match="data row 51: sample # must count up"):
        cardio_tune.predict(beat_model, tmp_path / "r")


@pytest.mark.parametrize(
    "signal",
    [np.zeros(9000), np.random.RandomState(0).randn(90_000) / 20, np.sin(np.arange(90_000) * 0.87)],
    ids=["flat", "noise", "hum"],
)
def test_a_record_with_no_beats_is_refused(beat_model, tmp_path, signal):
    with pytest.raises(InputError, match="holds an ECG"):
        cardio_tune.predict(beat_model, write_record(tmp_path / "empty", signal, RATE))


def test_a_model_refuses_the_other_kind_of_input(beat_model, pulled, records):
    with pytest.raises(InputError, match="not a table"):
        cardio_tune.predict(beat_model, "cleveland")
    with pytest.raises(InputError, match="scores a table"):
        cardio_tune.predict(pulled, "mitbih")


def test_a_model_of_ds1_holds_on_another_database(real_data, tmp_path):
    options = {"families": "xgboost", "trials": 2, "test_size": 0, "progress": False}
    cardio_tune.run("mitbih", store=tmp_path, **options)
    model = cardio_tune.pull("mitbih", tmp_path / "model", store=tmp_path)
    scores = cardio_tune.evaluate(model, real_data / "svdb", lead="ECG1")
    assert len(scores["records"]) == 26
    assert scores["metrics"]["macro_f1"] > 0.7
    with pytest.raises(InputError, match="trained on every row"):
        cardio_tune.evaluate(model, real_data / "mitdb/114")
    stranger = write_record(tmp_path / "own/114", SIGNAL, RATE, SAMPLES, SYMBOLS)
    assert cardio_tune.evaluate(model, stranger)["rows_trained_on"] == 0
