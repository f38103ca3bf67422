import numpy as np
import pandas as pd
import pytest

from cardio_tune import InputError
from cardio_tune._resources import DATA
from cardio_tune.datasets.inference import Roles
from cardio_tune.datasets.loading import load_dataset


def describe(dataset):
    return len(dataset.labels), int(dataset.labels.sum()), len(dataset.card.columns)


def n_missing(dataset, *names):
    positions = [i for i, column in enumerate(dataset.card.columns) if column.name in names]
    return int(np.isnan(dataset.values[:, positions]).any(axis=1).sum())


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cleveland", (303, 139, 13)), ("uci-hospitals", (920, 509, 13)), ("statlog", (270, 120, 13))],
)
def test_shipped_tables_load_without_any_download(monkeypatch, name, expected):
    monkeypatch.delenv("CARDIO_TUNE_DATA", raising=False)
    assert describe(load_dataset(name)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("heart-failure", (299, 96, 11)),
        ("framingham", (4240, 644, 15)),
        ("cardio", (70_000, 34_979, 11)),
    ],
)
def test_downloaded_tables_keep_every_row_and_no_leaking_column(real_data, name, expected):
    dataset = load_dataset(name)
    assert describe(dataset) == expected
    assert not {"id", "time"} & {column.name for column in dataset.card.columns}


def test_hospitals_are_known_and_their_zeros_are_missing():
    dataset = load_dataset("uci-hospitals")
    sizes = dict(zip(dataset.site_names, np.bincount(dataset.sites), strict=True))
    assert sizes == {"Cleveland": 303, "Hungary": 294, "Switzerland": 123, "VA Long Beach": 200}
    assert n_missing(dataset, "chol") == 30 + 123 + 49


def test_cardio_pressures_that_cannot_be_are_missing(real_data):
    assert n_missing(load_dataset("cardio"), "ap_hi", "ap_lo") == 1322


@pytest.mark.parametrize("hospital", ["cleveland", "hungarian", "switzerland", "va"])
def test_shipped_values_equal_ucis(real_data, hospital):
    original = pd.read_csv(real_data / f"processed.{hospital}.data", header=None, na_values="?")
    np.testing.assert_array_equal(pd.read_csv(DATA / f"uci-{hospital}.csv"), original)


def test_shipped_values_equal_statlog(real_data):
    original = pd.read_csv(real_data / "Heart_Disease_Prediction.csv")
    pd.testing.assert_frame_equal(pd.read_csv(DATA / "statlog.csv"), original)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'cleveland'"):
        load_dataset("clevland")


def test_column_options_are_not_silently_ignored():
    with pytest.raises(InputError, match="has a card"):
        load_dataset("cleveland", Roles(drop=["ca"]))
