import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread_as_in_jobs():
    with threadpool_limits(1):
        yield
