import pytest

import evenhand as eh


@pytest.mark.parametrize(
    ("name", "rows", "ratio", "gap"),
    [("german", 1000, 0.748, -0.186), ("adult", 45222, 0.235, -0.248), ("compas", 5273, 0.688, -0.201)],
)
def test_the_labels_match_table_5_13_of_the_thesis(name, rows, ratio, gap):
    data = eh.datasets.load(name)
    pair = eh.audit(data.frame, data.sensitive, data.label).pair(data.unprivileged, data.privileged)
    assert len(data.X) == len(data.y) == rows
    assert (round(pair["impact_ratio"], 3), round(pair["parity_difference"], 3)) == (ratio, gap)
    assert data.X[data.sensitive].nunique().tolist() == [2, 2]


def test_balanced_adult_has_the_thesis_size():
    assert eh.datasets.load("adult", balanced=True).y.value_counts().tolist() == [11208, 11208]
