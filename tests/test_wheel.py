import shutil
import subprocess
import sys
import zipfile

from support import ROOT


def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    for folder in "service", "dbc", "tools/lanerisk_lab":
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
        )
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, tmp_path)
    wanted = {str(path.relative_to(tmp_path / "service")) for path in (tmp_path / "service").rglob("*.*")}
    wanted |= {f"lanerisk_dbc/{path.name}" for path in (tmp_path / "dbc").iterdir()}
    wanted |= {str(path.relative_to(tmp_path / "tools")) for path in (tmp_path / "tools").rglob("*.*")}

    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert wanted - set(wheel.namelist()) == set()
