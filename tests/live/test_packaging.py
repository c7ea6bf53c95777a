import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2

from partwise.launcher import free_port
from tests.live.running import ROOT, group_members, own_group


def install_wheel(folder):
    """Build a wheel, and install it in a new environment that borrows only our dependencies."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(folder / "env")
    python, (wheel,) = folder / "env/bin/python", folder.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, wheel], check=True, capture_output=True)
    (packages,) = (folder / "env/lib").glob("python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/partwise", packages


def test_the_demo_runs_from_an_installed_wheel(tmp_path):
    program, packages = install_wheel(tmp_path)
    for name in ("api", "workers", "pipeline", "partwise"):
        shipped = {p.relative_to(packages) for p in (packages / name).rglob("*")}
        source = {
            p.relative_to(ROOT) for p in (ROOT / name).rglob("*") if "__pycache__" not in p.parts
        }
        assert source <= shipped
    Path(tmp_path / "api.py").write_text("raise SystemExit('the current folder was imported')")
    command = [program, "demo", "--port", str(free_port()), "--answers", "400", "--rate", "200"]
    env = {**os.environ, "HF_HUB_OFFLINE": "1"}
    with own_group(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as demo:
        output = ""
        while "is yours" not in output and (line := demo.stdout.readline()):
            output += line
        link = re.search(r"Worker link: (\S+)", output)[1]
        assert "Digit strips" in httpx2.get(link, trust_env=False).text
        assert httpx2.get(link.split("/work/")[0] + "/static/work.js", trust_env=False).is_success
        demo.terminate()
        assert (demo.wait(), group_members(demo.pid)) == (0, [])
    figures = re.findall(r"^ +(\d+) +([\d.]+) +([\d.]+)", output, re.M)
    assert figures[-1][:2] == ("400", "4.00")
    assert float(figures[-1][2]) > float(figures[0][2]) + 0.15
