"""The same fit on threads, on processes and on a Dask cluster."""

import os
import time

import cloudpickle
import joblib
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context

from skpuot import PartialGWPU, PartialWPU
from skpuot.datasets import make_pu_two_spaces
from skpuot.solvers import pairwise_wasserstein
from skpuot.solvers._sparse._network import Network
from skpuot.solvers._sparse._scan import Scanner

Y = np.repeat([1, 0], [150, 6000])
X = np.random.default_rng(0).normal(size=(len(Y), 40))


def fit(**settings):
    with config_context(working_memory=0.25):
        return PartialWPU(0.31, **{"guide": None} | settings).fit(X, Y)


@pytest.fixture(scope="module")
def local():
    return fit()


def count_tasks(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count).values()


def assert_same(model, local):
    assert_array_equal(model.transduction_, local.transduction_)
    assert_allclose(model.cost_, local.cost_, rtol=1e-12)
    assert_array_equal(model.predict(X), local.predict(X))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_local_backends(backend, local):
    with joblib.parallel_config(backend=backend):
        assert_same(fit(n_jobs=2), local)


def test_dask_workers_scan_data_that_is_sent_once(client, local, monkeypatch):
    sent, submit = [], Client.submit

    def counting_submit(self, function, *args, **kwargs):
        sent.append(len(cloudpickle.dumps((function, args, kwargs))))
        return submit(self, function, *args, **kwargs)

    monkeypatch.setattr(Client, "submit", counting_submit)
    with joblib.parallel_config(backend="dask", client=client):
        model = fit()
        n_copies = sum(n_bytes > X.nbytes / 2 for n_bytes in sent)
        n_tasks = count_tasks(client)
        assert_same(model, local)
    assert n_copies == 1
    assert min(n_tasks) > 2


def test_other_blockwise_work_runs_on_dask_unscattered(client, monkeypatch):
    scattered, scatter = [], Client.scatter

    def counting_scatter(self, data, *args, **kwargs):
        scattered.append(data)
        return scatter(self, data, *args, **kwargs)

    monkeypatch.setattr(Client, "scatter", counting_scatter)
    P, U, _ = make_pu_two_spaces(30, 100, random_state=0)
    histograms = np.abs(X[:40, :16])
    for work in (
        lambda: PartialGWPU(0.3, positives=P, n_init=4).fit(U).starts_["loss"],
        lambda: pairwise_wasserstein(histograms, support=(4, 4), reg=1.0),
    ):
        expected, n_before = work(), count_tasks(client)
        with joblib.parallel_config(backend="dask", client=client):
            assert_allclose(work(), expected, rtol=1e-6)
        assert sum(count_tasks(client)) > sum(n_before)
    assert not scattered


@pytest.mark.parametrize("is_noticed", [False, True])
def test_fit_survives_the_loss_of_the_worker_with_the_last_copy(
    client, local, monkeypatch, is_noticed
):
    client.wait_for_workers(2)
    pids, scan, killed = client.run(os.getpid), Scanner.scan, []

    def scan_after_a_crash(self, *args):
        if (future := self._workers._on_cluster) and not killed:
            client.replicate([future], n=1)
            killed.append(pids[client.who_has([future])[future.key][0]])
            os.kill(killed[0], 9)
            while is_noticed and set(pids) <= set(client.nthreads()):
                time.sleep(0.01)
            client.wait_for_workers(2)
        return scan(self, *args)

    monkeypatch.setattr(Scanner, "scan", scan_after_a_crash)
    with joblib.parallel_config(backend="dask", client=client):
        model = fit()
    assert killed[0] not in client.run(os.getpid).values()
    assert_same(model, local)


def test_interrupt_leaves_the_estimator_usable(local, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    model = PartialWPU(0.31, verbose=1, guide=None)
    with monkeypatch.context() as patch:
        patch.setattr(Network, "optimise", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, Y)
    assert_allclose(model.fit(X, Y).relaxed_cost_, local.relaxed_cost_)
