import pytest


@pytest.fixture
def replay(stored):
    return lambda *arguments, level="agentdojo-banking", **named: stored(
        "replay", *arguments, "--level", level, **named
    )
