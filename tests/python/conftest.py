import importlib
import os

import gpuprim
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or JAX takes most of the GPU.


def skip_unless_required(reason):
    (pytest.fail if os.environ.get("GPUPRIM_REQUIRE_GPU") == "1" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def gpu():
    try:
        gpuprim.device_count()
    except gpuprim.NoGpuError as error:
        skip_unless_required(f"needs a GPU: {error}")
    return 0


def gpu_library(name):
    @pytest.fixture(scope="session", name=name)
    def fixture(gpu):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError:
            skip_unless_required(f"needs {name}")

    return fixture


torch, cupy, jax = gpu_library("torch"), gpu_library("cupy"), gpu_library("jax")


@pytest.fixture(params=["host", "gpu"])
def queue(request):
    return gpuprim.Queue(gpuprim.HOST if request.param == "host" else request.getfixturevalue("gpu"))


def pytest_unconfigure(config):
    """Ends with the line that tools/run-tests reads."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(kind, ())) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
