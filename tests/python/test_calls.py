"""Long calls let other threads run, show their progress, stop on Ctrl-C, and survive a fork."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import mensura
import numpy as np
import pytest

X = np.random.default_rng(0).normal(size=(3000, 12))
Y = (X[:, 0] * X[:, 1] > 0).astype(int)


def test_ctrl_c_stops_a_fit_that_would_take_days():
    learner = mensura.Cdml(steps=2_000_000_000)
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    with pytest.raises(KeyboardInterrupt):
        learner.fit(X, Y)
    signal.signal(signal.SIGINT, earlier)
    assert not hasattr(learner, "report_")


def test_progress_is_shown_only_on_request(capsys):
    mensura.Nca(steps=20).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    mensura.KnnClassifier(mensura.Nca(steps=20), verbose=True).fit(X, Y)
    assert "[#########################] training" in capsys.readouterr().err


def fit_and_predict(_):
    return mensura.KnnClassifier(mensura.Nca(steps=20), n_jobs=2).fit(X, Y).predict_proba(X)


def test_forked_children_and_threads_give_the_same_answers():
    expected = fit_and_predict(None)
    with multiprocessing.get_context("fork").Pool(2) as processes:
        results = processes.map_async(fit_and_predict, range(2)).get(timeout=120)
    with ThreadPoolExecutor(3) as threads:
        results += threads.map(fit_and_predict, range(3))
    assert all(np.array_equal(each, expected) for each in results)


def test_the_seed_and_not_the_threads_change_a_fit():
    def learned(**options):
        return mensura.Nca(steps=20, **options).fit(X, Y).components_

    assert np.array_equal(learned(n_jobs=1), learned(n_jobs=-1))
    assert not np.array_equal(learned(random_state=1), learned(random_state=2))
