"""The scikit-learn checks that an honest probability cannot pass."""


def expected_failures(estimator):
    return {
        "check_classifiers_train": "It wants `predict` to change at probability 0.5. "
        "It changes at the k-th row, whose probability is `threshold_`."
    }
