from experiments.models import features


def test_every_kind_of_text_feature_separates_made_up_topics():
    accuracy = features.measure("made-up", quick=True).groupby("features")["accuracy"]
    assert len(accuracy) == 4
    assert accuracy.max().min() > 0.7
