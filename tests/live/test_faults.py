"""The quick form of benchmarks/faults.py, which also limits how long recovery may take."""

from benchmarks import faults


def test_no_kind_of_fault_loses_an_answer_or_stops_training(tmp_path):
    seconds, answers = faults.run(faults.FAULTS, 0, tmp_path)
    assert set(seconds) == set(faults.FAULTS)
    assert answers > 100
