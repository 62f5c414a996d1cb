from threadpoolctl import threadpool_info, threadpool_limits

from alphacut.engines._blas import threads_for


def blas_threads():
    pools = threadpool_info()
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


def test_overlapping_fits_leave_the_threads_as_they_were():
    with threadpool_limits(2):
        before = blas_threads()
        first, second = threads_for(1), threads_for(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        with threads_for(1e12):
            assert blas_threads() == before
