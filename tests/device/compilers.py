"""Builds the generated code, and reads what it prints as hostcam would."""

import os
import shutil
import subprocess

import pytest

from hostcam.events import Pass
from hostcam.packets import Console, Link
from tests.support.samples import events_of

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
CORTEX_M55 = ["-mcpu=cortex-m55", "-mthumb", "-mfloat-abi=hard", "-O2", "-c"]


def needs(compiler):
    missing = not shutil.which(compiler) and not os.getenv("CI")
    return pytest.mark.skipif(missing, reason=f"needs {compiler}")


def execute(*command, given=b""):
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # the stand-ins free nothing
    done = subprocess.run(
        list(map(str, command)), input=given, capture_output=True, env=environment
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-4000:]
    return done


def library_calls(compiled):
    """What a Cortex-M object file leaves to the linker, apart from the compiler's own helpers."""
    names = execute("arm-none-eabi-nm", "-uCj", compiled).stdout.decode().splitlines()
    return {name.partition("(")[0] for name in names if not name.startswith("__aeabi_")}


def received(console, kind=Pass):
    events = events_of([Link(0, "console", "up", "test"), Console(0, console)])
    return [event for event in events if isinstance(event, kind)]
