import pytest
from poise.model_server.one_thread import one_thread, thread_count


@pytest.mark.skipif(thread_count() is None, reason="this numpy shows no OpenBLAS")
def test_the_count_of_threads_comes_back_after_nested_and_failed_work():
    get, put = thread_count()
    before = get()
    put(2)
    try:
        with pytest.raises(KeyError), one_thread():
            with one_thread():
                assert get() == 1
            assert get() == 1
            raise KeyError
        assert get() == 2
    finally:
        put(before)
