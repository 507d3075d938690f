import logging

import pytest


class _Warnings(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())


@pytest.fixture
def warned():
    """The list of warnings that repro.data logs. The command line stops them reaching caplog."""
    handler, logger = _Warnings(), logging.getLogger("repro.data")
    logger.addHandler(handler)
    yield handler.messages
    logger.removeHandler(handler)
