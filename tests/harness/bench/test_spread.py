import pytest

SAMPLE = "bench", "--level", "l2", "--level", "l4", "--limit", 60


def test_local_processes_give_the_rows_of_a_serial_run(stored, run, write):
    as_yaml = write("passport.yaml", run("compile", "l4", "--emit", "passport").out)
    options = *SAMPLE, "--passport", as_yaml
    serial, spread = stored(*options), stored(*options, "--workers", 2)
    assert len(serial.rows()) == 2 * 60 * 4
    assert (spread.rows(), spread.report) == (serial.rows(), serial.report)


def test_a_dask_cluster_gives_the_rows_of_a_serial_run(stored):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        spread = stored(*SAMPLE, "--scheduler", cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 1
    assert spread.rows() == stored(*SAMPLE).rows()


def test_a_worker_that_dies_stops_the_run_with_a_message(bench, write):
    path = write("agent.py", "import os\ndef answer(messages, tools, call_tool): os._exit(1)")
    run = bench("--agent", f"{path}:answer", "--workers", 1)
    assert run.status == 2
    assert "a worker failed" in run.err
