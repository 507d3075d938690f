import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT


@pytest.mark.slow
def test_training_on_the_stand_in_accelerator(tmp_path):
    cases = Path(__file__).with_name("on_stand_in.py")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", cases]
    ran = subprocess.run(
        [*command, f"--basetemp={tmp_path}/cases"], cwd=ROOT, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
