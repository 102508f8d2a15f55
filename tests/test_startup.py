"""Start-up messages are hidden without harm to the program's own."""

import os

from keras_bam.core.startup import silence


def test_standard_error_comes_back_when_silences_overlap_as_in_threads(capfd, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    first, second = silence(), silence()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    os.write(2, b"hidden")
    second.__exit__(None, None, None)
    os.write(2, b"shown")
    assert capfd.readouterr().err == "shown"
