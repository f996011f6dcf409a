import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.browser import chromium

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_report_header():
    return f"real data: {os.environ.get('WHOLINKS_DATA') or 'off (set WHOLINKS_DATA to its folder)'}"


def pytest_make_parametrize_id(val, argname):
    """Packed bytes can hold the time, and workers that collect different ids refuse to run."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_machine(tmp_path_factory):
    """Tests use neither the user's cache nor their proxy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHOLINKS_CACHE", str(tmp_path_factory.mktemp("user-cache")))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("WHOLINKS_DATA"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("real_data")])
        items[:] = [item for item in items if not item.get_closest_marker("real_data")]


@pytest.fixture(scope="session")
def real_data():
    return Path(os.environ["WHOLINKS_DATA"]).resolve()


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent / "fixtures" / "inputs"


@pytest.fixture(scope="module")
def browser():
    """Playwright allows one at a time in a thread, so it must not outlive its module."""
    with chromium() as browser:
        yield browser
