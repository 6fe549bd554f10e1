import itertools

import pytest
from hypothesis import HealthCheck, settings

import colonnade as cn

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.cln"


@pytest.fixture(params=["auto", "none"])
def compression(request):
    return request.param


@pytest.fixture
def stored(tmp_path, compression):
    """Stores data in a new file and returns the table. A test that uses it runs under each compression."""
    numbers = itertools.count()
    return lambda data, **options: cn.store(data, tmp_path / f"{next(numbers)}.cln", compression=compression, **options)


@pytest.fixture
def restore_threads():
    yield
    cn.set_threads(None)
