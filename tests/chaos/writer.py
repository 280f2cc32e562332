"""The application that writes to a source while a test goes on."""

import threading

_SHORTEST_PAUSE = 0.01


class Writer:
    """Takes steps during a `with` block. They come fast after hurry(), and then ever slower."""

    def __init__(self, origin, longest_pause=1.0):
        self._origin = origin
        self._pause = self._longest_pause = longest_pause
        self._is_over = False
        self._wake = threading.Event()
        self._failure = None
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_over = True
        self._wake.set()
        self._thread.join()
        if self._failure:
            raise self._failure

    def hurry(self):
        self._pause = _SHORTEST_PAUSE
        self._wake.set()

    def _run(self):
        try:
            while not self._is_over:
                self._origin.write()
                self._pause = min(1.5 * self._pause, self._longest_pause)
                self._wake.wait(self._pause)
                self._wake.clear()
        except Exception as error:
            self._failure = error
