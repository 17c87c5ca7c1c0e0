import json
import os

import made
import scipy


def test_provenance_names_the_versions_that_computed_and_not_those_now_installed(tmp_path):
    config = made.tiny_study(tmp_path)
    del config["experiments"]["first"]
    made.save_config(tmp_path, config)
    (older := tmp_path / "older/scipy-0.9.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Name: scipy\nVersion: 0.9\n")
    path = os.pathsep.join(filter(None, [str(older.parent), os.environ.get("PYTHONPATH")]))
    made.earmark("run", "second", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})

    def named(*flags):
        made.earmark("run", "results/tiny/provenance.json", *flags, cwd=tmp_path)
        return json.loads((tmp_path / "results/tiny/provenance.json").read_text())["versions"]

    assert named()["scipy"] == "0.9"
    assert named("--forcerun", "compute_metrics")["scipy"] == f"0.9 and {scipy.__version__}"
