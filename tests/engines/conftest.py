"""Real engines, on loopback only. Without the extras, their tests are skipped."""

import os
import shutil
import sys

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="needs the spark extra")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java 17")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A client of two Dask worker processes."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    folder = str(tmp_path_factory.mktemp("dask"))
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.Client(n_workers=2, threads_per_worker=1, local_directory=folder, **settings) as client:
        yield client


@pytest.fixture
def dd(cluster):
    return pytest.importorskip("dask.dataframe", reason="needs the dask extra")
