import json
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROBE = """
import json, sys
sys.path.insert(0, sys.argv[1])
from willviz.storage import paths
from willviz.storage.models import catalog
resources = paths.bundled("resources")
sizes = {p.relative_to(resources).as_posix(): len(p.read_bytes())
         for p in resources.rglob("*") if p.is_file()}
print(json.dumps([str(resources), [entry.name for entry in catalog.entries()], sizes]))
"""


def test_the_wheel_holds_its_data_and_loads_it_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for module in ROOT.glob("willviz/**/*.py"):
        assert (site / module.relative_to(ROOT)).is_file()
    shipped, pictures = site / "willviz/_data", ROOT.glob("docs/*.png")
    pages = [page for page in ROOT.glob("docs/**/*.md") if page.parent.name != "contributors"]
    assert {path.relative_to(shipped) for path in shipped.glob("docs/**/*.*")} == {
        path.relative_to(ROOT) for path in [*pages, *pictures]
    }

    output = subprocess.check_output([sys.executable, "-I", "-c", PROBE, site], cwd=tmp_path)
    folder, models, sizes = json.loads(output)
    assert Path(folder).is_relative_to(site.resolve())
    assert models == ["smollm2-135m", "smollm2-360m", "smollm2-1.7b", "granite-4.0-350m"]
    resources = ROOT / "resources"
    files = [path for path in resources.rglob("*") if path.is_file()]
    assert sizes == {path.relative_to(resources).as_posix(): path.stat().st_size for path in files}
